package io.verbena.perf;

import io.verbena.verbs.Access;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Device;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;

/**
 * The verbs objects of one end of one run. All its queue pairs share one completion queue, and a
 * work request's ID says whose completion it is.
 */
final class PerfResources implements AutoCloseable {
  /** The queue pair index of the control connection. */
  static final int CONTROL = 0xFFFF;

  static final int CONTROL_DEPTH = 32;

  private static final int QP_INDEX_BITS = 16;

  /** Takes the successful completions of one queue pair. */
  interface Handler {
    void completed(WorkCompletion completion) throws IOException;
  }

  /** A work request was flushed, which is how a peer's disconnect shows. */
  static final class DisconnectedException extends IOException {
    DisconnectedException(String message) {
      super(message);
    }
  }

  private final Device device;
  private final CompletionQueue completions;
  private final WorkCompletion[] batch = WorkCompletion.array(256);
  private final Deque<Runnable> closers = new ArrayDeque<>();
  private long compared;
  private long mismatched;

  PerfResources(Device device, PerfWorkload workload) {
    this.device = device;
    int requests = workload.queuePairs() * workload.servingDepth() + CONTROL_DEPTH;
    completions = device.createCompletionQueue(2 * requests);
    closers.push(completions::close);
  }

  static long id(int qpIndex, long count) {
    return count << QP_INDEX_BITS | qpIndex;
  }

  static long count(WorkCompletion completion) {
    return completion.id() >>> QP_INDEX_BITS;
  }

  static boolean isReceive(WorkCompletion completion) {
    return completion.kind() == WorkCompletion.Kind.RECEIVE
        || completion.kind() == WorkCompletion.Kind.RECEIVE_WRITE_WITH_IMMEDIATE;
  }

  MemoryRegion allocate(long bytes, Access... access) throws IOException {
    try {
      MemoryRegion region = device.allocate(bytes, access);
      closers.push(region::close);
      return region;
    } catch (OutOfMemoryError e) {
      throw new IOException("There is no room for " + bytes + " bytes: lower --size.", e);
    }
  }

  /** Makes a queue pair in INIT, so that receives can be posted before the peer may send. */
  QueuePair createQueuePair(int depth) {
    QueuePairOptions options =
        QueuePairOptions.rc(completions, completions).sendDepth(depth).receiveDepth(depth);
    QueuePair queuePair = device.defaultDomain().createQueuePair(options);
    closers.push(queuePair::close);
    queuePair.modify(
        QueuePairState.INIT,
        Attribute.PKEY_INDEX.is(0),
        Attribute.PORT.is(1),
        Attribute.ACCESS_FLAGS.is(
            Set.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC)));
    return queuePair;
  }

  ConnectOptions connectOptions(byte[] privateData) {
    int outstanding = (int) Math.min(device.limit(Limit.READS_AND_ATOMICS), 255);
    return new ConnectOptions().readsAndAtomics(outstanding).privateData(privateData);
  }

  Endpoint own(Endpoint endpoint) {
    closers.push(endpoint::close);
    return endpoint;
  }

  /** Polls once, which also moves the device's packets, and hands out what completed. */
  void poll(Handler[] qps, Handler control) throws IOException {
    int count = completions.poll(batch);
    for (int i = 0; i < count; i++) {
      WorkCompletion completion = batch[i];
      if (completion.status() != CompletionStatus.SUCCESS) {
        throw completion.status() == CompletionStatus.FLUSHED
            ? new DisconnectedException(completion.explanation())
            : new IOException(completion.explanation());
      }
      int qpIndex = (int) (completion.id() & CONTROL);
      (qpIndex == CONTROL ? control : qps[qpIndex]).completed(completion);
    }
  }

  /** Counts a message whose bytes this end compared. */
  void countCompared(boolean intact) {
    compared++;
    mismatched += intact ? 0 : 1;
  }

  PerfCounters counters() {
    return PerfCounters.of(device, compared, mismatched);
  }

  @Override
  public void close() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }
}
