package io.verbena.verbs;

import java.net.ConnectException;

/** The peer's connection manager, or its program, refused a connection. */
public final class RejectedException extends ConnectException {
  private final int reason;
  private final byte[] privateData;

  public RejectedException(String message, int reason, byte[] privateData) {
    super(message);
    this.reason = reason;
    this.privateData = privateData.clone();
  }

  /**
   * The REJ's reason code: 8 if nothing listens on the port, 28 if the program said no. For a
   * look-up it is the SIDR status, and those are 1 and 2.
   */
  public int reason() {
    return reason;
  }

  /** The 148 bytes, or 136 for a look-up, that came with the refusal. */
  public byte[] privateData() {
    return privateData.clone();
  }
}
