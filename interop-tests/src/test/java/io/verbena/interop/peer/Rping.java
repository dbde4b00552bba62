package io.verbena.interop.peer;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.verbena.verbs.Access;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.Slice;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Both ends of the protocol of librdmacm's rping. In each ping the client offers a source, which
 * the server READs, and then a sink, to which the server WRITEs the same text. An offer is a SEND
 * of address, key and length in network order; the server answers each with a SEND of that size.
 */
public final class Rping {
  private static final int OFFER = 16;
  private static final int LONGEST_PING = 64 * 1024;

  private final Connection connection;
  private final Slice control;

  private Rping(Connection connection, MemoryRegion control) {
    this.connection = connection;
    this.control = control.all();
  }

  /** The text of a ping of {@code size} bytes, less the zero byte that ends it. */
  public static String text(int ping, int size) {
    StringBuilder text = new StringBuilder("ping ").append(ping).append(' ');
    while (text.length() < size - 1) {
      text.append((char) ('a' + (ping + text.length()) % 23));
    }
    return text.toString();
  }

  /** Pings, and returns how many of the pings came back with every byte intact. */
  static int client(Device device, Connection connection, int pings, int size) throws IOException {
    try (var control = device.allocate(OFFER);
        var source = device.allocate(size, Access.REMOTE_READ);
        var sink = device.allocate(size, Access.REMOTE_WRITE)) {
      Rping rping = new Rping(connection, control);
      int intact = 0;
      for (int ping = 0; ping < pings; ping++) {
        source.segment().setString(0, text(ping, size), US_ASCII);
        sink.segment().fill((byte) -1);
        rping.offer(source.remote());
        rping.offer(sink.remote());
        if (source.segment().mismatch(sink.segment()) < 0) {
          intact++;
        }
      }
      return intact;
    }
  }

  /** Echoes until the client disconnects, and returns how many pings there were. */
  static int server(Device device, Connection connection) throws IOException {
    try (var control = device.allocate(OFFER);
        var echo = device.allocate(LONGEST_PING)) {
      Rping rping = new Rping(connection, control);
      for (int pings = 0; ; pings++) {
        Optional<RemoteMemory> source = rping.nextOffer();
        if (source.isEmpty()) {
          return pings;
        }
        Slice text = echo.slice(0, source.get().length());
        connection.read(source.get(), text);
        connection.send(rping.control);
        connection.write(text, rping.nextOffer().orElseThrow(EOFException::new));
        connection.send(rping.control);
      }
    }
  }

  private void offer(RemoteMemory memory) throws IOException {
    controlBytes().putLong(memory.address()).putInt(memory.rkey()).putInt((int) memory.length());
    connection.send(control);
    if (!receive()) {
      throw new EOFException("The server left in the middle of a ping.");
    }
  }

  private Optional<RemoteMemory> nextOffer() throws IOException {
    if (!receive()) {
      return Optional.empty();
    }
    ByteBuffer offer = controlBytes();
    return Optional.of(new RemoteMemory(offer.getLong(0), offer.getInt(12), offer.getInt(8)));
  }

  /** False if the peer has disconnected. */
  private boolean receive() throws IOException {
    long length = connection.receive(control);
    if (length != OFFER && length != -1) {
      throw new IOException("An rping message has " + OFFER + " bytes, not " + length + ".");
    }
    return length == OFFER;
  }

  private ByteBuffer controlBytes() {
    return control.segment().asByteBuffer();
  }
}
