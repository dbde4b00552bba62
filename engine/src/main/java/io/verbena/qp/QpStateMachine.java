package io.verbena.qp;

import static io.verbena.verbs.Attribute.ACCESS_FLAGS;
import static io.verbena.verbs.Attribute.ADDRESS_VECTOR;
import static io.verbena.verbs.Attribute.ATOMIC_SMALL_WRITES;
import static io.verbena.verbs.Attribute.CURRENT_STATE;
import static io.verbena.verbs.Attribute.DEST_QPN;
import static io.verbena.verbs.Attribute.LOG_TX_PSN_WINDOW;
import static io.verbena.verbs.Attribute.MAX_DEST_RD_ATOMIC;
import static io.verbena.verbs.Attribute.MAX_RD_ATOMIC;
import static io.verbena.verbs.Attribute.MIN_RNR_TIMER;
import static io.verbena.verbs.Attribute.NOTIFY_DRAINED;
import static io.verbena.verbs.Attribute.PATH_MTU;
import static io.verbena.verbs.Attribute.PKEY_INDEX;
import static io.verbena.verbs.Attribute.PORT;
import static io.verbena.verbs.Attribute.QKEY;
import static io.verbena.verbs.Attribute.RETRY_COUNT;
import static io.verbena.verbs.Attribute.RNR_RETRY;
import static io.verbena.verbs.Attribute.RQ_PSN;
import static io.verbena.verbs.Attribute.RXE_FLUSH_ICRC;
import static io.verbena.verbs.Attribute.SQ_PSN;
import static io.verbena.verbs.Attribute.TIMEOUT;
import static io.verbena.verbs.QueuePairState.ERROR;
import static io.verbena.verbs.QueuePairState.INIT;
import static io.verbena.verbs.QueuePairState.RESET;
import static io.verbena.verbs.QueuePairState.RTR;
import static io.verbena.verbs.QueuePairState.RTS;
import static io.verbena.verbs.QueuePairState.SQD;
import static io.verbena.verbs.QueuePairState.SQE;

import io.verbena.link.LocalPort;
import io.verbena.packet.header.Psn;
import io.verbena.packet.mad.SmpFields;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The queue pair state machine: which moves exist, what each takes, and which values are legal. */
public final class QpStateMachine {
  private record Move(
      QueuePairState from,
      QueuePairState to,
      List<Attribute<?>> required,
      List<Attribute<?>> optional) {}

  private record Range(Attribute<Integer> attribute, long least, long most) {}

  private static final List<Attribute<?>> BACK_TO_RTS =
      List.of(
          CURRENT_STATE, ACCESS_FLAGS, ATOMIC_SMALL_WRITES, QKEY, MIN_RNR_TIMER, RXE_FLUSH_ICRC);

  /** For every type at once: a type leaves out the attributes that mean nothing to it. */
  private static final List<Move> MOVES =
      List.of(
          new Move(
              RESET,
              INIT,
              List.of(PKEY_INDEX, PORT, ACCESS_FLAGS, QKEY),
              List.of(ATOMIC_SMALL_WRITES)),
          new Move(
              INIT,
              INIT,
              List.of(),
              List.of(PKEY_INDEX, PORT, ACCESS_FLAGS, ATOMIC_SMALL_WRITES, QKEY)),
          new Move(
              INIT,
              RTR,
              List.of(
                  ADDRESS_VECTOR, PATH_MTU, DEST_QPN, RQ_PSN, MAX_DEST_RD_ATOMIC, MIN_RNR_TIMER),
              List.of(PKEY_INDEX, ACCESS_FLAGS, ATOMIC_SMALL_WRITES, QKEY)),
          new Move(
              RTR,
              RTS,
              List.of(SQ_PSN, TIMEOUT, RETRY_COUNT, RNR_RETRY, MAX_RD_ATOMIC),
              Stream.concat(BACK_TO_RTS.stream(), Stream.of(LOG_TX_PSN_WINDOW)).toList()),
          new Move(RTS, RTS, List.of(), BACK_TO_RTS),
          new Move(RTS, SQD, List.of(), List.of(NOTIFY_DRAINED)),
          new Move(SQD, RTS, List.of(), BACK_TO_RTS),
          new Move(SQE, RTS, List.of(), BACK_TO_RTS),
          new Move(
              SQD,
              SQD,
              List.of(),
              List.of(
                  PKEY_INDEX,
                  PORT,
                  ACCESS_FLAGS,
                  ATOMIC_SMALL_WRITES,
                  QKEY,
                  ADDRESS_VECTOR,
                  TIMEOUT,
                  RETRY_COUNT,
                  RNR_RETRY,
                  MAX_RD_ATOMIC,
                  MAX_DEST_RD_ATOMIC,
                  MIN_RNR_TIMER,
                  LOG_TX_PSN_WINDOW)));

