package io.verbena.record;

import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.Tap;
import io.verbena.verbs.Train;
import io.verbena.verbs.WorkCompletion;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;

/**
 * Encodes what one device does into {@link PendingEntryPages}, with no allocation and no system
 * call.
 */
final class RecordingTap implements Tap {
  private static final String[] REASONS =
      Stream.of(Counter.values())
          .map(counter -> counter.name().replace("DROPPED_", ""))
          .toArray(String[]::new);

  private final PendingEntryPages backlog;
  private final boolean payloads;
  private final String device;
  private final Gid[] ownAddresses;

  /** The UDP port to which the device last sent from each of its source ports. */
  private final char[] destinationPorts = new char[1 << 16];

  RecordingTap(PendingEntryPages backlog, boolean payloads, String device, List<Gid> ownAddresses) {
    this.backlog = backlog;
    this.payloads = payloads;
    this.device = device;
    this.ownAddresses = ownAddresses.toArray(Gid[]::new);
  }

  @Override
  public void packets(Train train) {
    if (train.sent()) {
      destinationPorts[train.sourcePort()] = (char) train.destinationPort();
    } else if (isEcho(train)) {
      return;
    }
    int packets = Math.ceilDiv(train.length(), Math.max(1, train.packetLength()));
    synchronized (backlog) {
      ByteBuffer out =
          backlog.begin(
              RecordingFormat.TRAIN, train.length() + packets * RecordingFormat.RUN_HEADER);
      if (out != null) {
        out.put((byte) (train.sent() ? 1 : 0));
        out.putLong(train.sourceHigh()).putLong(train.sourceLow());
        out.putShort((short) train.sourcePort());
        out.putLong(train.destinationHigh()).putLong(train.destinationLow());
        out.putShort((short) train.destinationPort());
        putRuns(out, train.buffer(), train.offset(), train.length(), train.packetLength());
        backlog.end(out);
      }
    }
  }

  /** What a device sends to itself was recorded as it left. Twice would look like a retry. */
  private boolean isEcho(Train train) {
    for (Gid own : ownAddresses) {
      if (own.low() == train.sourceLow() && own.high() == train.sourceHigh()) {
        return train.sourcePort() == train.destinationPort()
            || destinationPorts[train.sourcePort()] == train.destinationPort();
      }
    }
    return false;
  }

  private void putRuns(ByteBuffer out, ByteBuffer in, int offset, int length, int packetLength) {
    int end = offset + length;
    int at = offset;
    do {
      int size = Math.min(packetLength, end - at);
      int kept = toKeep(in, at, size);
      int count = kept == Bth.LENGTH && size > kept ? runLength(in, at, size, end) : 1;
      putRun(out, in, at, count, size, kept);
      at += count * size;
    } while (at < end);
  }

  private static int runLength(ByteBuffer in, int first, int size, int end) {
    long start = in.getLong(first);
    int psnWord = in.getInt(first + RecordingFormat.PSN_WORD);
    int count = 1;
    for (int at = first + size;
        at + size <= end
            && in.getLong(at) == start
            && in.getInt(at + RecordingFormat.PSN_WORD) == RecordingFormat.advance(psnWord, count);
        at += size) {
      count++;
    }
    return count;
  }

  private static void putRun(ByteBuffer out, ByteBuffer in, int at, int count, int size, int kept) {
    out.putShort((short) count).putShort((short) size).putShort((short) kept);
    out.put(out.position(), in, at, kept).position(out.position() + kept);
  }

  /** How many bytes to record of a packet, from its BTH to its ICRC. */
  private int toKeep(ByteBuffer in, int at, int size) {
    if (payloads || size <= Packet.MIN_LENGTH) {
      return size;
    }
    Opcode opcode = Opcode.of(in.get(at) & 0xFF);
    if (opcode == null) {
      return Bth.LENGTH;
    }
    boolean mad =
        opcode.service() == TransportService.UD && (in.getInt(at + 4) & 0xFFFFFF) <= Mad.GSI_QP;
    return mad || size <= opcode.headerLength() + Packet.ICRC_LENGTH ? size : opcode.headerLength();
  }

  @Override
  public void frame(ByteBuffer in, int offset, int length) {
    int kept = length;
    if (length > Lrh.LENGTH) {
      int route = Lrh.LENGTH + ((in.get(offset + 1) & 3) == Lrh.NEXT_GRH ? Grh.LENGTH : 0);
      int size = length - route - Vcrc.LENGTH;
      int ofPacket = toKeep(in, offset + route, size);
      kept = ofPacket == size ? length : route + ofPacket;
    }
    synchronized (backlog) {
      ByteBuffer out = backlog.begin(RecordingFormat.FRAME, RecordingFormat.RUN_HEADER + kept);
      if (out != null) {
        putRun(out, in, offset, 1, length, kept);
        backlog.end(out);
      }
    }
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // Only as an index: the name is what is stored.
  public void dropped(Counter reason, int queuePair, int psn) {
    synchronized (backlog) {
      ByteBuffer out = backlog.begin(RecordingFormat.DROPPED, 0);
      if (out != null) {
        backlog.end(
            RecordingFormat.putText(out, REASONS[reason.ordinal()]).putInt(queuePair).putInt(psn));
      }
    }
  }

  @Override
  public void stateChanged(int queuePair, QueuePairState from, QueuePairState to, String detail) {
    synchronized (backlog) {
      ByteBuffer out = backlog.begin(RecordingFormat.STATE, 0);
      if (out != null) {
        RecordingFormat.putText(out, device).putInt(queuePair);
        RecordingFormat.putText(out, from.name());
        RecordingFormat.putText(out, to.name());
        backlog.end(RecordingFormat.putText(out, detail));
      }
    }
  }

  @Override
  public void completed(WorkCompletion completion) {
    synchronized (backlog) {
      ByteBuffer out = backlog.begin(RecordingFormat.COMPLETION, 0);
      if (out != null) {
        out.putInt(completion.queuePairNumber()).putLong(completion.id());
        RecordingFormat.putText(out, completion.kind().name());
        RecordingFormat.putText(out, completion.status().name()).putLong(completion.length());
        backlog.end(RecordingFormat.putText(out, completion.explanation()));
      }
    }
  }

  @Override
  public void queueEntry(String queue, int queuePair, int index, String fields) {
    synchronized (backlog) {
      ByteBuffer out = backlog.begin(RecordingFormat.QUEUE_ENTRY, 0);
      if (out != null) {
        RecordingFormat.putText(out, queue).putInt(queuePair).putInt(index);
        backlog.end(RecordingFormat.putText(out, fields));
      }
    }
  }
}
