package io.verbena.device;

import io.verbena.engine.Limits;
import io.verbena.engine.Refusal;
import io.verbena.memory.Region;
import io.verbena.memory.Rights;
import io.verbena.qp.QpContext;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.ReceiveRing;
import io.verbena.queue.SendRing;
import io.verbena.rc.RcTransport;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A protection domain. */
final class SoftDomain implements ProtectionDomain {
  private static final Thread STRANGER = Thread.ofVirtual().unstarted(() -> {});

  private final SoftDevice device;
  private int regions;
  private int queuePairs;
  private boolean closed;

  SoftDomain(SoftDevice device) {
    this.device = device;
  }

  @Override
  public MemoryRegion register(MemorySegment memory, Access... access) {
    return register(memory, Set.copyOf(List.of(access)), null);
  }

  /** Registers memory. The region closes {@code owned}, if there is one, when it is closed. */
  SoftRegion register(MemorySegment memory, Set<Access> access, @Nullable Arena owned) {
    check(memory, access);
    return device.call(
        () -> {
          checkOpen();
          device.regionQuota.take();
          regions++;
          Region region =
              device.regions.add(
                  this,
                  memory.address(),
                  memory.byteSize(),
                  Rights.of(access),
                  device.memoryOf(memory));
          return new SoftRegion(device, this, region, memory, access, owned);
        });
  }

  private static void check(MemorySegment memory, Set<Access> access) {
    String refused = "Cannot register " + memory.byteSize() + " bytes: ";
    if (!memory.isAccessibleBy(STRANGER)) {
      throw Refusal.invalid(
          refused
              + "they are of a confined arena, and the device's threads must reach them. Use"
              + " Arena.ofShared(), Arena.ofAuto() or Device.allocate().");
    }
    if (!memory.scope().isAlive()) {
      throw Refusal.invalid(refused + "their arena is closed.");
    }
    boolean writable = access.contains(Access.LOCAL_WRITE);
    if (!writable
        && (access.contains(Access.REMOTE_WRITE) || access.contains(Access.REMOTE_ATOMIC))) {
      throw Refusal.invalid(refused + "access is " + access + ", which needs LOCAL_WRITE. Add it.");
    }
    if (writable && memory.isReadOnly()) {
      throw Refusal.invalid(refused + "the segment is read-only. Leave out LOCAL_WRITE.");
    }
    if (access.contains(Access.REMOTE_ATOMIC)
        && memory.heapBase().filter(array -> !(array instanceof long[])).isPresent()) {
      throw Refusal.invalid(
          refused + "REMOTE_ATOMIC needs aligned words. Use native memory, or a long[].");
    }
  }

  void regionClosed() {
    regions--;
  }

  @Override
  public QueuePair createQueuePair(QueuePairOptions options) {
    SoftCompletionQueue send = own("sendCompletions", options.sendCompletions());
    SoftCompletionQueue receive = own("receiveCompletions", options.receiveCompletions());
    long depth = Limits.of(Limit.WORK_REQUESTS);
    long entries = Limits.of(Limit.SCATTER_GATHER_ENTRIES);
    SendRing sends =
        new SendRing(
            Refusal.checkRange("sendDepth", options.sendDepth(), 0, depth),
            Refusal.checkRange("maxSendEntries", options.maxSendEntries(), 0, entries),
            Refusal.checkRange(
                "maxInlineBytes", options.maxInlineBytes(), 0, Limits.of(Limit.INLINE_BYTES)));
    ReceiveRing receives =
        new ReceiveRing(
            Refusal.checkRange("receiveDepth", options.receiveDepth(), 0, depth),
            Refusal.checkRange("maxReceiveEntries", options.maxReceiveEntries(), 0, entries));
    QpContext.Parts parts =
        new QpContext.Parts(
            this, sends, receives, send, receive, options.signalAll(), false, RcTransport::new);
    return create(sends, receives, parts, List.of(send, receive));
  }

  /** A queue pair for the convenient layer, whose completions go straight to a handler. */
  QueuePair createFor(int depth, Consumer<WorkCompletion> handler) {
    SendRing sends = new SendRing(depth, 1, 0);
    ReceiveRing receives = new ReceiveRing(depth, 1);
    CompletionSink sink =
        completion -> {
          handler.accept(completion);
          return true;
        };
    QpContext.Parts parts =
        new QpContext.Parts(this, sends, receives, sink, sink, true, true, RcTransport::new);
    return create(sends, receives, parts, List.of());
  }

  private QueuePair create(
      SendRing sends, ReceiveRing receives, QpContext.Parts parts, List<SoftCompletionQueue> used) {
    return device.call(
        () -> {
          checkOpen();
          used.forEach(SoftCompletionQueue::checkOpen);
          device.queuePairQuota.take();
          countQueuePair(used, 1);
          return new SoftQueuePair(device, sends, receives, parts, () -> countQueuePair(used, -1));
        });
  }

  private void countQueuePair(List<SoftCompletionQueue> used, int change) {
    queuePairs += change;
    used.forEach(queue -> queue.addUsers(change));
  }

  private SoftCompletionQueue own(String name, CompletionQueue queue) {
    if (queue instanceof SoftCompletionQueue soft && soft.belongsTo(device)) {
      return soft;
    }
    throw Refusal.invalid(name + " is a completion queue of another device. Make one on this.");
  }

  private void checkOpen() {
    if (closed) {
      throw Refusal.closed("The protection domain is closed.");
    }
  }

  @Override
  public void close() {
    device.always(
        () -> {
          if (closed || !device.isUsable() || equals(device.defaultDomain())) {
            return;
          }
          if (regions + queuePairs > 0) {
            throw Refusal.busy(
                "The protection domain still has %d regions and %d queue pairs. Close them first."
                    .formatted(regions, queuePairs));
          }
          closed = true;
          device.domainQuota.giveBack();
        });
  }
}