  private static final List<Attribute<?>> CONNECTED =
      List.of(ACCESS_FLAGS, ATOMIC_SMALL_WRITES, ADDRESS_VECTOR, PATH_MTU, DEST_QPN, RQ_PSN);
  private static final List<Attribute<?>> RELIABLE_SENDER =
      List.of(RETRY_COUNT, RNR_RETRY, MAX_RD_ATOMIC, LOG_TX_PSN_WINDOW, RXE_FLUSH_ICRC);
  private static final List<Attribute<?>> RELIABLE_RECEIVER =
      List.of(MAX_DEST_RD_ATOMIC, MIN_RNR_TIMER);

  private static final List<Range> RANGES =
      List.of(
          new Range(PORT, 1, 1),
          new Range(DEST_QPN, 0, 0xFFFFFF),
          new Range(RQ_PSN, 0, Psn.MASK),
          new Range(SQ_PSN, 0, Psn.MASK),
          new Range(MAX_DEST_RD_ATOMIC, 0, DeviceLimits.of(Limit.READS_AND_ATOMICS)),
          new Range(MAX_RD_ATOMIC, 0, DeviceLimits.of(Limit.READS_AND_ATOMICS)),
          new Range(MIN_RNR_TIMER, 0, 31),
          new Range(TIMEOUT, 0, 31),
          new Range(RETRY_COUNT, 0, 7),
          new Range(RNR_RETRY, 0, 7),
          new Range(LOG_TX_PSN_WINDOW, 0, 23));

  /** Only a bound: the window follows the path, and the peer's buffer. */
  private static final int DEFAULT_LOG_WINDOW = 13;

  private QpStateMachine() {}

  /** Returns the attributes after a move, or refuses it with the reason. */
  static QpAttributeValues apply(
      LocalPort port,
      QueuePairType type,
      QueuePairState from,
      QueuePairState to,
      QpAttributeValues before,
      List<Attribute.Value<?>> changes) {
    QpAttributeValues after = check(type, from, to, before, changes);
    after
        .find(PKEY_INDEX)
        .ifPresent(
            v -> VerbsErrors.checkRange(PKEY_INDEX.toString(), v, 0, port.pkeys().size() - 1));
    if (after.find(ADDRESS_VECTOR).isPresent()) {
      checkPath(port, after);
    }
    if (to == RTS && means(type, LOG_TX_PSN_WINDOW) && after.find(LOG_TX_PSN_WINDOW).isEmpty()) {
      return after.with(List.of(LOG_TX_PSN_WINDOW.is(DEFAULT_LOG_WINDOW)));
    }
    return after;
  }

