package io.verbena.loop;

import io.verbena.device.EngineDriver;
import io.verbena.engine.Conductor;
import io.verbena.engine.Engine;
import io.verbena.memory.Memory;
import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import io.verbena.verbs.IoMode;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs an engine on sockets. One lock guards the engine, and whoever holds it does the I/O: a
 * thread that posts also sends, and one that polls also receives. The device's own thread does the
 * rest, and sleeps in Netty's loop when there is nothing to do.
 */
public final class EventLoop implements EngineDriver {
  /** How long a thread with nothing to do keeps looking before it blocks. */
  private static final long SPIN_NANOS = 50_000;

  /** Traffic for others must not keep a waiting virtual thread on its carrier for ever. */
  private static final long MAX_SPIN_NANOS = 2_000_000;

  /**
   * How long an ACK waits for a polling Java program's reply, and then follows it. The daemon's
   * never wait, since C programs such as ib_send_lat -e count on the ACK coming first.
   */
  private static final long ACK_DELAY_NANOS = 10_000;

  /** How soon to try again when a socket's send buffer is full. */
  private static final long BACKED_UP_NANOS = 50_000;

  /** After this long away, all that has arrived is taken before any timer fires, up to a bound. */
  private static final long PAUSE_NANOS = 1_000_000;

  private static final int BATCHES_AFTER_PAUSE = 64;

  /** The longest that a poll sleeps on a core that others want. Two of these keep a lease. */
  private static final long MAX_POLL_BLOCK_NANOS = 100_000;

  private static final long AWAKE = Long.MIN_VALUE;

  /** Work that blocks gets a thread of its own, so that it holds up no other work. */
  private static final Executor CONDUCTOR =
      Executors.newCachedThreadPool(
          Thread.ofPlatform().daemon().name("verbena-conductor-", 0).factory());

  private final LoopReceiver receiver;
  private final LoopTransmitter transmitter;
  private final IoMode io;
  private final Thread thread;
  private final long epoch;
  private final EngineLock lock = new EngineLock();
  private final LoadMeter load = new LoadMeter();
  private final YieldPolicy callerYields = new YieldPolicy(this::now);
  private final YieldPolicy loopYields = new YieldPolicy(this::now);
  private final PollingLease lease = new PollingLease();
  private final AtomicBoolean pollerBlocked = new AtomicBoolean();
  private final AtomicBoolean waiterSpinning = new AtomicBoolean();
  private final CompletableFuture<NettyLoop> netty = new CompletableFuture<>();

  @SuppressWarnings("NullAway.Init") // Set by start(), before any other call.
  private Engine engine;

  private Consumer<Throwable> onFailure = _ -> {};

  private boolean active;

  /** The loops that have this lock, once there are several. They share the list. */
  private List<EventLoop> sharers = List.of();

  private volatile boolean running = true;

  /** This is let go on a failure, so that even a lack of memory can be reported. */
  @SuppressWarnings("UnusedVariable")
  private byte @Nullable [] reserve;

  /** The time at which the device's thread will leave Netty's loop by itself. */
  private volatile long blockedUntil = AWAKE;

  /** Makes a loop whose clock starts at {@code epoch}, which a device's loops share. */
  public EventLoop(
      String name, IoMode io, long epoch, LoopReceiver receiver, LoopTransmitter transmitter) {
    this.io = io;
    this.epoch = epoch;
    this.receiver = receiver;
    this.transmitter = transmitter;
    this.thread = Thread.ofPlatform().daemon().name(name).unstarted(this::run);
  }

  @Override
  public void start(Engine engine, Consumer<Throwable> onFailure) {
    this.engine = engine;
    this.onFailure = onFailure;
    transmitter.start(engine);
  }

  @Override
  public void activate() {
    if (!active) {
      if (thread.getState() == Thread.State.NEW) {
        reserve = new byte[256 << 10];
        thread.start();
      }
      netty.join();
      receiver.activate(this);
      active = true;
    }
  }

  @Override
  public double load() {
    return load.load(now());
  }

  @Override
  public void shareLockWith(EngineDriver first) {

    EventLoop host = (EventLoop) first;

    if (host.sharers.isEmpty()) {
      host.sharers = new ArrayList<>(List.of(host));
    }
    host.sharers.add(this);
    sharers = host.sharers;
    lock.share(host.lock);
  }

  @Override
  public long now() {
    return System.nanoTime() - epoch;
  }

  @Override
  public void lock() {
    lock.lock();
    prepare(now());
  }

  private void prepare(long now) {
    engine.timers().setTime(now);
    for (int index = 0; index < sharers.size(); index++) {
      sharers.get(index).engine.timers().setTime(now);
    }
    boolean polled = lease.isHeld();
    engine.setPolled(polled);
    engine.ackDelayNanos(polled ? ACK_DELAY_NANOS : 0);
  }

