package io.verbena.connection;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import java.util.function.Consumer;

/**
 * An operation of a connection's send queue, whose arguments have been checked.
 *
 * @param width the bytes of an atomic's word, or 0
 * @param masked whether it needs the peer's masked atomics
 * @param fill makes a request do the operation. An atomic's list is left to the caller.
 */
record SendOperation(int width, boolean masked, Consumer<SendRequest> fill) {
  static SendOperation send(Slice message) {
    return new SendOperation(0, false, request -> request.send().add(message));
  }

  static SendOperation read(RemoteMemory from, Slice to) {
    checkLengths(from, to);
    return new SendOperation(
        0, false, request -> request.read(from.address(), from.rkey()).add(to));
  }

  static SendOperation write(Slice from, RemoteMemory to) {
    checkLengths(to, from);
    return new SendOperation(0, false, request -> request.write(to.address(), to.rkey()).add(from));
  }

  static SendOperation fetchAndAdd(RemoteMemory word, long add) {
    int width = widthOf(word);
    return width == Long.BYTES
        ? new SendOperation(
            width, false, request -> request.fetchAndAdd(word.address(), word.rkey(), add))
        : new SendOperation(
            width,
            true,
            request -> request.maskedFetchAndAdd(word.address(), word.rkey(), width, add, 0));
  }

  static SendOperation swap(RemoteMemory word, long replacement) {
    int width = widthOf(word);
    return new SendOperation(
        width, true, request -> request.swap(word.address(), word.rkey(), width, replacement));
  }

  static SendOperation compareAndSwap(RemoteMemory word, long expected, long replacement) {
    int width = widthOf(word);
    return width == Long.BYTES
        ? new SendOperation(
            width,
            false,
            request -> request.compareAndSwap(word.address(), word.rkey(), expected, replacement))
        : new SendOperation(
            width,
            true,
            request ->
                request.maskedCompareAndSwap(
                    word.address(), word.rkey(), width, expected, -1, replacement, -1));
  }

  private static void checkLengths(RemoteMemory remote, Slice local) {
    if (remote.length() != local.length()) {
      throw VerbsErrors.invalid(
          "The remote memory has %d bytes and the local %d. Slice them to the same length."
              .formatted(remote.length(), local.length()));
    }
  }

  private static int widthOf(RemoteMemory word) {
    long width = word.length();
    if (width > Long.BYTES || Long.bitCount(width) != 1 || (word.address() & (width - 1)) != 0) {
      throw VerbsErrors.invalid(
          "An atomic needs 1, 2, 4 or 8 bytes at a multiple of that, not %d bytes at 0x%x. Slice out one word."
              .formatted(width, word.address()));
    }
    return (int) width;
  }
}
