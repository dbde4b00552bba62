package io.verbena.trace;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.capture.CaptureMerger;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.EncapsulatedPacket;
import io.verbena.packet.capture.FrameDecoder;
import io.verbena.packet.capture.PcapReader;
import io.verbena.packet.capture.SightedFrame;
import io.verbena.packet.capture.TrainSplitter;
import io.verbena.packet.capture.TunnelDecoder;
import io.verbena.packet.header.Packet;
import io.verbena.record.RecordingEntry;
import io.verbena.record.RecordingReader;
import io.verbena.trace.TracedPacket.Origin;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The events of a capture or a recording, one at a time. Other traffic is skipped and counted. */
public final class TraceReader implements Closeable {

  /** How many packets or other frames at the start of files are surveyed for copies. */
  private static final int SURVEY = CopyDetector.WINDOW;

  private final @Nullable CaptureMerger capture;
  private final CopyDetector copies;
  private final @Nullable RecordingReader recording;
  private final IntPredicate udpPorts;
  private final ArrayDeque<TraceEvent> ready = new ArrayDeque<>();
  private final DuplicateCaptureDetector repeats = new DuplicateCaptureDetector();
  private final DevicePorts devicePorts = new DevicePorts();

  private long packets;
  private long cut;
  private long skipped;

  private TraceReader(
      @Nullable CaptureMerger capture,
      @Nullable RecordingReader recording,
      IntPredicate ports,
      Map<Long, Integer> survey) {
    this.copies = new CopyDetector(survey);
    this.capture = capture;
    this.recording = recording;
    this.udpPorts = ports;
  }

  /** The trace of a capture, in which RoCEv2 is whatever goes to or from {@code udpPorts}. */
  public static TraceReader of(PcapReader capture, Set<Integer> udpPorts) {
    return new TraceReader(CaptureMerger.of(capture), null, udpPorts::contains, Map.of());
  }

  /** The trace of plain files, in the order of time. Their start is read twice. */
  public static TraceReader of(List<Path> files, Set<Integer> udpPorts) throws IOException {
    Map<Long, Integer> survey;
    try (TraceReader start =
        new TraceReader(CaptureMerger.of(files), null, udpPorts::contains, Map.of())) {
      while (start.packets + start.skipped < SURVEY && start.read()) {
        start.ready.clear();
      }
      survey = start.copies.survey();
    }
    return new TraceReader(CaptureMerger.of(files), null, udpPorts::contains, survey);
  }

  public static TraceReader of(RecordingReader recording) {
    return new TraceReader(null, recording, _ -> true, Map.of());
  }

  /** The next event, or null at the end. A recording that is still being written may grow. */
  public @Nullable TraceEvent next() throws IOException {
    while (ready.isEmpty() && read()) {}
    return ready.poll();
  }

  private boolean read() throws IOException {
    if (recording != null) {
      RecordingEntry entry = recording.next();
      if (entry instanceof RecordingEntry.Packet(CapturedFrame frame, boolean sent)) {
        add(
            frame,
            0,
            sent ? Origin.SENT : Origin.RECEIVED,
            (_, ends) -> repeats.isRepeat(ends, sent));
      } else if (entry instanceof RecordingEntry.Event said) {
        ready.add(new TraceEvent.Recorded(said));
      }
      return entry != null;
    }
    SightedFrame sighted = requireNonNull(capture).next();
    if (sighted != null) {
      addCaptured(TunnelDecoder.open(sighted, udpPorts));
    }
    return sighted != null;
  }

  private void addCaptured(SightedFrame sighted) {
    List<EncapsulatedPacket> crossings = EncapsulatedPacket.in(sighted.frame());
    for (EncapsulatedPacket crossing : crossings) {
      add(
          crossing.frame(),
          sighted.point(),
          Origin.CAPTURED,
          (decoded, _) -> repeats.isRepeat(crossing, decoded));
    }
    if (crossings.isEmpty()) {
      TrainSplitter.split(sighted.frame(), udpPorts)
          .forEach(packet -> add(packet, sighted.point(), Origin.CAPTURED, (_, _) -> false));
    }
  }

  private void add(
      CapturedFrame frame,
      long point,
      Origin origin,
      BiPredicate<DecodedFrame.Announced, PacketAddresses> isRepeat) {
    if (!(FrameDecoder.decode(frame, udpPorts) instanceof DecodedFrame.Announced decoded)) {
      skipped++;
      return;
    }
    PacketAddresses ends = PacketAddresses.of(frame, decoded, devicePorts);
    Packet packet = TracedPacket.packetOf(frame, decoded);
    TracedPacket traced =
        new TracedPacket(frame, decoded, ends, origin, isRepeat.test(decoded, ends), false, packet);
    boolean isCopy =
        origin == Origin.CAPTURED && !traced.isRepeat() && copies.isCopy(traced, point);
    ready.add(isCopy ? traced.asCopy() : traced);
    packets++;
    cut += decoded instanceof DecodedFrame.Cut ? 1 : 0;
  }

  /** Why each capture that ended early did so. */
  public List<String> damage() {
    return capture == null ? List.of() : capture.damage();
  }

  /** A sentence or two on what has been read. */
  public String tally() {
    String text = HumanFormat.count(packets, "packet");
    if (cut > 0) {
      text += ", %,d of them cut short, so that their CRCs cannot be checked".formatted(cut);
    }
    if (skipped > 0) {
      text += ". Skipped " + HumanFormat.count(skipped, "frame") + " of other traffic";
    }
    return text + (packets == 0 && skipped > 0 ? "; --udp-port names a port besides 4791." : ".");
  }

  @Override
  public void close() throws IOException {
    try (Closeable _ = capture;
        Closeable _ = recording) {}
  }
}