  @Override
  public void flushAndUnlock() {
    try {
      if (running && transmitter.hasWork(engine) && transmitter.transmit(engine)) {
        long end = now();
        lease.sent(end - engine.timers().now());
        callerYields.worked(end);
      }
    } catch (RuntimeException | Error e) {
      fail(e);
    } finally {
      unlock(false);
    }
  }

  /** Whether the calling thread was inside already when it last entered. */
  public boolean isNested() {
    return lock.isNested();
  }

  /** Unlocks, and wakes the device's thread if it would sleep through something. */
  private void unlock(boolean wake) {
    long until = blockedUntil;
    boolean needed = until != AWAKE && (wake || nextWork() < until);
    if (needed) {
      blockedUntil = AWAKE;
    }
    release();
    if (needed) {
      netty.join().wake();
    }
  }

  /** Work in one engine may have left some for another that has the same lock. */
  private void release() {
    try {
      for (int index = 0; index < sharers.size(); index++) {
        EventLoop other = sharers.get(index);
        if (!other.equals(this) && other.nextWork() < other.blockedUntil) {
          other.wakeIfBlocked();
        }
      }
    } finally {
      lock.unlock();
    }
  }

  private long nextWork() {
    Timers timers = engine.timers();
    if (receiver.hasPendingWork()) {
      return timers.now();
    }
    if (transmitter.isBackedUp()) {
      return Math.min(timers.nextDeadline(), timers.now() + BACKED_UP_NANOS);
    }
    return transmitter.hasWork(engine) ? timers.now() : timers.nextDeadline();
  }

  @Override
  public void poll() {
    tryPoll();
  }

  private boolean tryPoll() {
    long asked = now();
    if (!lock.tryLock()) {
      if (lease.isHeld()) {
        callerYields.idled(asked); // The holder may need this very core.
        return false;
      }
      // The loop's thread gives way only to one that waits, and learns only so that somebody polls.
      lock.lock();
    }
    long start = now();
    boolean worked = step(start, false);
    long end = worked ? now() : start;
    lease.polled(asked, end);
    unlock(blockedUntil != AWAKE && lease.isWanted(start, false));
    if (worked) {
      callerYields.worked(end);
    } else if (!(callerYields.shouldBlock(end) && awaitPacket())) {
      callerYields.idled(end);
    }
    return worked;
  }

  /** A blocked thread gets its core back when its packet comes; one that yields does not. */
  private boolean awaitPacket() {
    if (Thread.currentThread().isVirtual() || pollerBlocked.getAndSet(true)) {
      return false;
    }
    try {
      return receiver.awaitPacket(MAX_POLL_BLOCK_NANOS);
    } finally {
      pollerBlocked.set(false);
    }
  }

  /** Packets come before timers, so that an ACK that waited out a pause is not a timeout. */
  private boolean step(long now, boolean everySocket) {
    if (!running) {
      return false;
    }
    try {
      boolean paused = now - engine.timers().now() > PAUSE_NANOS;
      prepare(now);
      boolean received = receiver.receive(engine, everySocket);
      if (paused && received && engine.timers().nextDeadline() <= now) {
        drain();
      }
      engine.timers().expire();
      return transmitter.transmit(engine) || received;
    } catch (RuntimeException | Error e) {
      fail(e);
      return false;
    }
  }

  private void drain() {
    int batches = 0;
    while (batches < BATCHES_AFTER_PAUSE && receiver.receive(engine, true)) {
      batches++;
    }
  }

  private void fail(Throwable cause) {
    running = false;
    reserve = null;
    Thread.startVirtualThread(() -> onFailure.accept(cause));
  }

  @Override
  public void catchUp() {
    if (running) {
      receiver.catchUp(engine);
    }
  }

  /** Wakes this loop. Another loop calls it after handing packets over. */
  public void wakeIfBlocked() {
    if (blockedUntil != AWAKE) {
      blockedUntil = AWAKE;
      netty.join().wake();
    }
  }

  @Override
  public void join(Gid group, int gidIndex) {
    try {
      receiver.join(group, gidIndex);
    } catch (IOException e) {
      throw VerbsErrors.invalid(
          "Cannot join group " + group.toAddress().getHostAddress() + ": " + e.getMessage());
    }
  }

  @Override
  public void leave(Gid group, int gidIndex) {
    receiver.leave(group, gidIndex);
  }

  @Override
  public boolean await(WaitQueue waiters, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return ThreadParking.park(waiters, ready, nanos);
  }

  @Override
  public boolean awaitCompletion(WaitQueue waiters, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    long start = now();
    if (ready.getAsBoolean() || spin(ready, start + Math.min(nanos, MAX_SPIN_NANOS))) {
      return true;
    }
    addSleepers(1);
    try {
      return ThreadParking.park(waiters, ready, nanos - (now() - start));
    } finally {
      addSleepers(-1);
    }
  }

