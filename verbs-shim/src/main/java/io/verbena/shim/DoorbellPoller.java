package io.verbena.shim;

import io.verbena.device.SoftDevice;
import io.verbena.linux.EpollSet;
import io.verbena.linux.SeqpacketSockets;
import io.verbena.loop.PollSource;
import io.verbena.resource.Quota;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.program.HeapBudget;
import io.verbena.timer.Timers;
import java.util.List;
import java.util.stream.Stream;

/**
 * Takes the connections of all adapters that share a thread, and the doorbells of that thread's own
 * programs. So a doorbell leads to a packet with no hand-off.
 */
final class DoorbellPoller implements PollSource {
  /** Looking for requests costs a system call, so a busy thread does it only so often. */
  private static final long REQUESTS_EVERY_NANOS = 30_000;

  final EpollSet watcher = new EpollSet();
  final SeqpacketSockets sockets = new SeqpacketSockets();

  /** One for each event loop. This thread serves the first. */
  final List<ContextPoller> loops;

  final HeapBudget heap;
  private final Quota openFiles = new Quota("contexts", ServedAdapter.MAX_OPEN_FILES);
  private final Timers timers;
  private final ContextPoller contexts;
  private long lookedAt;

  /** Makes a poller that runs {@code onShrunk} when programs have left much garbage. */
  DoorbellPoller(List<Timers> timersOfLoops, Runnable onShrunk) {
    heap = new HeapBudget(Runtime.getRuntime().maxMemory() / 2, onShrunk);
    timers = timersOfLoops.getFirst();
    loops = timersOfLoops.stream().map(ContextPoller::new).toList();
    contexts = loops.getFirst();
  }

  /** What the thread of each event loop polls. */
  List<PollSource> sources() {
    return Stream.<PollSource>concat(Stream.of(this), loops.stream().skip(1)).toList();
  }

  ServedAdapter adapter(SoftDevice device, LinkLayer link, DeviceModel model) {
    return new ServedAdapter(device, link, model, watcher, openFiles);
  }

  @Override
  public int descriptor() {
    return watcher.descriptor();
  }

  @Override
  public boolean serve(boolean woken) {
    boolean rung = contexts.serve(woken);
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
    return contexts.needsCore(idle);
  }

  @Override
  public void prepareToSleep() {
    contexts.prepareToSleep();
  }

  @Override
  public boolean hasWork() {
    return contexts.hasWork();
  }
}
