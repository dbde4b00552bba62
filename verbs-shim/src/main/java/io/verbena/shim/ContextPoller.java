package io.verbena.shim;

import io.verbena.loop.PollSource;
import io.verbena.shim.program.ProcessCopyBatch;
import io.verbena.shim.ring.ControlPage;
import io.verbena.shim.uverbs.UverbsContext;
import io.verbena.timer.Timers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One event loop's open device files, as the data path sees them: doorbells in, and news of
 * completions out. Only those that have lately had work are watched. The doorbell of any other
 * comes with a message.
 */
final class ContextPoller implements PollSource {
  private static final long WATCH_NANOS = 10_000_000;

  private static final class Entry {
    final UverbsContext context;
    boolean watched;
    boolean worked;
    long workedAt;

    Entry(UverbsContext context) {
      this.context = context;
    }
  }

  final ProcessCopyBatch transfers = new ProcessCopyBatch();
  private final Timers timers;
  private final Map<UverbsContext, Entry> all = new HashMap<>();
  private final List<Entry> watched = new ArrayList<>();
  private final CoreContentionDetector crowding = new CoreContentionDetector();
  private boolean asleep;
  private boolean crowded;
  private boolean completed;

  ContextPoller(Timers timers) {
    this.timers = timers;
  }

  void add(UverbsContext context) {
    all.put(context, new Entry(context));
    context.control().setCrowded(crowded);
    watch(context);
  }

  void remove(UverbsContext context) {
    watched.remove(all.remove(context));
  }

  /** The context has work, unless it has been closed. */
  void watch(UverbsContext context) {
    Entry entry = all.get(context);
    if (entry != null) {
      entry.worked = true;
      // A library that wakes the daemon clears the flag, and this loop may yet sleep on.
      if (!entry.watched || asleep) {
        context.control().setAsleep(asleep);
      }
      if (!entry.watched) {
        entry.watched = true;
        watched.add(entry);
      }
    }
  }

  @Override
  public boolean serve(boolean woken) {
    long now = timers.now();
    setAsleep(false);
    if (crowding.isCrowded(now) != crowded) {
      crowded = !crowded;
      all.keySet().forEach(context -> context.control().setCrowded(crowded));
    }
    boolean rung = false;
    completed = false;
    for (int index = watched.size() - 1; index >= 0; index--) {
      Entry entry = watched.get(index);
      boolean answered = entry.context.answerDoorbells();
      rung |= answered;
      completed |= entry.context.control().announceProgress();
      if (answered || entry.worked) {
        entry.worked = false;
        entry.workedAt = now;
      } else if (now - entry.workedAt > WATCH_NANOS) {
        unwatch(index);
      }
    }
    return rung;
  }

  private void unwatch(int index) {
    Entry entry = watched.get(index);
    entry.context.control().setAsleep(true);
    if (entry.context.hasRung()) {
      entry.context.control().setAsleep(false);
    } else {
      entry.watched = false;
      watched.set(index, watched.getLast());
      watched.removeLast();
    }
  }

  @Override
  public boolean needsCore(boolean idle) {
    return crowded && (idle || completed);
  }

  @Override
  public void prepareToSleep() {
    setAsleep(true);
  }

  private void setAsleep(boolean now) {
    for (int index = 0; index < watched.size() && (now || asleep); index++) {
      ControlPage control = watched.get(index).context.control();
      control.announceProgress();
      control.setAsleep(now);
    }
    asleep = now;
  }

  @Override
  public boolean hasWork() {
    for (int index = 0; index < watched.size(); index++) {
      UverbsContext context = watched.get(index).context;
      if (context.hasRung() || (asleep && context.control().hasProgress())) {
        return true;
      }
    }
    return false;
  }
}