  @Override
  public void addSleepers(int change) {
    lease.addSleepers(change);
    if (change > 0 && lease.isHeld()) {
      LockSupport.unpark(thread);
    }
  }

  @Override
  public void stopPolling() {
    if (lease.resign()) {
      LockSupport.unpark(thread);
    }
  }

  /** Polls while there is traffic, and a little longer. One waiting thread at a time does this. */
  private boolean spin(BooleanSupplier ready, long deadline) {
    if (waiterSpinning.getAndSet(true)) {
      return false;
    }
    try {
      long quietSince = now();
      while (!Thread.currentThread().isInterrupted()) {
        boolean worked = tryPoll();
        if (ready.getAsBoolean()) {
          return true;
        }
        long now = now();
        quietSince = worked ? now : quietSince;
        if (now >= deadline || now - quietSince > SPIN_NANOS) {
          break;
        }
      }
      return false;
    } finally {
      waiterSpinning.set(false);
    }
  }

  private void run() {
    NettyLoop loop;
    try {
      loop = new NettyLoop(io);
      netty.complete(loop);
    } catch (RuntimeException | Error e) {
      netty.completeExceptionally(e);
      return;
    }
    try {
      while (running) {
        work();
        if (isLeaseDue()) {
          parkDuringLease();
        } else {
          block(loop);
        }
      }
    } catch (RuntimeException | Error e) {
      fail(e);
    } finally {
      lock.lock();
      try {
        receiver.release(loop);
      } finally {
        lock.unlock();
      }
      loop.destroy();
    }
  }

  /** Steps the engine while there is traffic, and a little longer, or until the program does. */
  private void work() {
    boolean first = true;
    for (long quietSince = now(); running; first = false) {
      long now = now();
      boolean worked = stepIfFree(now, first);
      if (worked) {
        long start = now;
        now = now();
        load.worked(start, now);
        quietSince = now;
        loopYields.worked(now);
      } else if (now - quietSince > SPIN_NANOS || loopYields.shouldBlock(now)) {
        return;
      }
      if (receiver.sourceNeedsCore(!worked)) {
        if (!loopYields.handOver(now) && !worked) {
          return; // A blocked thread gets its core back when woken; one that yields does not.
        }
      } else if (!worked) {
        loopYields.idled(now);
      }
      if (isLeaseDue()) {
        return;
      }
    }
  }

  private boolean stepIfFree(long now, boolean mustStep) {
    if (mustStep) {
      lock.lock();
    } else if (!lock.tryLock()) {
      return false;
    }
    try {
      receiver.updateRegistrations(netty.join());
      return step(mustStep ? now() : Math.max(now, engine.timers().now()), mustStep);
    } finally {
      release();
    }
  }

  private boolean isLeaseDue() {
    return lease.isWanted(now(), false);
  }

  private void parkDuringLease() {
    long start = now();
    lease.grant();
    while (running && lease.isWanted(now(), lock.isLocked()) && !receiver.hasPendingWork()) {
      LockSupport.parkNanos(PollingLease.tickNanos(now() - start));
    }
    lease.revoke();
    long end = now();
    lease.updateBackoff(start, end, stepIfFree(end, true));
  }

  private void block(NettyLoop loop) {
    long until;
    lock.lock();
    try {
      if (step(now(), true) || !running) {
        return;
      }
      loop.prepareToBlock();
      receiver.updateRegistrations(loop);
      receiver.arm();
      until = nextWork();
      blockedUntil = until;
      // Another loop hands packets over with no lock, and wakes us only if it sees that store.
      until = receiver.hasPendingWork() ? 0 : until;
    } finally {
      release();
    }
    loop.block(until == Timers.NEVER ? until : until - now());
    blockedUntil = AWAKE;
  }

  @Override
  public void close() {
    lock.lock();
    running = false;
    unlock(true);
    LockSupport.unpark(thread);
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    transmitter.close();
    receiver.close();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public Memory addressSpace() {
    return new AddressSpaceMemory();
  }

  @Override
  public Memory memoryOf(MemorySegment segment) {
    return new SegmentMemory(segment);
  }

  @Override
  public Runnable fork(Runnable task) {
    return ThreadParking.fork(task);
  }

  @Override
  public void restoreInterrupt() {
    Thread.currentThread().interrupt();
  }

  @Override
  public <T> void offload(Supplier<T> work, Consumer<Supplier<T>> then) {
    CONDUCTOR.execute(
        () -> {
          Supplier<T> outcome = Conductor.outcomeOf(work);
          lock();
          try {
            engine.timers().create(() -> then.accept(outcome)).startIn(0);
          } finally {
            unlock(false);
          }
        });
  }
}
