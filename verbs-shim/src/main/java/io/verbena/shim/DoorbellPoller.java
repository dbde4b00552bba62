package io.verbena.shim;

import io.verbena.device.SoftDevice;
import io.verbena.linux.EpollSet;
import io.verbena.linux.SeqpacketSockets;
import io.verbena.loop.PollSource;
import io.verbena.resource.Quota;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.ProcessCopyBatch;
import io.verbena.timer.Timers;

/**
 * Takes the connections and doorbells of all adapters that share a thread, on that thread: nothing
 * here needs a lock, and a doorbell leads to a packet with no hand-off.
 */
final class DoorbellPoller implements PollSource {
  /** Looking for requests costs a system call, so a busy thread does it only so often. */
  private static final long REQUESTS_EVERY_NANOS = 30_000;

  final EpollSet watcher = new EpollSet();
  final SeqpacketSockets sockets = new SeqpacketSockets();
  final ContextPoller contexts = new ContextPoller();
  final ProcessCopyBatch transfers = new ProcessCopyBatch();

  final HeapBudget heap;
  private final Quota openFiles = new Quota("contexts", ServedAdapter.MAX_OPEN_FILES);
  private final Timers timers;
  private long lookedAt;

  /** Makes a poller that runs {@code onShrunk} when programs have left much garbage. */
  DoorbellPoller(Timers timers, Runnable onShrunk) {
    heap = new HeapBudget(Runtime.getRuntime().maxMemory() / 2, onShrunk);
    this.timers = timers;
  }

  ServedAdapter adapter(SoftDevice device, LinkLayer link) {
    return new ServedAdapter(device, link, watcher, openFiles);
  }

  @Override
  public int descriptor() {
    return watcher.descriptor();
  }

  @Override
  public boolean serve(boolean woken) {
    boolean rung = contexts.serve(timers.now());
    // After a doorbell the packets go first, unless that would keep requests waiting for long.
    long waited = timers.now() - lookedAt;
    if (rung && woken) {
      lookedAt = timers.now() - REQUESTS_EVERY_NANOS;
    } else if (woken || waited >= REQUESTS_EVERY_NANOS) {
      lookedAt = timers.now();
      return watcher.dispatch() || rung;
    }
    return rung;
  }

  @Override
  public boolean needsCore(boolean idle) {
    return contexts.needCore(idle);
  }

  @Override
  public void prepareToSleep() {
    contexts.setAsleep(true);
  }

  @Override
  public boolean hasWork() {
    return contexts.haveRung();
  }
}
