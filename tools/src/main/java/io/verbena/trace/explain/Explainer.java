package io.verbena.trace.explain;

import static java.util.Objects.requireNonNullElseGet;

import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Service;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.record.Entry;
import io.verbena.trace.Ends;
import io.verbena.trace.Event;
import io.verbena.trace.TracedPacket;
import io.verbena.trace.explain.Finding.Severity;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes the events of a trace in order, and reports on each connection once it is over. */
public final class Explainer {
  /** Drops that other findings cover, or that are part of recovering from a loss. */
  private static final Set<String> ROUTINE_DROPS =
      Set.of("OUT_OF_SEQUENCE", "STALE_RESPONSE", "CONGESTION_NOTIFICATION", "MAD");

  private static final Ends DEVICE = new Ends("a peer", "the recorded device");

  private final Consumer<Report> reports;
  private final Flows flows = new Flows(this::report);
  private final Handshakes handshakes = new Handshakes(flows);
  private final History history = new History();
  private @Nullable TracedPacket previous;

  /** Whether packets may be missing from the trace that the wire carried. */
  private boolean incomplete;

  public Explainer(Consumer<Report> reports) {
    this.reports = reports;
  }

  public Mark accept(Event event) {
    flows.trim();
    return switch (event) {
      case TracedPacket packet -> onPacket(packet);
      case Event.Remark remark -> onRemark(remark);
    };
  }

  /** Reports on all connections that are left. */
  public void finish() {
    flows.finishAll();
  }

  private Mark onPacket(TracedPacket traced) {
    previous = traced;
    if (traced.isRepeat()) {
      return Mark.ORDINARY;
    }
    Flow hosts = flows.between(traced.ends());
    Packet packet = traced.packet();
    if (Damage.isIn(traced)) {
      // Its queue pair number may be what is damaged, so it starts no flow.
      Flow flow = knownFlowOf(traced);
      flow.packets++;
      Damage.book(traced, flow);
      return Mark.TROUBLE;
    }
    hosts.carriesSoundPackets = true;
    incomplete |= traced.payloadLength().isEmpty();
    if (packet == null) {
      return Mark.ORDINARY;
    }
    if (traced.isManagement()) {
      Mad mad = traced.mad();
      CmMessage message = mad == null ? null : CmMessage.of(mad);
      return mad == null || message == null
          ? Mark.ORDINARY
          : handshakes.accept(traced, mad, message);
    }
    Flow flow = flows.get(traced.ends(), packet.bth().destinationQp());
    flow.packets++;
    return onTransport(traced, packet, flow);
  }

  private Flow knownFlowOf(TracedPacket traced) {
    Bth bth = traced.bth();
    Flow flow = bth == null ? null : flows.find(traced.ends(), bth.destinationQp());
    return flow == null ? flows.between(traced.ends()) : flow;
  }

  private Mark onTransport(TracedPacket traced, Packet packet, Flow flow) {
    long frame = traced.frame().number();
    Service service = packet.opcode().service();
    Operation operation = packet.operation();
    if (service == Service.CNP) {
      flow.add(
          Cause.CONGESTION,
          Severity.NOTE,
          frame,
          () ->
              "%s got packets that a switch had marked with ECN, and told %s to slow down."
                  .formatted(flow.sender(), flow.receiver()));
      return Mark.ORDINARY;
    }
    flow.service = service;
    if (Damage.isRxeFlush(traced)) {
      flow.add(
          Cause.RXE_FLUSH_ICRC,
          Severity.NOTE,
          frame,
          () -> "A FLUSH has the ICRC that Linux rxe writes and demands, not the standard one.");
    }
    if (!operation.endsMessage()) {
      flow.mtu = traced.payloadLength().orElse(flow.mtu);
    }
    if (service == Service.UD || operation == Operation.PROBE) {
      return Mark.ORDINARY;
    }
    if (operation.kind().isResponse()) {
      return onResponse(Response.of(frame, packet), flow);
    }
    Request request = Request.of(flow, traced, packet);
    return service == Service.UC
        ? flow.requests.onUnreliable(request, !incomplete)
        : flow.requests.onRequest(request, history);
  }

