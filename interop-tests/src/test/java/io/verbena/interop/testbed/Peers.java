package io.verbena.interop.testbed;

import io.verbena.verbs.QueuePairType;

/** The two ends of one test. */
public record Peers(VerbenaPeerProcess verbena, RxeGuest rxe) implements AutoCloseable {
  // The requester starts just below the wrap, so that any long transfer crosses it.
  private static final int REQUESTER_PSN = 0xFFFF00;
  private static final int RESPONDER_PSN = 0x123456;

  public Peer requester(Direction direction) {
    return direction == Direction.VERBENA_TO_RXE ? verbena : rxe;
  }

  public Peer responder(Direction direction) {
    return direction == Direction.VERBENA_TO_RXE ? rxe : verbena;
  }

  /** Connects a new pair of RC queue pairs, without the connection manager. */
  public QpPair connect(Direction direction, ConnectionAttributes tuning) {
    return connect(QueuePairType.RC, direction, tuning);
  }

  public QpPair connect(QueuePairType type, Direction direction, ConnectionAttributes tuning) {
    return connect(
        requester(direction).createQueuePair(type),
        responder(direction).createQueuePair(type),
        tuning);
  }

  public QpPair connect(Qp requester, Qp responder, ConnectionAttributes tuning) {
    requester.connect(responder, REQUESTER_PSN, RESPONDER_PSN, tuning);
    responder.connect(requester, RESPONDER_PSN, REQUESTER_PSN, tuning);
    return new QpPair(requester, responder);
  }

  @Override
  public void close() {
    try (rxe) {
      verbena.close();
    }
  }
}
