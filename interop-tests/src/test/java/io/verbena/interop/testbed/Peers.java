package io.verbena.interop.testbed;

/** The two ends of one test. */
public record Peers(Verbena verbena, Rxe rxe) implements AutoCloseable {
  // The requester starts just below the wrap, so that any long transfer crosses it.
  private static final int REQUESTER_PSN = 0xFFFF00;
  private static final int RESPONDER_PSN = 0x123456;

  /** Connects a new pair of queue pairs, without the connection manager. */
  public QpPair connect(Direction direction, Tuning tuning) {
    boolean ours = direction == Direction.VERBENA_TO_RXE;
    Qp requester = (ours ? verbena : rxe).createQueuePair();
    Qp responder = (ours ? rxe : verbena).createQueuePair();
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
