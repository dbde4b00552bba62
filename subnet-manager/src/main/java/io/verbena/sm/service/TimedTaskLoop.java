package io.verbena.sm.service;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;

/** Gives logic that has no thread or clock one of each, and lets one caller in at a time. */
final class TimedTaskLoop implements AutoCloseable {
  static final int MAX_WAITING = 16_384;

  /** By then the sender has asked again, and an answer would only delay those still wanted. */
  static final int MAX_WAIT_MILLIS = 4_000;

  private static final long ORIGIN = System.nanoTime();

  private record Task(LongConsumer action, long arrival) {}

  private final BlockingQueue<Task> tasks = new LinkedBlockingQueue<>(MAX_WAITING);
  private final AtomicLong shed = new AtomicLong();

  /** Fair, so that a flood of tasks cannot keep a caller out. */
  private final ReentrantLock lock = new ReentrantLock(true);

  private final LongUnaryOperator advance;
  private final Consumer<RuntimeException> onBug;
  private final Thread thread;
  private volatile boolean closed;

  /** Makes a worker whose {@code advance} takes the time, and returns when it is next due. */
  TimedTaskLoop(String name, LongUnaryOperator advance, Consumer<RuntimeException> onBug) {
    this.advance = advance;
    this.onBug = onBug;
    thread = Thread.ofPlatform().name(name).daemon().unstarted(this::work);
  }

  void start() {
    thread.start();
  }

  private static long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - ORIGIN);
  }

  /** Queues an action that may be shed under load. Never blocks. */
  void offer(LongConsumer action) {
    if (!tasks.offer(new Task(action, now()))) {
      shed.incrementAndGet();
    }
  }

  /** Runs an action on the caller's thread, ahead of the queue. */
  void run(LongConsumer action) {
    read(
        now -> {
          action.accept(now);
          return true;
        });
    // The deadline may have moved. If the queue is full, the thread is awake anyway.
    var _ = tasks.offer(new Task(_ -> {}, now()));
  }

  /** As {@link #run}, for an action that changes nothing. */
  <T> T read(LongFunction<T> action) {
    lock.lock();
    try {
      return action.apply(now());
    } finally {
      lock.unlock();
    }
  }

  /** How many actions were dropped for want of room or time. */
  long shed() {
    return shed.get();
  }

  private void work() {
    long deadline = Long.MAX_VALUE;
    while (!closed) {
      Task task;
      try {
        task = tasks.poll(deadline - now(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        return;
      }
      lock.lock();
      try {
        long now = now();
        if (task != null && now - task.arrival > MAX_WAIT_MILLIS) {
          shed.incrementAndGet();
        } else if (task != null) {
          task.action.accept(now);
        }
        deadline = advance.applyAsLong(now);
      } catch (RuntimeException e) {
        // One odd MAD must not take the subnet's SA or its master with it.
        onBug.accept(e);
        deadline = now() + 100;
      } finally {
        lock.unlock();
      }
    }
  }

  /** Returns when the thread has ended, so that nothing more is sent. */
  @Override
  public void close() {
    closed = true;
    tasks.clear();
    offer(_ -> {});
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
