package io.verbena.verbs;

import java.io.IOException;
import java.io.InterruptedIOException;

/**
 * A reliable connection with blocking operations, for memory of the device's {@linkplain
 * Device#defaultDomain() default domain}. Any number of threads may use it at once.
 *
 * <p>No data is buffered on the way. An operation that fails throws {@link TransferException} and
 * ends the connection. So does an interrupt, with {@link InterruptedIOException}, because posted
 * work cannot be taken back.
 */
public interface Connection extends Endpoint {
  /** Sends one message. Returns when a {@link #receive} of the peer has taken it. */
  void send(Slice message) throws IOException;

  /**
   * Waits for one message, which must fit. While it waits the peer is probed every few seconds, so
   * that its death is an error and not a hang.
   *
   * @return the message's length, or -1 if the peer has disconnected
   */
  long receive(Slice into) throws IOException;

  /** Copies remote memory to local memory of the same length. */
  void read(RemoteMemory from, Slice to) throws IOException;

  /** Copies local memory to remote memory of the same length. The last bytes land last. */
  void write(Slice from, RemoteMemory to) throws IOException;

  /**
   * Adds to an aligned word, and returns its old value, unsigned. A word has 8 bytes; with a
   * Verbena peer it may also have 1, 2 or 4.
   */
  long fetchAndAdd(RemoteMemory word, long add) throws IOException;

  /** Replaces an aligned word, with a Verbena peer only, and returns its old value. */
  long swap(RemoteMemory word, long replacement) throws IOException;

  /** Replaces an aligned word if it equals {@code expected}, and returns its old value. */
  long compareAndSwap(RemoteMemory word, long expected, long replacement) throws IOException;
}