  private Mark onResponse(Response response, Flow flow) {
    if (flow.reverse == null) {
      flows
          .unpaired(flow.key.ends().reversed())
          .filter(other -> !other.equals(flow) && other.requests.covers(response))
          .findFirst()
          .ifPresent(other -> flows.pair(flow, other));
    }
    Flow requester = flow.reverse;
    boolean fits = requester != null && requester.requests.covers(response);
    flow.stray = !fits;
    if (requester != null && fits) {
      requester.requests.onResponse(response);
    } else if (requester != null && (response.isNak() || response.holds())) {
      // It may name a packet that was lost before the trace could see it.
      requester.requests.expectRetry();
    }
    // A NAK comes once for a gap, but every REPORT repeats it.
    Response before = flow.lastResponse;
    flow.lastResponse = response;
    boolean repeats = before != null && before.holds() && before.psn() == response.psn();
    if (!response.isNak() && (!response.holds() || repeats)) {
      return Mark.ORDINARY;
    }
    new Refusals(flow, response, history).book();
    return Mark.TROUBLE;
  }

  private Mark onRemark(Event.Remark remark) {
    switch (remark.entry()) {
      case Entry.Gap _ -> incomplete = true;
      case Entry.Dropped drop when !ROUTINE_DROPS.contains(drop.reason()) -> {
        return onDrop(drop, remark);
      }
      case Entry.Completion done when !Set.of("SUCCESS", "FLUSHED").contains(done.status()) -> {
        Flow flow = requireNonNullElseGet(flows.to(done.queuePair()), () -> flows.between(DEVICE));
        flow.add(Cause.DEVICE_ERROR, Severity.ERROR, 0, remark::summary);
        return Mark.TROUBLE;
      }
      case Entry.Note note when note.warning() -> {
        return Mark.TROUBLE;
      }
      default -> {}
    }
    return Mark.ORDINARY;
  }

  /** A recording of headers has no ICRC to check, but has the device's own verdict. */
  private Mark onDrop(Entry.Dropped drop, Event.Remark remark) {
    Flow flow = flows.to(drop.queuePair());
    if (flow == null) {
      flow = flows.between(previous == null ? DEVICE : previous.ends());
    }
    if (!drop.reason().equals("BAD_ICRC")) {
      flow.add(Cause.DROPPED, Severity.WARNING, 0, () -> "The device says: " + remark.summary());
    } else if (previous == null || previous.isCut() || previous.isRepeat()) {
      String packet = "A packet from " + flow.sender() + " with PSN " + drop.psn();
      flow.add(Cause.BAD_ICRC, Severity.WARNING, 0, () -> packet + Damage.BAD_ICRC);
    }
    return Mark.TROUBLE;
  }

  private void report(Flow flow) {
    new Verdicts(flow, flows).judge();
    Flow reverse = flow.reverse;
    if (reverse != null) {
      new Verdicts(reverse, flows).judge();
    }
    List<Flow> both = reverse == null ? List.of(flow) : List.of(flow, reverse);
    both.forEach(handshakes::finish);
    List<Finding> findings = new ArrayList<>();
    both.forEach(each -> findings.addAll(each.findings.values()));
    // A damaged packet is a lost one too, and the damage is the news.
    if (count(findings, Cause.BAD_ICRC) >= count(findings, Cause.LOSS)) {
      findings.removeIf(finding -> finding.cause() == Cause.LOSS);
    }
    findings.sort(Comparator.comparing(Finding::cause));
    if (flow.key.queuePair() != Flow.NO_QUEUE_PAIR || !findings.isEmpty()) {
      Flow named = reverse != null && reverse.handshake != null ? reverse : flow;
      reports.accept(
          new Report(
              named.name(),
              both.stream().mapToLong(each -> each.packets).sum(),
              both.stream().mapToLong(each -> each.requests.resent).sum(),
              List.copyOf(findings)));
    }
  }

  private static long count(List<Finding> findings, Cause cause) {
    return findings.stream().filter(f -> f.cause() == cause).mapToLong(Finding::count).sum();
  }
}
