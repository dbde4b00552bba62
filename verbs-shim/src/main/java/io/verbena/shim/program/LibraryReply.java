package io.verbena.shim.program;

import static io.verbena.linux.Errno.EINVAL;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import io.verbena.linux.StructValue;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.Stream;

/** The answer to a request: an errno, or bytes for the library to put in the program's memory. */
public final class LibraryReply {
  private final int errno;
  private byte[] bytes;
  private long address;
  private int descriptor = -1;
  private int descriptorAt = -1;
  private int wanted = -1;

  private LibraryReply(int errno, byte[] bytes) {
    this.errno = errno;
    this.bytes = bytes;
  }

  /** The structures one after another: the core's response, then the provider's. */
  public static LibraryReply of(StructValue... parts) {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    Stream.of(parts).forEach(part -> joined.writeBytes(part.toBytes()));
    return ofBytes(joined.toByteArray());
  }

  public static LibraryReply ofBytes(byte[] bytes) {
    return new LibraryReply(0, bytes);
  }

  public static LibraryReply error(int errno) {
    return new LibraryReply(errno, new byte[0]);
  }

  public boolean isSuccess() {
    return errno == 0;
  }

  /** Asks for the command again, with the descriptor that it names by number. */
  public static LibraryReply wanting(int number) {
    LibraryReply reply = error(EINVAL);
    reply.wanted = number;
    return reply;
  }

  /**
   * Gives the program a descriptor. Its number there goes at an offset, unless that is negative.
   */
  public LibraryReply handing(int fd, int at) {
    descriptor = fd;
    descriptorAt = at;
    return this;
  }

  /** Says where the bytes go and how many fit, unless that has been said. */
  public LibraryReply to(long target, int room) {
    if (address == 0) {
      address = target;
      bytes = Arrays.copyOf(bytes, target == 0 ? 0 : Math.min(bytes.length, room));
    }
    return this;
  }

  /** Sends it with text for standard error, and closes the descriptor that it hands over. */
  public void send(SeqpacketSockets sockets, int socket, String text) {
    byte[] said = text.getBytes(UTF_8);
    int saidLength = Math.min(said.length, LibraryProtocol.MAX_REPLY - bytes.length);
    ByteBuffer message =
        ByteBuffer.allocate(LibraryProtocol.REPLY_HEADER + bytes.length + saidLength)
            .order(ByteOrder.nativeOrder())
            .putInt(errno)
            .putInt(descriptorAt + Integer.BYTES <= bytes.length ? descriptorAt : -1)
            .putLong(address)
            .putInt(bytes.length)
            .putInt(wanted)
            .put(bytes)
            .put(said, 0, saidLength);
    sockets.send(socket, message.array(), descriptor);
    Libc.close(descriptor);
  }
}
