package io.verbena.linux;

import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.EINTR;
import static io.verbena.linux.Libc.SOL_SOCKET;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Unix sockets of whole messages, with descriptors. One thread uses an instance at a time. */
public final class SeqpacketSockets {
  /**
   * A message. Its receiver has to close the descriptors.
   *
   * @param senderPid 0 unless the socket {@link #askForSenders asks for it}, and can see the
   *     process
   */
  public record Message(ByteBuffer bytes, List<Integer> descriptors, int senderPid) {}

  public record Credentials(int pid, int uid) {}

  public static final int DONT_WAIT = Libc.MSG_DONTWAIT;

  private static final int AF_UNIX = 1;
  private static final int SOCK_SEQPACKET = 5;
  private static final int SCM_RIGHTS = 1;
  private static final int SCM_CREDENTIALS = 2;
  private static final int SO_PASSCRED = 16;
  private static final int SO_PEERCRED = 17;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int MSG_CMSG_CLOEXEC = 0x40000000;
  private static final int SOCK_NONBLOCK = Libc.O_NONBLOCK;
  private static final int CMSG_HEADER = 16;
  private static final int CREDENTIALS_BYTES = CMSG_HEADER + 16;
  private static final int CONTROL_BYTES = CREDENTIALS_BYTES + CMSG_HEADER + 4 * Integer.BYTES;

  private static final Struct MSGHDR = new Struct("msghdr", 56);
  private static final Struct.Member IOV = MSGHDR.at("msg_iov", 16, 8);
  private static final Struct.Member IOV_COUNT = MSGHDR.at("msg_iovlen", 24, 8);
  private static final Struct.Member CONTROL = MSGHDR.at("msg_control", 32, 8);
  private static final Struct.Member CONTROL_LENGTH = MSGHDR.at("msg_controllen", 40, 8);

  private final MemorySegment header = Libc.allocate(MSGHDR.size());
  private final MemorySegment vector = Libc.allocate(16);
  private final MemorySegment control = Libc.allocate(CONTROL_BYTES);
  private final MemorySegment data;

  public SeqpacketSockets() {
    this(8192);
  }

  /** Makes an instance for messages of up to so many bytes. */
  public SeqpacketSockets(int capacity) {
    data = Libc.allocate(capacity);
    IOV.set(header.address(), vector.address());
    IOV_COUNT.set(header.address(), 1);
    CONTROL.set(header.address(), control.address());
    vector.set(JAVA_LONG, 0, data.address());
  }

  /** Listens on an abstract name. Returns the socket, or minus the errno. */
  public int listen(String name) {
    int fd = open("bind", name, 0);
    if (fd >= 0) {
      Libc.require("listen", fd, 4096);
    }
    return fd;
  }

  /** Returns the socket, or minus the errno. */
  public int connect(String name) {
    return open("connect", name, 0);
  }

  /** As {@link #connect}, but a listener whose backlog is full gives EAGAIN. */
  public int connectWithoutWaiting(String name) {
    return open("connect", name, SOCK_NONBLOCK);
  }

  private int open(String how, String name, int flags) {
    int fd = Libc.call("socket", AF_UNIX, SOCK_SEQPACKET | Libc.O_CLOEXEC | flags, 0);
    if (fd < 0) {
      return fd;
    }
    data.set(JAVA_SHORT, 0, (short) AF_UNIX);
    data.setString(2, "\0" + name);
    int result = Libc.call(how, fd, data.address(), 3 + name.length());
    if (result < 0) {
      Libc.close(fd);
    }
    return result < 0 ? result : fd;
  }

  public int[] pair() {
    Libc.require("socketpair", AF_UNIX, SOCK_SEQPACKET | Libc.O_CLOEXEC, 0, data.address());
    return data.asSlice(0, 8).toArray(JAVA_INT);
  }

  public boolean awaitReadable(int fd, Duration limit) {
    data.set(JAVA_INT, 0, fd);
    data.set(JAVA_INT, Integer.BYTES, Libc.POLLIN);
    return Libc.call("poll", data.address(), 1, limit.toMillis()) > 0;
  }

  public Credentials peerOf(int fd) {
    data.set(JAVA_INT, 12, 12);
    Libc.require("getsockopt", fd, SOL_SOCKET, SO_PEERCRED, data.address(), data.address() + 12);
    return new Credentials(data.get(JAVA_INT, 0), data.get(JAVA_INT, 4));
  }

  /** Has the kernel say which process sent each message. */
  public void askForSenders(int fd) {
    data.set(JAVA_INT, 0, 1);
    Libc.require("setsockopt", fd, SOL_SOCKET, SO_PASSCRED, data.address(), Integer.BYTES);
  }

  /** Sends without waiting, with a descriptor unless it is negative. Returns whether it went. */
  public boolean send(int fd, byte[] bytes, int descriptor) {
    return send(fd, bytes, bytes.length, descriptor);
  }

  /** Sends the first so many bytes. */
  public boolean send(int fd, byte[] bytes, int length, int descriptor) {
    MemorySegment.copy(bytes, 0, data, JAVA_BYTE, 0, length);
    vector.set(JAVA_LONG, 8, length);
    control.set(JAVA_LONG, 0, CMSG_HEADER + Integer.BYTES);
    control.set(JAVA_INT, 8, SOL_SOCKET);
    control.set(JAVA_INT, 12, SCM_RIGHTS);
    control.set(JAVA_INT, CMSG_HEADER, descriptor);
    CONTROL_LENGTH.set(header.address(), descriptor < 0 ? 0 : CMSG_HEADER + Long.BYTES);
    return Libc.call("sendmsg", fd, header.address(), DONT_WAIT | MSG_NOSIGNAL) >= 0;
  }

  /**
   * Returns a message, whose bytes last until the next call. It is empty if the peer has gone, and
   * null if none has come.
   */
  public @Nullable Message receive(int fd, int flags) {
    vector.set(JAVA_LONG, 8, data.byteSize());
    CONTROL_LENGTH.set(header.address(), CONTROL_BYTES);
    int length = Libc.call("recvmsg", fd, header.address(), flags | MSG_CMSG_CLOEXEC);
    if (length == -EAGAIN || length == -EINTR) {
      return null;
    }
    MemorySegment rest = control.asSlice(0, length < 0 ? 0 : CONTROL_LENGTH.get(header.address()));
    int senderPid = 0;
    if (rest.byteSize() > 0 && rest.get(JAVA_INT, 12) == SCM_CREDENTIALS) {
      senderPid = rest.get(JAVA_INT, CMSG_HEADER);
      rest = rest.asSlice(CREDENTIALS_BYTES);
    }
    List<Integer> descriptors = List.of();
    if (rest.byteSize() > 0 && rest.get(JAVA_INT, 12) == SCM_RIGHTS) {
      int[] numbers =
          rest.asSlice(CMSG_HEADER, rest.get(JAVA_LONG, 0) - CMSG_HEADER).toArray(JAVA_INT);
      descriptors = Arrays.stream(numbers).boxed().toList();
    }
    ByteBuffer bytes = data.asSlice(0, Math.max(0, length)).asByteBuffer();
    return new Message(bytes.order(ByteOrder.nativeOrder()), descriptors, senderPid);
  }
}
