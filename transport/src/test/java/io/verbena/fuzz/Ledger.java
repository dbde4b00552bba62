package io.verbena.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.WorkCompletion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The work requests that were posted, each of which completes once. */
final class Ledger {
  private final Map<Long, Long> lengths = new HashMap<>();
  private final Set<Long> owed = new HashSet<>();
  private final WorkCompletion completion = WorkCompletion.create();
  private long lastId;
  private long lastSend;

  /** IDs rise, and are even for the send queue. */
  long nextId(boolean send) {
    lastId += 2;
    return send ? lastId : lastId + 1;
  }

  /** An unsignalled request, or one on a shared queue, need not complete. */
  void posted(long id, long length, boolean mustComplete) {
    lengths.put(id, length);
    if (mustComplete) {
      owed.add(id);
    }
  }

  /** A reset discards work without completing it. */
  void forgive() {
    owed.clear();
  }

  void drain(CompletionQueue cq) {
    while (cq.poll(completion)) {
      long id = completion.id();
      Long length = lengths.remove(id);
      Scene.check(length != null, "A request completed twice, or was never posted.");
      owed.remove(id);
      if (id % 2 == 0) {
        Scene.check(id > lastSend, "The send queue completed out of order.");
        lastSend = id;
      } else if (completion.status() == CompletionStatus.SUCCESS
          && completion.kind() == WorkCompletion.Kind.RECEIVE) {
        Scene.check(completion.length() <= length, "A message is longer than its receive.");
      }
    }
  }

  void checkSettled() {
    assertThat(owed).as("requests that never completed").isEmpty();
  }
}
