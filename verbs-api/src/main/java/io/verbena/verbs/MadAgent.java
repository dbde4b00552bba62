package io.verbena.verbs;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Optional;

/** Sends and serves the management datagrams of one class. Its calls block. */
public interface MadAgent extends AutoCloseable {
  /** A peer's request. */
  interface Request {
    MadMessage message();

    /** The way back to the peer. */
    AddressVector source();

    long transactionId();

    /**
     * Sends the response, and if it goes by RMPP waits until the peer has all of it.
     *
     * @throws SocketTimeoutException if the peer stops acknowledging
     */
    void respond(MadMessage response) throws IOException;
  }

  /**
   * Sends a request and waits for its response. The peer may see the request more than once.
   *
   * @param timeout how long to wait for each try, and for each step of an RMPP transfer
   * @throws SocketTimeoutException if there is no response after {@code retries} more tries
   */
  MadMessage request(AddressVector to, MadMessage request, Duration timeout, int retries)
      throws IOException;

  /** Sends a message that has no response. If it goes by RMPP, waits until the peer has it. */
  void send(AddressVector to, MadMessage message) throws IOException;

  /** Waits up to {@code timeout} for a request with one of the agent's methods. */
  Optional<Request> nextRequest(Duration timeout) throws IOException;

  /** Ends the agent's transactions, and frees its methods. */
  @Override
  void close();
}
