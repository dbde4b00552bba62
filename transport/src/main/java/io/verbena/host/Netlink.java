package io.verbena.host;

import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.EMFILE;
import static io.verbena.linux.Errno.ENFILE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.loop.IoModeSelector;
import io.verbena.verbs.Gid;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Asks Linux questions over rtnetlink. The kernel has answered by the time that one is sent. */
public final class Netlink {
  static final int DUMP = 0x300;

  private static final int AF_NETLINK = 16;
  private static final int SOCK_RAW = 3;
  private static final int REQUEST = 1;
  private static final int ERROR = 2;
  private static final int DONE = 3;
  private static final int HEADER = 16;
  private static final int DUMP_BYTES = 32 << 10;
  private static final int ANSWER_BYTES = 4 << 10;

  /** The groups of links, and of IPv4's and IPv6's addresses, routes and rules. */
  private static final int NEWS = 0x1 | 0x10 | 0x40 | 0x80 | 0x100 | 0x400 | 1 << 18;

  /** Attributes by their types. */
  record Attributes(Map<Integer, ByteBuffer> byType) {
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    static Attributes of(ByteBuffer bytes, int start) {
      Map<Integer, ByteBuffer> found = new HashMap<>();
      for (int at = start; at + 4 <= bytes.limit(); ) {
        int length = Math.clamp(Short.toUnsignedInt(bytes.getShort(at)), 4, bytes.limit() - at);
        found.put(
            bytes.getShort(at + 2) & 0x3FFF, bytes.slice(at + 4, length - 4).order(bytes.order()));
        at += (length + 3) & ~3;
      }
      return new Attributes(found);
    }

    boolean has(int type) {
      return byType.containsKey(type);
    }

    int number(int type, int otherwise) {
      ByteBuffer value = byType.get(type);
      return value == null ? otherwise : value.getInt(0);
    }

    byte[] bytes(int type) {
      ByteBuffer value = byType.getOrDefault(type, EMPTY);
      byte[] copy = new byte[value.limit()];
      value.get(0, copy);
      return copy;
    }

    String text(int type) {
      return new String(bytes(type), StandardCharsets.UTF_8).replace("\0", "");
    }

    Gid address(int type) {
      byte[] bytes = bytes(type);
      return bytes.length == 4 ? Gid.ofIpv4(ByteBuffer.wrap(bytes).getInt()) : Gid.of(bytes);
    }

    Attributes nested(int type) {
      return of(byType.getOrDefault(type, EMPTY), 0);
    }
  }

  private Netlink() {}

  /** Whether this system has rtnetlink, and this process may use it. */
  public static boolean isAvailable() {
    try {
      int fd = IoModeSelector.isSupportedLinux() ? open() : -1;
      if (fd >= 0) {
        Libc.close(fd);
      }
      return fd >= 0 || fd == -EMFILE || fd == -ENFILE;
    } catch (LinkageError _) {
      return false; // The JVM denies native access.
    }
  }

  private static int open() {
    return Libc.call("socket", AF_NETLINK, SOCK_RAW | Libc.O_CLOEXEC, 0);
  }

  /** Makes room for the body of a question. */
  static ByteBuffer body() {
    return ByteBuffer.allocate(128).order(ByteOrder.nativeOrder());
  }

  static void put(ByteBuffer body, int type, Gid address) {
    byte[] bytes = address.toAddress().getAddress();
    body.putShort((short) (4 + bytes.length)).putShort((short) type).put(bytes);
  }

  /** Returns the bodies of the answers, of which there are none if the kernel refuses. */
  static List<ByteBuffer> ask(int type, int flags, ByteBuffer body) {
    return ask(type, flags, body, _ -> true);
  }

  /** Keeps only some of the answers, since a router's table is long. */
  static List<ByteBuffer> ask(int type, int flags, ByteBuffer body, Predicate<ByteBuffer> wanted) {
    List<ByteBuffer> answers = new ArrayList<>();
    int fd = open();
    if (fd < 0 && flags == DUMP) {
      // An empty answer would pass for a host that has lost its addresses.
      throw new ErrnoException(
          -fd, "Cannot ask the host for its interfaces: %s.", Libc.describe(-fd));
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment memory =
          arena.allocate(flags == DUMP ? DUMP_BYTES : ANSWER_BYTES, Integer.BYTES);
      ByteBuffer bytes = memory.asByteBuffer().order(ByteOrder.nativeOrder());
      int length = HEADER + body.position();
      bytes
          .putInt(length)
          .putShort((short) type)
          .putShort((short) (REQUEST | flags))
          .putLong(0)
          .put(body.flip());
      boolean more = Libc.call("send", fd, memory.address(), length, 0) == length;
      while (more) {
        int end = Libc.call("recv", fd, memory.address(), memory.byteSize(), Libc.MSG_DONTWAIT);
        more = end > 0 && take(bytes, end, wanted, answers) && flags == DUMP;
      }
    } finally {
      Libc.close(fd);
    }
    return answers;
  }

  /** Returns false at the end of the answers. */
  private static boolean take(
      ByteBuffer bytes, int end, Predicate<ByteBuffer> wanted, List<ByteBuffer> answers) {
    for (int at = 0; at + HEADER <= end; at += (bytes.getInt(at) + 3) & ~3) {
      int type = bytes.getShort(at + 4);
      if (type == ERROR || type == DONE || at + bytes.getInt(at) > end) {
        return false;
      }
      ByteBuffer body = bytes.slice(at + HEADER, bytes.getInt(at) - HEADER).order(bytes.order());
      if (wanted.test(body)) {
        answers.add(ByteBuffer.allocate(body.limit()).order(body.order()).put(body).flip());
      }
    }
    return true;
  }

  /** Opens a socket that is readable when a link, address or route changes; or minus the errno. */
  public static int subscribe() {
    int fd = open();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment name = arena.allocateFrom(JAVA_INT, AF_NETLINK, 0, NEWS);
      int result = fd < 0 ? fd : Libc.call("bind", fd, name.address(), name.byteSize());
      if (result < 0) {
        Libc.close(fd);
      }
      return result < 0 ? result : fd;
    }
  }

  /** Throws away the news on such a socket, up to a bound. */
  public static void drain(int fd) {
    for (int count = 0;
        count < 256 && Libc.call("recv", fd, 0, 0, Libc.MSG_DONTWAIT) != -EAGAIN; ) {
      count++;
    }
  }
}
