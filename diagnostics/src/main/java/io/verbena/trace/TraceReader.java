package io.verbena.trace;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.capture.CaptureException;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.EncapsulatedPacket;
import io.verbena.packet.capture.FrameDecoder;
import io.verbena.packet.capture.PcapReader;
import io.verbena.packet.capture.TrainSplitter;
import io.verbena.packet.header.Packet;
import io.verbena.record.RecordingEntry;
import io.verbena.record.RecordingReader;
import io.verbena.trace.TracedPacket.Origin;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The events of a capture or a recording, one at a time. Other traffic is skipped and counted. */
public final class TraceReader implements Closeable {

  private final @Nullable PcapReader capture;
  private final @Nullable RecordingReader recording;
  private final IntPredicate udpPorts;
  private final ArrayDeque<TraceEvent> ready = new ArrayDeque<>();
  private final DuplicateCaptureDetector repeats = new DuplicateCaptureDetector();
  private final DevicePorts devicePorts = new DevicePorts();

  private @Nullable String damage;
  private long packets;
  private long cut;
  private long skipped;

  private TraceReader(
      @Nullable PcapReader capture, @Nullable RecordingReader recording, IntPredicate ports) {
    this.capture = capture;
    this.recording = recording;
    this.udpPorts = ports;
  }

  /** The trace of a capture, in which RoCEv2 is whatever goes to or from {@code udpPorts}. */
  public static TraceReader of(PcapReader capture, Set<Integer> udpPorts) {
    return new TraceReader(capture, null, udpPorts::contains);
  }

  public static TraceReader of(RecordingReader recording) {
    return new TraceReader(null, recording, _ -> true);
  }

  /** The next event, or null at the end. A recording that is still being written may grow. */
  public @Nullable TraceEvent next() throws IOException {
    while (ready.isEmpty() && damage == null && read()) {}
    return ready.poll();
  }

  private boolean read() throws IOException {
    if (recording != null) {
      RecordingEntry entry = recording.next();
      if (entry instanceof RecordingEntry.Packet(CapturedFrame frame, boolean sent)) {
        add(frame, sent ? Origin.SENT : Origin.RECEIVED, (_, ends) -> repeats.isRepeat(ends, sent));
      } else if (entry instanceof RecordingEntry.Event said) {
        ready.add(new TraceEvent.Recorded(said));
      }
      return entry != null;
    }
    try {
      CapturedFrame frame = requireNonNull(capture).next();
      if (frame != null) {
        addCaptured(frame);
      }
      return frame != null;
    } catch (CaptureException e) {
      damage = e.getMessage();
      return false;
    }
  }

  private void addCaptured(CapturedFrame frame) {
    List<EncapsulatedPacket> crossings = EncapsulatedPacket.in(frame);
    for (EncapsulatedPacket crossing : crossings) {
      add(crossing.frame(), Origin.CAPTURED, (decoded, _) -> repeats.isRepeat(crossing, decoded));
    }
    if (crossings.isEmpty()) {
      TrainSplitter.split(frame, udpPorts)
          .forEach(packet -> add(packet, Origin.CAPTURED, (_, _) -> false));
    }
  }

  private void add(
      CapturedFrame frame,
      Origin origin,
      BiPredicate<DecodedFrame.Announced, PacketAddresses> isRepeat) {
    if (!(FrameDecoder.decode(frame, udpPorts) instanceof DecodedFrame.Announced decoded)) {
      skipped++;
      return;
    }
    PacketAddresses ends = PacketAddresses.of(frame, decoded, devicePorts);

    Packet packet = TracedPacket.packetOf(frame, decoded);
    ready.add(new TracedPacket(frame, decoded, ends, origin, isRepeat.test(decoded, ends), packet));
    packets++;
    cut += decoded instanceof DecodedFrame.Cut ? 1 : 0;
  }

  /** Why a capture ended early, if it did. */
  public Optional<String> damage() {
    return Optional.ofNullable(damage);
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
