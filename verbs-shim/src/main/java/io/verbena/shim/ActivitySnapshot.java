package io.verbena.shim;

import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairStatus;
import io.verbena.verbs.QueuePairType;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/** The queue pairs of one Verbena process at one moment, and its counters, for another to show. */
public record ActivitySnapshot(Map<Counter, Long> counters, List<Owner> owners) {
  /**
   * A process that has used RDMA, or a device. Its name may hold anything.
   *
   * @param listeners the addresses and ports at which it listens through rdma_cm
   */
  public record Owner(
      int pid, String name, List<String> listeners, List<QueuePairStatus> queuePairs) {}

  private interface Reader<T> {
    T read() throws IOException;
  }

  public static ActivitySnapshot of(ToLongFunction<Counter> counters, List<Owner> owners) {
    Map<Counter, Long> values = new EnumMap<>(Counter.class);
    for (Counter counter : Counter.values()) {
      values.put(counter, counters.applyAsLong(counter));
    }
    return new ActivitySnapshot(values, owners);
  }

  /** Only the same version of Verbena can read this. */
  public void writeTo(DataOutput out) throws IOException {
    out.writeUTF(Daemon.version());
    out.writeInt(counters.size());
    for (Map.Entry<Counter, Long> counter : counters.entrySet()) {
      out.writeUTF(counter.getKey().name());
      out.writeLong(counter.getValue());
    }
    out.writeInt(owners.size());
    for (Owner owner : owners) {
      out.writeInt(owner.pid);
      out.writeUTF(owner.name);
      out.writeInt(owner.listeners.size());
      for (String listener : owner.listeners) {
        out.writeUTF(listener);
      }
      out.writeInt(owner.queuePairs.size());
      for (QueuePairStatus pair : owner.queuePairs) {
        write(out, pair);
      }
    }
  }

  private static void write(DataOutput out, QueuePairStatus pair) throws IOException {
    out.writeInt(pair.number());
    out.writeUTF(pair.type().name());
    out.writeUTF(pair.state().name());
    out.writeUTF(pair.peerAddress());
    out.writeInt(pair.peerNumber());
    out.writeLong(pair.bytesSent());
    out.writeLong(pair.bytesReceived());
    out.writeLong(pair.packetsSent());
    out.writeLong(pair.packetsReceived());
    out.writeLong(pair.retransmittedPackets());
    out.writeLong(pair.roundTripNanos());
    out.writeUTF(pair.congestionControl());
    out.writeUTF(pair.congestionReason());
    out.writeBoolean(pair.selectiveRepeat());
    out.writeUTF(pair.failure());
  }

  public static ActivitySnapshot readFrom(DataInput in) throws IOException {
    if (!in.readUTF().equals(Daemon.version())) {
      throw new IOException("the answer is not from this version of Verbena");
    }
    Map<Counter, Long> counters = new EnumMap<>(Counter.class);
    for (int count = in.readInt(); count > 0; count--) {
      counters.put(Counter.valueOf(in.readUTF()), in.readLong());
    }
    Reader<Owner> owner =
        () ->
            new Owner(
                in.readInt(), in.readUTF(), list(in, in::readUTF), list(in, () -> readPair(in)));
    return new ActivitySnapshot(counters, list(in, owner));
  }

  private static QueuePairStatus readPair(DataInput in) throws IOException {
    return new QueuePairStatus(
        in.readInt(),
        QueuePairType.valueOf(in.readUTF()),
        QueuePairState.valueOf(in.readUTF()),
        in.readUTF(),
        in.readInt(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readUTF(),
        in.readUTF(),
        in.readBoolean(),
        in.readUTF());
  }

  private static <T> List<T> list(DataInput in, Reader<T> element) throws IOException {
    List<T> list = new ArrayList<>();
    for (int count = in.readInt(); count > 0; count--) {
      list.add(element.read());
    }
    return List.copyOf(list);
  }
}
