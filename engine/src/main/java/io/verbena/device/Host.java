package io.verbena.device;

import io.verbena.cm.ConnectionManager;
import io.verbena.link.LocalPort;
import io.verbena.mad.MadService;
import io.verbena.memory.MemoryAccessor;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.qp.QpContext;
import io.verbena.qp.ReceiveTarget;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.HeapSendQueue;
import io.verbena.queue.SendQueue;
import io.verbena.timer.Timers;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairType;
import java.util.List;

/**
 * A one-loop device as a daemon uses it: for queue pairs whose queues and memory belong to other
 * processes. All but {@link #device} and {@link #run} are for use inside the engine.
 */
public final class Host {
  /** A queue pair's verbs, and its doorbells. */
  public record Hosted(QueuePair verbs, QpContext context) {}

  private final SoftDevice device;

  public Host(SoftDevice device) {
    this.device = device;
  }

  public SoftDevice device() {
    return device;
  }

  /** Runs an action inside the engine, and then sends what is waiting to be sent. */
  public void run(Runnable action) {
    device.runLocked(action);
  }

  public LocalPort port() {
    return device.port();
  }

  public Timers timers() {
    return device.loops.first().engine().timers();
  }

  public MadService mads() {
    return device.mads;
  }

  /** Whether any program has a queue pair here. */
  public boolean hasQueuePairs() {
    return !device.queuePairs.isEmpty();
  }

  public MemoryKeyTable regions() {
    return device.regions;
  }

  public ConnectionManager connections() {
    return device.connections;
  }

  /** Makes a queue pair that reports to {@code observer}, and not to the device's events. */
  public Hosted createQueuePair(
      QueuePairType type,
      MemoryAccessor accessor,
      SendQueue sends,
      CompletionSink sendCompletions,
      ReceiveTarget receiveTarget,
      boolean signalAll,
      QpContext.Owner observer) {
    QpContext.Parts parts =
        new QpContext.Parts(
            type,
            accessor,
            sends,
            sendCompletions,
            receiveTarget,
            _ -> null,
            signalAll,
            false,
            QueuePairFactory.transport(type));
    WorkRequestPoster nothing = new WorkRequestPoster(device.defaultDomain(), new HeapSendQueue(0, 0, 0), null);
    SoftQueuePair queuePair =
        device.call(() -> new SoftQueuePair(device, parts, nothing, List.of()));
    return new Hosted(queuePair, queuePair.reportTo(observer));
  }
}
