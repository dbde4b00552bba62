package io.verbena.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Either end of a connection to a {@link ControlServer}. */
public final class ControlChannel implements AutoCloseable {
  private static final String OK = "ok";

  /** A path of this length fits in a socket's address on every Unix. */
  private static final int MAX_ADDRESS_BYTES = 100;

  interface AddressUse<T> {
    T apply(UnixDomainSocketAddress address) throws IOException;
  }

  private final SocketChannel socket;
  private final ControlProtocol protocol;
  private final DataInputStream in;
  private final DataOutputStream out;

  ControlChannel(SocketChannel socket, ControlProtocol protocol) {
    this.socket = socket;
    this.protocol = protocol;
    in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(socket)));
    out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(socket)));
  }

  /** Throws a ConnectException if the socket's server was killed. */
  public static ControlChannel connect(Path socket, ControlProtocol protocol) throws IOException {
    return new ControlChannel(withAddress(socket, SocketChannel::open), protocol);
  }

  /** Binds or connects. A path that is too long for an address is reached through a link. */
  static <T> T withAddress(Path socket, AddressUse<T> use) throws IOException {
    if (socket.toString().getBytes(UTF_8).length <= MAX_ADDRESS_BYTES) {
      return use.apply(UnixDomainSocketAddress.of(socket));
    }
    Path temporary = Files.createTempDirectory("verbena");
    Path link = temporary.resolve("to");
    try {
      Files.createSymbolicLink(link, socket.resolveSibling("."));
      return use.apply(UnixDomainSocketAddress.of(link.resolve(socket.getFileName())));
    } finally {
      Files.deleteIfExists(link);
      Files.delete(temporary);
    }
  }

  /** Returns the answer, or throws the server's refusal. */
  public ControlMessage request(@Nullable Object... values) throws IOException {
    write(values);
    return awaitAnswer();
  }

  public ControlMessage awaitAnswer() throws IOException {
    try {
      ControlMessage answer = read();
      if (!answer.next(String.class).equals(OK)) {
        throw new IOException(answer.next(String.class));
      }
      return answer;
    } catch (EOFException e) {
      throw new IOException(protocol.hangUp(), e);
    }
  }

  public void answer(Object value) throws IOException {
    write(OK, value);
  }

  public ControlMessage read() throws IOException {
    return protocol.read(in);
  }

  /** Sends a message, and does not wait for an answer. Any thread may call it. */
  public synchronized void write(@Nullable Object... values) throws IOException {
    protocol.write(out, values);
    out.flush();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
