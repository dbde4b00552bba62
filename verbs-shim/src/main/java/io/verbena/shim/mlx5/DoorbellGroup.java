package io.verbena.shim.mlx5;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.verbena.timer.Timers;
import java.util.ArrayList;
import java.util.List;

/**
 * Queues that ring through the same registers. A card sees every store to those, and the daemon
 * only the last. So the queue that is named goes first, and then each other reads its doorbell
 * record, a few at a time.
 */
final class DoorbellGroup {
  private static final int AT_ONCE = 32;

  /** A record costs a system call. This keeps those calls to a small share of the loop's time. */
  private static final long PAUSE_EACH_NANOS = 4_000;

  private static final class Member {
    final Runnable doorbell;
    int place;

    Member(Runnable doorbell, int place) {
      this.doorbell = doorbell;
      this.place = place;
    }
  }

  private final IntObjectMap<Member> byNumber = new IntObjectHashMap<>();
  private final List<Member> members = new ArrayList<>();
  private final Timers timers;
  private final Timers.Timer pause;
  private int cursor;
  private int unvisited;
  private long pausedUntil;

  DoorbellGroup(Timers timers) {
    this.timers = timers;
    pause = timers.create(this::visitSome);
  }

  void add(int number, Runnable doorbell) {
    members.add(new Member(doorbell, members.size()));
    byNumber.put(number, members.getLast());
    restartVisits();
  }

  void remove(int number) {
    Member gone = byNumber.remove(number);
    if (gone != null) {
      members.getLast().place = gone.place;
      members.set(gone.place, members.getLast());
      members.removeLast();
      restartVisits();
    }
  }

  /** A change of the members moves the cursor's place among them. */
  private void restartVisits() {
    unvisited = unvisited == 0 ? 0 : members.size();
  }

  void ring(int number) {
    Member named = byNumber.get(number);
    if (named != null) {
      named.doorbell.run();
    }
    if (members.size() > (named == null ? 0 : 1)) {
      unvisited = members.size();
      if (timers.now() >= pausedUntil) {
        visitSome();
      } else if (!pause.isRunning()) {
        pause.startIn(pausedUntil - timers.now());
      }
    }
  }

  private void visitSome() {
    int count = Math.min(unvisited, AT_ONCE);
    unvisited -= count;
    for (int visit = 0; visit < count; visit++) {
      cursor = (cursor + 1) % members.size();
      members.get(cursor).doorbell.run();
    }
    pausedUntil = timers.now() + count * PAUSE_EACH_NANOS;
    if (unvisited > 0) {
      pause.startIn(count * PAUSE_EACH_NANOS);
    }
  }

  void close() {
    pause.release();
  }
}
