package io.verbena.cm;

import static io.verbena.verbs.Attribute.ACCESS_FLAGS;
import static io.verbena.verbs.Attribute.ADDRESS_VECTOR;
import static io.verbena.verbs.Attribute.DEST_QPN;
import static io.verbena.verbs.Attribute.LOG_TX_PSN_WINDOW;
import static io.verbena.verbs.Attribute.MAX_DEST_RD_ATOMIC;
import static io.verbena.verbs.Attribute.MAX_RD_ATOMIC;
import static io.verbena.verbs.Attribute.MIN_RNR_TIMER;
import static io.verbena.verbs.Attribute.PATH_MTU;
import static io.verbena.verbs.Attribute.PKEY_INDEX;
import static io.verbena.verbs.Attribute.PORT;
import static io.verbena.verbs.Attribute.RETRY_COUNT;
import static io.verbena.verbs.Attribute.RNR_RETRY;
import static io.verbena.verbs.Attribute.RQ_PSN;
import static io.verbena.verbs.Attribute.SQ_PSN;
import static io.verbena.verbs.Attribute.TIMEOUT;

import io.verbena.memory.AccessMask;
import io.verbena.qp.QpStateMachine;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.QueuePairState;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

/** Turns what two ends agreed into the attributes of a queue pair. */
final class CmQpAttributes {
  /** The code of an RNR timer of 0.64 ms. */
  private static final int RNR_TIMER = 12;

  private CmQpAttributes() {}

  /** Takes a queue pair to INIT. One that is there already keeps its access flags. */
  static void toInit(CmQueuePair qp) {
    if (qp.state() == QueuePairState.RESET) {
      Set<Access> all = Set.copyOf(AccessMask.names(AccessMask.REMOTE));
      qp.move(QueuePairState.INIT, List.of(PKEY_INDEX.is(0), PORT.is(1), ACCESS_FLAGS.is(all)));
    } else if (qp.state() != QueuePairState.INIT) {
      throw VerbsErrors.invalid(
          "%s is in %s, and only one in RESET or INIT can be connected. Move it to RESET first."
              .formatted(qp, qp.state()));
    }
  }

  static void toRts(
      CmQueuePair qp,
      CmPathParameters pathParams,
      CmEndParameters ours,
      CmEndParameters theirs,
      OptionalInt logWindow) {
    move(
        qp,
        QueuePairState.RTR,
        List.of(
            ADDRESS_VECTOR.is(pathParams.path()),
            PKEY_INDEX.is(pathParams.pkeyIndex()),
            PATH_MTU.is(pathParams.mtu()),
            DEST_QPN.is(theirs.user().queuePairNumber()),
            RQ_PSN.is(ours.startingPsn()),
            MAX_DEST_RD_ATOMIC.is(ours.user().responderResources()),
            MIN_RNR_TIMER.is(RNR_TIMER)));
    List<Attribute.Value<?>> sending =
        new ArrayList<>(
            List.of(
                SQ_PSN.is(theirs.startingPsn()),
                TIMEOUT.is(pathParams.ackTimeout()),
                RETRY_COUNT.is(pathParams.retryCount()),
                RNR_RETRY.is(theirs.user().rnrRetry()),
                MAX_RD_ATOMIC.is(
                    Math.min(ours.user().initiatorDepth(), theirs.user().responderResources()))));
    logWindow.ifPresent(log -> sending.add(LOG_TX_PSN_WINDOW.is(log)));
    move(qp, QueuePairState.RTS, sending);
  }

  /** Each end of XRC has only half of RC's attributes. */
  private static void move(CmQueuePair qp, QueuePairState to, List<Attribute.Value<?>> values) {
    qp.move(
        to,
        values.stream()
            .filter(value -> !QpStateMachine.isForOtherXrcEnd(qp.type(), value.attribute()))
            .toList());
  }
}
