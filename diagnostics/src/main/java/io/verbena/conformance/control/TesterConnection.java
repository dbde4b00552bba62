package io.verbena.conformance.control;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;

/** One end of a control connection, and what both ends agree on. */
public final class TesterConnection {
  public static final int VERSION = 1;
  public static final int DEFAULT_PORT = 18516;

  /** All the memory that the server lends. Its own work requests can use the whole of it. */
  public static final int MEMORY_BYTES = 8192;

  /** How much of it, from its start, is in the region whose key the tester gets. */
  public static final int EXPOSED_BYTES = 4096;

  private static final int MAX_LINE = 2 * MEMORY_BYTES;

  private final Socket socket;
  private final InputStream in;

  public TesterConnection(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    in = new BufferedInputStream(socket.getInputStream());
  }

  /** What the memory holds after OPEN: a word of zeros, which has no byte order, and then noise. */
  public static byte[] initialMemory() {
    byte[] memory = new byte[MEMORY_BYTES];
    new Random(VERSION).nextBytes(memory);
    System.arraycopy(new byte[Long.BYTES], 0, memory, 0, Long.BYTES);
    return memory;
  }

  public void send(TesterMessage message) throws IOException {
    socket.getOutputStream().write((message + "\n").getBytes(US_ASCII));
  }

  /**
   * The next message, or nothing if the other end has closed.
   *
   * @param limit for the whole line, so that a drip of bytes does not stretch it
   */
  public Optional<TesterMessage> receive(Duration limit) throws IOException {
    long deadline = System.nanoTime() + limit.toNanos();
    StringBuilder line = new StringBuilder();
    while (line.length() < MAX_LINE) {
      long millis = Duration.ofNanos(deadline - System.nanoTime()).toMillis();
      if (millis <= 0) {
        throw new SocketTimeoutException();
      }
      socket.setSoTimeout((int) millis);
      int next = in.read();
      if (next < 0) {
        return Optional.empty();
      }
      if (next == '\n') {
        return Optional.of(TesterMessage.parse(line.toString()));
      }
      line.append((char) next);
    }
    throw new ProtocolException("a line is longer than " + MAX_LINE + " bytes");
  }
}