  /** The part of {@link #apply} that holds for any port, a card's too. */
  public static QpAttributeValues check(
      QueuePairType type,
      QueuePairState from,
      QueuePairState to,
      QpAttributeValues before,
      List<Attribute.Value<?>> changes) {
    Move move = find(from, to);
    checkNames(
        new Move(from, to, meaningful(type, move.required), meaningful(type, move.optional)),
        changes);
    if (to == RESET) {
      return QpAttributeValues.NONE;
    }
    QpAttributeValues after = before.without(NOTIFY_DRAINED).with(changes);
    QueuePairState claimed = after.find(CURRENT_STATE).orElse(from);
    if (claimed != from) {
      throw VerbsErrors.invalid(
          CURRENT_STATE + " is " + claimed + ", and the queue pair is not. Query it first.");
    }
    after = after.without(CURRENT_STATE);
    for (Range range : RANGES) {
      after
          .find(range.attribute)
          .ifPresent(
              v -> VerbsErrors.checkRange(range.attribute.toString(), v, range.least, range.most));
    }
    return after;
  }

  private static List<Attribute<?>> meaningful(QueuePairType type, List<Attribute<?>> attributes) {
    return attributes.stream().filter(attribute -> means(type, attribute)).toList();
  }

  /**
   * Whether a queue pair is one end of XRC, and the attribute is one of RC's that only the other
   * end has.
   */
  public static boolean isForOtherXrcEnd(QueuePairType type, Attribute<?> attribute) {
    return (type == QueuePairType.XRC_SEND && RELIABLE_RECEIVER.contains(attribute))
        || (type == QueuePairType.XRC_RECEIVE && RELIABLE_SENDER.contains(attribute));
  }

  private static boolean means(QueuePairType type, Attribute<?> attribute) {
    if (RELIABLE_SENDER.contains(attribute)) {
      return type == QueuePairType.RC || type == QueuePairType.XRC_SEND;
    }
    if (RELIABLE_RECEIVER.contains(attribute)) {
      return type == QueuePairType.RC || type == QueuePairType.XRC_RECEIVE;
    }
    if (attribute.equals(TIMEOUT)) {
      return type != QueuePairType.UC && type != QueuePairType.UD;
    }
    return type == QueuePairType.UD ? !CONNECTED.contains(attribute) : !attribute.equals(QKEY);
  }

  private static Move find(QueuePairState from, QueuePairState to) {
    if (to == RESET || (to == ERROR && from != RESET)) {
      return new Move(from, to, List.of(), List.of());
    }
    return MOVES.stream()
        .filter(move -> move.from == from && move.to == to)
        .findFirst()
        .orElseThrow(
            () ->
                VerbsErrors.invalid(
                    "there is no such move. The way up is RESET, INIT, RTR, RTS; SQD is beside RTS."));
  }

  private static void checkNames(Move move, List<Attribute.Value<?>> changes) {
    List<Attribute<?>> missing = new ArrayList<>(move.required);
    Set<Attribute<?>> seen = new HashSet<>();
    for (Attribute.Value<?> change : changes) {
      Attribute<?> attribute = change.attribute();
      if (!seen.add(attribute)) {
        throw VerbsErrors.invalid(attribute + " is given twice. Give it once.");
      }
      if (!missing.remove(attribute) && !move.optional.contains(attribute)) {
        throw VerbsErrors.invalid(
            "%s (%s) cannot be set by this move. Leave it out: the move needs %s and allows %s."
                .formatted(attribute, change.value(), move.required, move.optional));
      }
    }
    if (!missing.isEmpty()) {
      throw VerbsErrors.invalid("it needs " + missing + ". Add them to the call.");
    }
  }

  private static void checkPath(LocalPort port, QpAttributeValues attributes) {
    AddressVector path = attributes.get(ADDRESS_VECTOR);
    if (path.destination().isMulticast() || path.lid() >= SmpFields.FIRST_MULTICAST_LID) {
      throw VerbsErrors.invalid(
          ADDRESS_VECTOR + " names the group " + path + ". Only UD can send to a group.");
    }
    var _ = port.route(path);
    port.checkPathMtu(attributes.get(PATH_MTU));
  }
}
