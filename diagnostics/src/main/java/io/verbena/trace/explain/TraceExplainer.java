package io.verbena.trace.explain;

import static java.util.Objects.requireNonNullElseGet;

import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.record.RecordingEntry;
import io.verbena.trace.PacketAddresses;
import io.verbena.trace.TraceEvent;
import io.verbena.trace.TracedPacket;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes the events of a trace in order, and reports on each connection once it is over. */
public final class TraceExplainer {
  /** Drops that other findings cover, or that are part of recovering from a loss. */
  private static final Set<String> ROUTINE_DROPS =
      Set.of("OUT_OF_SEQUENCE", "STALE_RESPONSE", "CONGESTION_NOTIFICATION", "MAD");

  private static final PacketAddresses DEVICE =
      new PacketAddresses("a peer", "the recorded device");

  private final Consumer<ConnectionReport> reports;
  private final QpFlowTable flows = new QpFlowTable(this::report);
  private final CmHandshakeTracker handshakes = new CmHandshakeTracker(flows);
  private final RequestHistory history = new RequestHistory();
  private @Nullable TracedPacket previous;

  /** Whether packets may be missing from the trace that the wire carried. */
  private boolean incomplete;

  public TraceExplainer(Consumer<ConnectionReport> reports) {
    this.reports = reports;
  }

  public EventAnnotation accept(TraceEvent event) {
    flows.trim();
    return switch (event) {
      case TracedPacket packet -> onPacket(packet);
      case TraceEvent.Recorded recorded -> onRecorded(recorded);
    };
  }

  /** Reports on all connections that are left. */
  public void finish() {
    flows.finishAll();
  }

  private EventAnnotation onPacket(TracedPacket traced) {
    previous = traced;
    if (traced.isRepeat()) {
      return EventAnnotation.ORDINARY;
    }
    if (traced.isCopy()) {
      onCopy(traced);
      return EventAnnotation.ORDINARY;
    }
    QpFlow hosts = flows.between(traced.ends());
    Packet packet = traced.packet();
    if (CorruptPacketExplainer.isIn(traced)) {
      // Its queue pair number may be what is damaged, so it starts no flow.
      QpFlow flow = knownFlowOf(traced);
      flow.packets++;
      CorruptPacketExplainer.addFinding(traced, flow);
      return EventAnnotation.TROUBLE;
    }
    hosts.carriesSoundPackets = true;
    incomplete |= traced.payloadLength().isEmpty();
    if (packet == null) {
      return EventAnnotation.ORDINARY;
    }
    if (traced.isManagement()) {
      Mad mad = traced.mad();
      CmMessage message = mad == null ? null : CmMessage.of(mad);
      return mad == null || message == null
          ? EventAnnotation.ORDINARY
          : handshakes.accept(traced, mad, message);
    }
    QpFlow flow = flows.get(traced.ends(), packet.bth().destinationQp());
    flow.packets++;
    return onTransport(traced, packet, flow);
  }

  private void onCopy(TracedPacket traced) {
    Bth bth = traced.bth();
    QpFlow flow = bth == null ? null : flows.find(traced.ends(), bth.destinationQp());
    if (flow != null) {
      flow.addCopy(traced.frame().number());
    }
  }

  private QpFlow knownFlowOf(TracedPacket traced) {
    Bth bth = traced.bth();
    QpFlow flow = bth == null ? null : flows.find(traced.ends(), bth.destinationQp());
    return flow == null ? flows.between(traced.ends()) : flow;
  }

  private EventAnnotation onTransport(TracedPacket traced, Packet packet, QpFlow flow) {
    long frame = traced.frame().number();
    TransportService service = packet.opcode().service();
    Operation operation = packet.operation();
    if (service == TransportService.CNP) {
      flow.add(
          FindingCause.CONGESTION,
          frame,
          () ->
              "%s got packets that a switch had marked with ECN, and told %s to slow down."
                  .formatted(flow.sender(), flow.receiver()));
      return EventAnnotation.ORDINARY;
    }
    flow.service = service;
    if (CorruptPacketExplainer.isRxeFlush(traced)) {
      flow.add(
          FindingCause.RXE_FLUSH_ICRC,
          frame,
          () -> "A FLUSH has the ICRC that Linux rxe writes and demands, not the standard one.");
    }
    if (!operation.endsMessage()) {
      flow.mtu = traced.payloadLength().orElse(flow.mtu);
    }
    if (service == TransportService.UD || operation == Operation.PROBE) {
      return EventAnnotation.ORDINARY;
    }
    if (operation.kind().isResponse()) {
      return onResponse(TracedResponse.of(frame, packet), flow);
    }
    TracedRequest request = TracedRequest.of(flow, traced, packet);
    return service == TransportService.UC
        ? flow.requests.onUnreliable(request, !incomplete)
        : flow.requests.onRequest(request, history);
  }

