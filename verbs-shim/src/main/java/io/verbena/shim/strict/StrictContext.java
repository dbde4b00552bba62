package io.verbena.shim.strict;

import static java.util.Objects.requireNonNull;

import io.verbena.qp.QpContext;
import io.verbena.queue.CompletionSink;
import io.verbena.shim.ring.ControlPage;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;

/** What one open device of a strict program has made. The commands tell it of each object. */
public final class StrictContext {
  final ControlPage control;
  private final StrictProgram program;
  private final Set<Integer> keys = new LinkedHashSet<>();
  private final Set<StrictQueuePair> queuePairs = new LinkedHashSet<>();
  private final Set<CompletionSink> completionQueues = new LinkedHashSet<>();

  StrictContext(StrictProgram program, ControlPage control) {
    this.program = program;
    this.control = control;
  }

  /** A verb has succeeded. */
  public void onVerb(String verb) {
    synchronized (program) {
      program.leaks.onVerb(verb);
    }
  }

  /** The region's keys are from now on those of {@link KeyWatcher}. */
  public void addRegion(int key) {
    keys.add(key);
    program.addRegion(key);
  }

  public void removeRegion(int key) {
    if (keys.remove(key)) {
      program.removeRegion(key);
    }
  }

  public StrictCompletionQueue addCompletionQueue(
      CompletionSink queue, int handle, IntSupplier unpolled, boolean ignoresOverrun) {

    StrictCompletionQueue made =
        new StrictCompletionQueue(program, queue, handle, unpolled, ignoresOverrun);
    completionQueues.add(queue);
    program.addCompletionQueue(queue, made);
    return made;
  }

  public void removeCompletionQueue(CompletionSink queue) {
    if (completionQueues.remove(queue)) {
      program.removeCompletionQueue(queue);
    }
  }

  public StrictQueuePair addQueuePair(QpContext context) {
    StrictQueuePair made = new StrictQueuePair(program, context);
    queuePairs.add(made);
    program.addQueuePair(made);
    return made;
  }

  public void removeQueuePair(StrictQueuePair queuePair) {
    if (queuePairs.remove(queuePair)) {
      program.removeQueuePair(queuePair);
    }
  }

  void nameLeaks() {
    queuePairs.forEach(left -> program.leaks.name(LeakList.Kind.QUEUE_PAIR, left));
    completionQueues.forEach(
        left ->
            program.leaks.name(
                LeakList.Kind.COMPLETION_QUEUE, requireNonNull(program.completionQueueOf(left))));
    keys.forEach(left -> program.leaks.name(LeakList.Kind.REGION, program.regionOf(left)));
  }

  /** The file has closed, and the daemon is about to destroy what is left. */
  public void close() {
    synchronized (program) {
      nameLeaks();
      List.copyOf(queuePairs).forEach(this::removeQueuePair);
      List.copyOf(completionQueues).forEach(this::removeCompletionQueue);
      List.copyOf(keys).forEach(this::removeRegion);
      program.onClosed(this);
    }
  }
}
