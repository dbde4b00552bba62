package io.verbena.trace;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.capture.CaptureException;
import io.verbena.packet.capture.Decoded;
import io.verbena.packet.capture.Frame;
import io.verbena.packet.capture.FrameDecoder;
import io.verbena.packet.capture.PcapReader;
import io.verbena.packet.capture.Trains;
import io.verbena.record.Entry;
import io.verbena.record.Recording;
import io.verbena.trace.TracedPacket.Sighting;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The events of a capture or a recording, one at a time. Other traffic is skipped and counted. */
public final class Trace implements Closeable {
  /** More devices than a process has. It bounds what a damaged recording can make us keep. */
  private static final int MAX_SENDERS = 1 << 16;

  private final @Nullable PcapReader capture;
  private final @Nullable Recording recording;
  private final IntPredicate udpPorts;
  private final ArrayDeque<Event> ready = new ArrayDeque<>();
  private final Set<String> senders = new HashSet<>();

  private @Nullable String damage;
  private long packets;
  private long cut;
  private long skipped;

  private Trace(@Nullable PcapReader capture, @Nullable Recording recording, IntPredicate ports) {
    this.capture = capture;
    this.recording = recording;
    this.udpPorts = ports;
  }

  /** The trace of a capture, in which RoCEv2 is whatever goes to or from {@code udpPorts}. */
  public static Trace of(PcapReader capture, Set<Integer> udpPorts) {
    return new Trace(capture, null, udpPorts::contains);
  }

  public static Trace of(Recording recording) {
    return new Trace(null, recording, _ -> true);
  }

  /** The next event, or null at the end. A recording that is still being written may grow. */
  public @Nullable Event next() throws IOException {
    while (ready.isEmpty() && damage == null && read()) {}
    return ready.poll();
  }

  private boolean read() throws IOException {
    if (recording != null) {
      Entry entry = recording.next();
      if (entry instanceof Entry.Packet(Frame frame, boolean sent)) {
        add(frame, sent ? Sighting.SENT : Sighting.RECEIVED);
      } else if (entry instanceof Entry.Event said) {
        ready.add(new Event.Remark(said));
      }
      return entry != null;
    }
    try {
      Frame frame = requireNonNull(capture).next();
      if (frame != null) {
        Trains.split(frame, udpPorts).forEach(packet -> add(packet, Sighting.CAPTURED));
      }
      return frame != null;
    } catch (CaptureException e) {
      damage = e.getMessage();
      return false;
    }
  }

  private void add(Frame frame, Sighting sighting) {
    if (!(FrameDecoder.decode(frame, udpPorts) instanceof Decoded.Announced decoded)) {
      skipped++;
      return;
    }
    Ends ends = Ends.of(frame, decoded);
    if (sighting == Sighting.SENT && senders.size() < MAX_SENDERS) {
      senders.add(ends.source());
    }
    boolean again = sighting == Sighting.RECEIVED && senders.contains(ends.source());
    ready.add(new TracedPacket(frame, decoded, ends, again ? Sighting.RECEIVED_AGAIN : sighting));
    packets++;
    cut += decoded instanceof Decoded.Cut ? 1 : 0;
  }

  /** Why a capture ended early, if it did. */
  public Optional<String> damage() {
    return Optional.ofNullable(damage);
  }

  /** A sentence or two on what has been read. */
  public String tally() {
    String text = Words.count(packets, "packet");
    if (cut > 0) {
      text += ", %,d of them cut short, so that their CRCs cannot be checked".formatted(cut);
    }
    if (skipped > 0) {
      text += ". Skipped " + Words.count(skipped, "frame") + " of other traffic";
    }
    return text + (packets == 0 && skipped > 0 ? "; --udp-port names a port besides 4791." : ".");
  }

  @Override
  public void close() throws IOException {
    try (Closeable _ = capture;
        Closeable _ = recording) {}
  }
}
