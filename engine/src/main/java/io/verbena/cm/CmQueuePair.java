package io.verbena.cm;

import io.verbena.verbs.Attribute;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import java.util.List;
import java.util.Optional;

/** A queue pair, as the connection manager drives it. It may belong to another engine. */
public interface CmQueuePair {
  int number();

  QueuePairType type();

  QueuePairState state();

  <T> Optional<T> query(Attribute<T> attribute);

  boolean hasSharedReceives();

  void move(QueuePairState to, List<Attribute.Value<?>> attributes);

  /** Takes the queue pair to ERROR, unless it is there or in RESET. */
  void fail(String why);
}
