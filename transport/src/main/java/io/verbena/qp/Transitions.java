package io.verbena.qp;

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
import static io.verbena.verbs.QueuePairState.ERROR;
import static io.verbena.verbs.QueuePairState.INIT;
import static io.verbena.verbs.QueuePairState.RESET;
import static io.verbena.verbs.QueuePairState.RTR;
import static io.verbena.verbs.QueuePairState.RTS;

import io.verbena.engine.Limits;
import io.verbena.engine.Refusal;
import io.verbena.link.LocalAddress;
import io.verbena.link.LocalPort;
import io.verbena.packet.header.Psn;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The queue pair state machine: which moves exist, what each takes, and which values are legal. */
final class Transitions {
  private record Move(
      QueuePairState from,
      QueuePairState to,
      List<Attribute<?>> required,
      List<Attribute<?>> optional) {}

  private record Range(Attribute<Integer> attribute, long least, long most) {}

  private static final List<Move> MOVES =
      List.of(
          new Move(RESET, INIT, List.of(PKEY_INDEX, PORT, ACCESS_FLAGS), List.of()),
          new Move(INIT, INIT, List.of(), List.of(PKEY_INDEX, PORT, ACCESS_FLAGS)),
          new Move(
              INIT,
              RTR,
              List.of(
                  ADDRESS_VECTOR, PATH_MTU, DEST_QPN, RQ_PSN, MAX_DEST_RD_ATOMIC, MIN_RNR_TIMER),
              List.of(PKEY_INDEX, ACCESS_FLAGS)),
          new Move(
              RTR,
              RTS,
              List.of(SQ_PSN, TIMEOUT, RETRY_COUNT, RNR_RETRY, MAX_RD_ATOMIC),
              List.of(ACCESS_FLAGS, MIN_RNR_TIMER, LOG_TX_PSN_WINDOW)),
          new Move(RTS, RTS, List.of(), List.of(ACCESS_FLAGS, MIN_RNR_TIMER)));

  private static final List<Range> RANGES =
      List.of(
          new Range(PKEY_INDEX, 0, 0),
          new Range(PORT, 1, 1),
          new Range(DEST_QPN, 0, 0xFFFFFF),
          new Range(RQ_PSN, 0, Psn.MASK),
          new Range(SQ_PSN, 0, Psn.MASK),
          new Range(MAX_DEST_RD_ATOMIC, 0, Limits.of(Limit.READS_AND_ATOMICS)),
          new Range(MAX_RD_ATOMIC, 0, Limits.of(Limit.READS_AND_ATOMICS)),
          new Range(MIN_RNR_TIMER, 0, 31),
          new Range(TIMEOUT, 0, 31),
          new Range(RETRY_COUNT, 0, 7),
          new Range(RNR_RETRY, 0, 7),
          new Range(LOG_TX_PSN_WINDOW, 0, 23));

  /** A default window above this gains nothing on a LAN, and makes each loss cost more. */
  private static final int MAX_DEFAULT_LOG_WINDOW = 10;

  private Transitions() {}

  /** Returns the attributes after a move, or refuses it with the reason. */
  static Attributes apply(
      LocalPort port,
      QueuePairState from,
      QueuePairState to,
      Attributes before,
      List<Attribute.Value<?>> changes) {
    checkNames(find(from, to), changes);
    if (to == RESET) {
      return Attributes.NONE;
    }
    Attributes after = before.with(changes);
    for (Range range : RANGES) {
      after
          .find(range.attribute)
          .ifPresent(
              v -> Refusal.checkRange(range.attribute.toString(), v, range.least, range.most));
    }
    if (to == RTR) {
      checkPath(port, after);
    }
    if (to == RTS && after.find(LOG_TX_PSN_WINDOW).isEmpty()) {
      int log =
          31 - Integer.numberOfLeadingZeros(port.packetsPerBuffer(after.get(PATH_MTU).bytes()));
      return after.with(List.of(LOG_TX_PSN_WINDOW.is(Math.min(log, MAX_DEFAULT_LOG_WINDOW))));
    }
    return after;
  }

  private static Move find(QueuePairState from, QueuePairState to) {
    if (to == RESET || (to == ERROR && from != RESET)) {
      return new Move(from, to, List.of(), List.of());
    }
    return MOVES.stream()
        .filter(move -> move.from == from && move.to == to)
        .findFirst()
        .orElseThrow(
            () -> Refusal.invalid("there is no such move. The way up is RESET, INIT, RTR, RTS."));
  }

  private static void checkNames(Move move, List<Attribute.Value<?>> changes) {
    List<Attribute<?>> missing = new ArrayList<>(move.required);
    Set<Attribute<?>> seen = new HashSet<>();
    for (Attribute.Value<?> change : changes) {
      Attribute<?> attribute = change.attribute();
      if (!seen.add(attribute)) {
        throw Refusal.invalid(attribute + " is given twice. Give it once.");
      }
      if (!missing.remove(attribute) && !move.optional.contains(attribute)) {
        throw Refusal.invalid(
            "%s (%s) cannot be set by this move. Leave it out: the move needs %s and allows %s."
                .formatted(attribute, change.value(), move.required, move.optional));
      }
    }
    if (!missing.isEmpty()) {
      throw Refusal.invalid("it needs " + missing + ". Add them to the call.");
    }
  }

  private static void checkPath(LocalPort port, Attributes attributes) {
    GidEntry source = port.gids().get(port.route(attributes.get(ADDRESS_VECTOR)).gidIndex());
    Mtu mtu = attributes.get(PATH_MTU);
    if (mtu.bytes() > source.activeMtu().bytes()) {
      throw Refusal.invalid(
          ("%1$s %2$s is above the port's active MTU %3$s (%4$s has MTU %5$d). Use %1$s %3$s, or"
                  + " raise %4$s's MTU to at least %6$d.")
              .formatted(
                  PATH_MTU,
                  mtu,
                  source.activeMtu(),
                  source.interfaceName(),
                  source.interfaceMtu(),
                  mtu.bytes() + LocalAddress.HEADROOM));
    }
  }
}
