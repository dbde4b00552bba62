package io.verbena.connection;

import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The operations in flight on one work queue. A slot's index is its work request's ID. */
final class OperationSlots {
  /** One operation: what to post, and how it ended. */
  static final class Slot implements BooleanSupplier {
    final int index;
    final SendRequest send = new SendRequest();
    final ReceiveRequest receive = new ReceiveRequest();
    final WaitQueue waiters = new WaitQueue();

    CompletionStatus status = CompletionStatus.SUCCESS;
    String explanation = "";
    long length;
    private volatile boolean done;

    Slot(int index) {
      this.index = index;
      send.id(index);
      receive.id(index);
    }

    /** Whether the operation has ended. */
    @Override
    public boolean getAsBoolean() {
      return done;
    }
  }

  private final int capacity;
  private final List<Slot> all = new ArrayList<>();
  private final ArrayDeque<Slot> free = new ArrayDeque<>(1);
  private final WaitQueue freed = new WaitQueue();
  private volatile int used;

  OperationSlots(int capacity) {
    this.capacity = capacity;
  }

  /** Takes a slot, waiting while all are in use. */
  Slot take(ThreadScheduler scheduler) throws InterruptedException {
    Slot slot = tryTake();
    while (slot == null) {
      awaitFree(scheduler);
      slot = tryTake();
    }
    return slot;
  }

  void awaitFree(ThreadScheduler scheduler) throws InterruptedException {
    scheduler.await(freed, () -> used < capacity, ThreadScheduler.FOR_EVER);
  }

  synchronized @Nullable Slot tryTake() {
    if (free.isEmpty() && all.size() < capacity) {
      all.add(new Slot(all.size()));
      free.add(all.getLast());
    }
    Slot slot = free.poll();
    used = all.size() - free.size();
    if (slot != null) {
      slot.done = false;
    }
    return slot;
  }

  void release(Slot slot) {
    synchronized (this) {
      free.push(slot);
      used = all.size() - free.size();
    }
    freed.wakeAll();
  }

  void complete(WorkCompletion completion) {
    Slot slot;
    synchronized (this) {
      slot = all.get((int) completion.id());
    }
    slot.status = completion.status();
    slot.explanation = completion.explanation();
    slot.length = completion.length();
    slot.done = true;
    slot.waiters.wakeAll();
  }

  boolean isIdle() {
    return used == 0;
  }
}
