package io.verbena.shim;

import io.verbena.shim.uverbs.UverbsContext;
import java.util.ArrayList;
import java.util.List;

/** The open device files, as the data path sees them: doorbells in, and news of completions out. */
final class ContextPoller {
  private final List<UverbsContext> all = new ArrayList<>();
  private final CoreContentionDetector crowding = new CoreContentionDetector();
  private boolean asleep;
  private boolean crowded;
  private boolean completed;

  void add(UverbsContext context) {
    all.add(context);
    context.control().setCrowded(crowded);
  }

  void remove(UverbsContext context) {
    all.remove(context);
  }

  /** Returns whether any doorbell had rung. */
  boolean serve(long now) {
    setAsleep(false);
    boolean changed = crowding.isCrowded(now) != crowded;
    crowded ^= changed;
    boolean rung = false;
    completed = false;
    for (int index = 0; index < all.size(); index++) {
      UverbsContext context = all.get(index);
      if (changed) {
        context.control().setCrowded(crowded);
      }
      rung |= context.answerDoorbells();
      completed |= context.control().announceProgress();
    }
    return rung;
  }

  boolean needCore(boolean idle) {
    return crowded && (idle || completed);
  }

  void setAsleep(boolean now) {
    for (int index = 0; index < all.size() && (now || asleep); index++) {
      all.get(index).control().announceProgress();
      all.get(index).control().setAsleep(now);
    }
    asleep = now;
  }

  boolean haveRung() {
    for (int index = 0; index < all.size(); index++) {
      if (all.get(index).control().hasRung()) {
        return true;
      }
    }
    return false;
  }
}
