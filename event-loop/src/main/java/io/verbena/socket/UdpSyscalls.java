package io.verbena.socket;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.link.PacketBuffer;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The socket calls of Linux's C library. Pointers are passed as plain addresses, and each call
 * returns its result or minus its errno. An instance holds the errno, so one thread uses it at a
 * time.
 */
public final class UdpSyscalls {
  /** What each socket asks for; Linux grants no more than net.core.rmem_max and wmem_max. */
  public static final int BUFFER_BYTES = 4 << 20;

  public static final int SOL_SOCKET = 1;
  public static final int SO_SNDBUF = 7;
  public static final int SO_RCVBUF = 8;

  public static final int EINTR = 4;
  public static final int EIO = 5;
  public static final int EAGAIN = 11;
  public static final int EINVAL = 22;
  public static final int EMSGSIZE = 90;
  public static final int EADDRINUSE = 98;
  public static final int EADDRNOTAVAIL = 99;

  private static final int POLLIN = 1;
  private static final int MSG_DONTWAIT = 0x40;
  private static final int SOCK_DGRAM_CLOEXEC = 2 | 0x80000;

  private static final Linker LINKER = Linker.nativeLinker();
  private static final MemoryLayout STATE = Linker.Option.captureStateLayout();
  private static final long ERRNO =
      STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));

  // Calls with few arguments share one shape, which is linked once: start-up time is mostly that.
  private static final MethodHandle SOCKET = link("socket");
  private static final MethodHandle BIND = link("bind");
  private static final MethodHandle GETSOCKNAME = link("getsockname");
  private static final MethodHandle SETSOCKOPT = link("setsockopt");
  private static final MethodHandle GETSOCKOPT = link("getsockopt");
  private static final MethodHandle SENDMMSG = link("sendmmsg");

  private static final MethodHandle CLOSE = link("close");

  // Capturing errno allocates unless the compiler happens to see through it. So the data path does
  // not.
  private static final MethodHandle BARE_SENDMMSG = linkBare("sendmmsg");
  private static final MethodHandle BARE_RECVMMSG = linkBare("recvmmsg");

  private static final MethodHandle BARE_PPOLL = linkBare("ppoll");

  private final MemorySegment state = PacketBuffer.allocate((int) STATE.byteSize()).segment();
  private final MemorySegment value = PacketBuffer.allocate(32).segment();

  /** Five integer arguments go in registers on both our platforms, so extra ones do no harm. */
  private static MethodHandle link(String name) {
    return linkBare(name, Linker.Option.captureCallState("errno"));
  }

  private static MethodHandle linkBare(String name, Linker.Option... options) {
    return LINKER.downcallHandle(
        LINKER.defaultLookup().findOrThrow(name),
        FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
        options);
  }

  private int call(MethodHandle function, long a, long b, long c, long d, long e) {
    try {
      return resultOf((int) function.invokeExact(state, a, b, c, d, e));
    } catch (Throwable t) {
      throw unexpected(t);
    }
  }

  public int socket(int family) {
    return call(SOCKET, family, SOCK_DGRAM_CLOEXEC, 0, 0, 0);
  }

  public int bind(int fd, long address, int length) {
    return call(BIND, fd, address, length, 0, 0);
  }

  public int getsockname(int fd, long address, int length) {
    value.set(JAVA_INT, 0, length);
    return call(GETSOCKNAME, fd, address, value.address(), 0, 0);
  }

  public int setOption(int fd, int level, int name, int to) {
    value.set(JAVA_INT, 0, to);
    return call(SETSOCKOPT, fd, level, name, value.address(), Integer.BYTES);
  }

  public int setOption(int fd, int level, int name, byte[] to) {
    MemorySegment.copy(to, 0, value, JAVA_BYTE, 0, to.length);
    return call(SETSOCKOPT, fd, level, name, value.address(), to.length);
  }

  public int getOption(int fd, int level, int name) {
    value.set(JAVA_INT, Integer.BYTES, Integer.BYTES);
    int result =
        call(GETSOCKOPT, fd, level, name, value.address(), value.address() + Integer.BYTES);
    return result < 0 ? result : value.get(JAVA_INT, 0);
  }

  public void close(int fd) {
    call(CLOSE, fd, 0, 0, 0, 0);
  }

  /** A call that fails has sent nothing, so it can be made again to learn why. */
  public int sendmmsg(int fd, long messages, int count) {
    int sent;
    try {
      sent =
          (int)
              BARE_SENDMMSG.invokeExact((long) fd, messages, (long) count, (long) MSG_DONTWAIT, 0L);
    } catch (Throwable t) {
      throw unexpected(t);
    }
    return sent >= 0 ? sent : call(SENDMMSG, fd, messages, count, MSG_DONTWAIT, 0);
  }

  /** Returns -1 if nothing has arrived. An unconnected UDP socket has no other error to give. */
  public int recvmmsg(int fd, long messages, int count) {
    try {
      return (int)
          BARE_RECVMMSG.invokeExact((long) fd, messages, (long) count, (long) MSG_DONTWAIT, 0L);
    } catch (Throwable t) {
      throw unexpected(t);
    }
  }

  /** Waits until a descriptor is readable, for less than a second. */
  public void awaitReadable(int fd, long nanos) {
    value.set(JAVA_LONG, 0, (long) POLLIN << Integer.SIZE | fd);
    value.set(JAVA_LONG, 8, 0);
    value.set(JAVA_LONG, 16, nanos);
    try {
      var _ = (int) BARE_PPOLL.invokeExact(value.address(), 1L, value.address() + 8, 0L, 0L);
    } catch (Throwable t) {
      throw unexpected(t);
    }
  }

  private int resultOf(int returned) {
    return returned < 0 ? -state.get(JAVA_INT, ERRNO) : returned;
  }

  private static IllegalStateException unexpected(Throwable cause) {
    return new IllegalStateException("A call to the C library threw", cause);
  }

  /** What an errno means for a UDP socket, and so what to look at. */
  public static String explain(int errno) {
    return switch (errno) {
      case 1, 13 -> "not permitted; a firewall rule, or a port below 1024?";
      case EINVAL -> "invalid; a loopback source for another host, or a packet above the MTU?";
      case 19 -> "the interface cannot do multicast";
      case 24 -> "too many open files";
      case EMSGSIZE -> "the packet is above the route's MTU; use a smaller path MTU";
      case 97 -> "this address family is turned off";
      case EADDRNOTAVAIL -> "the address is not available";
      case 100, 101 -> "the network is down or unreachable";
      case 105 -> "the interface's queue is full";
      case 113 -> "there is no route to the host";
      default -> "errno " + errno;
    };
  }
}