  private EventAnnotation onResponse(TracedResponse response, QpFlow flow) {
    if (flow.reverse == null) {
      flows
          .unpaired(flow.key.ends().reversed())
          .filter(other -> !other.equals(flow) && other.requests.covers(response))
          .findFirst()
          .ifPresent(other -> flows.pair(flow, other));
    }
    QpFlow requester = flow.reverse;
    boolean fits = requester != null && requester.requests.covers(response);
    flow.stray = !fits;
    if (requester != null && fits) {
      requester.requests.onResponse(response);
    } else if (requester != null && (response.isNak() || response.holds())) {
      // It may name a packet that was lost before the trace could see it.
      requester.requests.expectRetry();
    }
    // A NAK comes once for a gap, but every REPORT repeats it.
    TracedResponse before = flow.lastResponse;
    flow.lastResponse = response;
    boolean repeats = before != null && before.holds() && before.psn() == response.psn();
    if (!response.isNak() && (!response.holds() || repeats)) {
      return EventAnnotation.ORDINARY;
    }
    new NakExplainer(flow, response, history).addFinding();
    return EventAnnotation.TROUBLE;
  }

  private EventAnnotation onRecorded(TraceEvent.Recorded recorded) {
    switch (recorded.entry()) {
      case RecordingEntry.Gap _ -> incomplete = true;
      case RecordingEntry.Dropped drop when !ROUTINE_DROPS.contains(drop.reason()) -> {
        return onDrop(drop, recorded);
      }
      case RecordingEntry.Completion done
          when !Set.of("SUCCESS", "FLUSHED").contains(done.status()) -> {
        QpFlow flow =
            requireNonNullElseGet(flows.to(done.queuePair()), () -> flows.between(DEVICE));
        flow.add(FindingCause.DEVICE_ERROR, 0, recorded::summary);
        return EventAnnotation.TROUBLE;
      }
      case RecordingEntry.Note note when note.warning() -> {
        return EventAnnotation.TROUBLE;
      }
      default -> {}
    }
    return EventAnnotation.ORDINARY;
  }

  /** A recording of headers has no ICRC to check, but has the device's own verdict. */
  private EventAnnotation onDrop(RecordingEntry.Dropped drop, TraceEvent.Recorded recorded) {
    QpFlow flow = flows.to(drop.queuePair());
    if (flow == null) {
      flow = flows.between(previous == null ? DEVICE : previous.ends());
    }
    if (!drop.reason().equals("BAD_ICRC")) {
      flow.add(FindingCause.DROPPED, 0, () -> "The device says: " + recorded.summary());
    } else if (previous == null || previous.isCut() || previous.isRepeat()) {
      String packet = "A packet from " + flow.sender() + " with PSN " + drop.psn();
      flow.add(FindingCause.BAD_ICRC, 0, () -> packet + CorruptPacketExplainer.BAD_ICRC);
    }
    return EventAnnotation.TROUBLE;
  }

  private void report(QpFlow flow) {
    new FlowEndExplainer(flow, flows).explain();
    QpFlow reverse = flow.reverse;
    if (reverse != null) {
      new FlowEndExplainer(reverse, flows).explain();
    }
    List<QpFlow> both = reverse == null ? List.of(flow) : List.of(flow, reverse);
    both.forEach(handshakes::finish);
    if (reverse != null && flow.hasCopies()) {
      // One note says it for both directions.
      reverse.findings.remove(FindingCause.DUPLICATES);
    }
    List<TraceFinding> findings = new ArrayList<>();
    both.forEach(each -> findings.addAll(each.findings.values()));
    // A damaged packet is a lost one too, and the damage is the news.
    if (count(findings, FindingCause.BAD_ICRC) >= count(findings, FindingCause.LOSS)) {
      findings.removeIf(finding -> finding.cause() == FindingCause.LOSS);
    }
    findings.sort(Comparator.comparing(TraceFinding::cause));
    if (flow.key.queuePair() != QpFlow.NO_QUEUE_PAIR || !findings.isEmpty()) {
      QpFlow named = reverse != null && reverse.handshake != null ? reverse : flow;
      reports.accept(
          new ConnectionReport(
              named.name(),
              both.stream().mapToLong(each -> each.packets).sum(),
              both.stream().mapToLong(each -> each.requests.resent).sum(),
              List.copyOf(findings)));
    }
  }

  private static long count(List<TraceFinding> findings, FindingCause cause) {
    return findings.stream().filter(f -> f.cause() == cause).mapToLong(TraceFinding::count).sum();
  }
}
