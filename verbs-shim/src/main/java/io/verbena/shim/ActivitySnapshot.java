package io.verbena.shim;

import io.verbena.control.ControlProtocol;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairStatus;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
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

  private static final String OTHER_VERSION = "the answer is not from this version of Verbena";
  static final ControlProtocol PROTOCOL = new ControlProtocol(1, OTHER_VERSION, "it hung up");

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
    PROTOCOL.write(out, this);
  }

  public static ActivitySnapshot readFrom(DataInput in) throws IOException {
    if (!in.readUTF().equals(Daemon.version())) {
      throw new IOException(OTHER_VERSION);
    }
    return PROTOCOL.read(in).next(ActivitySnapshot.class);
  }
}
