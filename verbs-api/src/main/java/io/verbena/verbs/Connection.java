package io.verbena.verbs;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A reliable connection, for memory of the device's {@linkplain Device#defaultDomain() default
 * domain}. Any number of threads may use it at once.
 *
 * <p>No data is buffered on the way. An operation that fails throws {@link TransferException} and
 * ends the connection. So does an interrupt, with {@link InterruptedIOException}, because posted
 * work cannot be taken back.
 *
 * <p>Each operation also has a form that returns a future at once. Those start in the order of
 * their calls, however many there are, and their futures complete on a thread of the connection, in
 * that order: receives among themselves, and the others among themselves. The memory belongs to the
 * operation until then. Only a receive can be cancelled. An action that depends on a future runs on
 * that thread, so it must not wait for another operation of the connection.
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

  /**
   * Waits for one message, as {@link #receiveAsync} does, for at most {@code timeout}. A message
   * that has arrived is returned even if that is zero.
   *
   * @throws SocketTimeoutException if none came. The connection stays open.
   */
  long receive(Slice into, Duration timeout) throws IOException;

  /**
   * Starts a receive that can be cancelled, or timed out by {@code orTimeout}, with no harm to the
   * connection or to {@code into}. For that the message is copied once, from a buffer of the
   * connection that is as long as {@code into}, and 64 KiB at least. A cancelled receive leaves
   * that buffer posted: the next message has to fit it, and goes to the next receive.
   */
  CompletableFuture<Long> receiveAsync(Slice into);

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

  CompletableFuture<Void> sendAsync(Slice message);

  CompletableFuture<Void> readAsync(RemoteMemory from, Slice to);

  CompletableFuture<Void> writeAsync(Slice from, RemoteMemory to);

  CompletableFuture<Long> fetchAndAddAsync(RemoteMemory word, long add);

  CompletableFuture<Long> swapAsync(RemoteMemory word, long replacement);

  CompletableFuture<Long> compareAndSwapAsync(RemoteMemory word, long expected, long replacement);
}
