package io.verbena.record;

import io.verbena.packet.capture.CapturedFrame;
import java.time.Instant;

/** One thing that a recording says happened. Its texts are raw, and may hold anything. */
public sealed interface RecordingEntry {
  Instant time();

  /**
   * A packet, which is cut after its headers unless payloads were recorded or it is a MAD.
   *
   * @param sent false for a RoCE packet that the device received
   */
  record Packet(CapturedFrame frame, boolean sent) implements RecordingEntry {
    @Override
    public Instant time() {
      return frame.time();
    }
  }

  /** Anything but a packet. */
  sealed interface Event extends RecordingEntry {
    String describe();
  }

  /** The device dropped a packet that is a little earlier in the recording. */
  record Dropped(Instant time, String reason, int queuePair, int psn) implements Event {
    @Override
    public String describe() {
      return "dropped PSN %d for QP 0x%06x: %s".formatted(psn, queuePair, reason);
    }
  }

  record StateChange(
      Instant time, String device, int queuePair, String from, String to, String detail)
      implements Event {
    @Override
    public String describe() {
      return "%s QP 0x%06x %s -> %s%s"
          .formatted(device, queuePair, from, to, detail.isEmpty() ? "" : ": " + detail);
    }
  }

  record Completion(
      Instant time,
      int queuePair,
      long id,
      String kind,
      String status,
      long length,
      String explanation)
      implements Event {
    @Override
    public String describe() {
      return "QP 0x%06x completed %s %s, %d bytes: %s"
              .formatted(queuePair, kind, Long.toUnsignedString(id), length, status)
          + (explanation.isEmpty() ? "" : ". " + explanation);
    }
  }

  /** A WQE that a software ConnectX read, or a CQE that it wrote. */
  record QueueEntry(Instant time, String queue, int queuePair, int index, String fields)
      implements Event {
    public boolean isCompletion() {
      return queue.equals("CQ");
    }

    @Override
    public String describe() {
      return (queuePair == 0 ? "" : "QP 0x%06x ".formatted(queuePair))
          + "%s %d: %s".formatted(isCompletion() ? "CQE" : queue + " WQE", index, fields);
    }
  }

  /** A decision of the subnet manager, or the start or end of a recording. */
  record Note(Instant time, boolean warning, String text) implements Event {
    @Override
    public String describe() {
      return warning ? "warning: " + text : text;
    }
  }

  /** Entries are missing here, which says nothing of the network. */
  record Gap(Instant time, String why) implements Event {
    @Override
    public String describe() {
      return "gap in the recording: " + why;
    }
  }
}
