package io.verbena.sm.port;

/** Where logic that does no I/O puts its MADs. One that cannot be sent is as good as lost. */
public interface MadSender {
  /** As {@link MadPort#send}. */
  void send(byte[] message, MadPeer to, int timeoutMillis);
}
