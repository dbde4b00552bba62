package io.verbena.socket;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.link.PacketBuffer;
import io.verbena.linux.Errno;
import io.verbena.linux.Libc;
import io.verbena.linux.NativeCalls;
import io.verbena.verbs.Gid;
import java.lang.foreign.MemorySegment;
import java.net.SocketException;

/**
 * A Linux UDP socket. A call that can fail returns its result or minus its errno. Any threads may
 * send at once; one at a time may wait, and one at a time may make the other calls.
 */
public final class UdpSocket {
  /** What each socket asks for; Linux grants no more than net.core.rmem_max and wmem_max. */
  public static final int BUFFER_BYTES = 4 << 20;

  /** What Linux grants with its default net.core.rmem_max. */
  public static final int USUAL_BUFFER_BYTES = 416 << 10;

  private static final int SOCK_DGRAM = 2;
  private static final int SO_SNDBUF = 7;
  private static final int SO_RCVBUF = 8;
  private static final int SIOCOUTQ = 0x5411;
  private static final int MSG_ERRQUEUE = 0x2000;

  private static final MemorySegment SENDMMSG = Libc.function("sendmmsg");
  private static final MemorySegment RECVMMSG = Libc.function("recvmmsg");
  private static final MemorySegment IOCTL = Libc.function("ioctl");
  private static final MemorySegment PPOLL = Libc.function("ppoll");

  private final int fd;
  private final MmsghdrArray name = new MmsghdrArray(1);
  private final MemorySegment value = PacketBuffer.allocate(32).segment();
  private final MemorySegment pollFdAndTimeout = PacketBuffer.allocate(24).segment();

  public UdpSocket(IpFamily family) throws SocketException {
    fd = Libc.call("socket", family.domain(), SOCK_DGRAM | Libc.O_CLOEXEC, 0);
    if (fd < 0) {
      throw new SocketException(explain(-fd));
    }
    pollFdAndTimeout.set(JAVA_LONG, 0, (long) Libc.POLLIN << Integer.SIZE | fd);
    setOption(Libc.SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES);
    setReceiveBufferBytes(BUFFER_BYTES);
  }

  public int descriptor() {
    return fd;
  }

  /** Returns the port that the socket has got. */
  public int bind(Gid address, int port, int scope) {
    name.setName(0, address, port, scope);
    int result = Libc.call("bind", fd, name.nameAddress(0), name.nameLength(0));
    value.set(JAVA_INT, 0, name.nameLength(0));
    Libc.call("getsockname", fd, name.nameAddress(0), value.address());
    return result < 0 ? result : name.port(0);
  }

  public int setOption(int level, int option, int to) {
    value.set(JAVA_INT, 0, to);
    return Libc.call("setsockopt", fd, level, option, value.address(), Integer.BYTES);
  }

  public int setOption(int level, int option, byte[] to) {
    MemorySegment.copy(to, 0, value, JAVA_BYTE, 0, to.length);
    return Libc.call("setsockopt", fd, level, option, value.address(), to.length);
  }

  public void setReceiveBufferBytes(int bytes) {
    setOption(Libc.SOL_SOCKET, SO_RCVBUF, bytes);
  }

  public int receiveBufferBytes() {
    return option(SO_RCVBUF);
  }

  public int sendBufferBytes() {
    return option(SO_SNDBUF);
  }

  /** What this host still holds of the packets that were sent, by the kernel's own accounting. */
  public int queuedBytes() {
    return NativeCalls.bare(IOCTL, fd, SIOCOUTQ, value.address(), 0, 0) < 0
        ? 0
        : value.get(JAVA_INT, 0);
  }

  /** Empties the queue of a socket that receives errors, and returns the last ICMP error, or 0. */
  public int takeError(IpFamily family) {
    int errno = 0;
    name.prepareToReceive(0);
    while (NativeCalls.bare(RECVMMSG, fd, name.address(0), 1, MSG_ERRQUEUE | Libc.MSG_DONTWAIT, 0)
        > 0) {
      errno = name.control(0, family.level(), family.receiveErrors(), errno);
      name.prepareToReceive(0);
    }
    return errno;
  }

  private int option(int option) {
    long at = value.address();
    value.set(JAVA_INT, Integer.BYTES, Integer.BYTES);
    int result = Libc.call("getsockopt", fd, Libc.SOL_SOCKET, option, at, at + Integer.BYTES);
    return result < 0 ? result : value.get(JAVA_INT, 0);
  }

  /** Sends messages without waiting, and returns how many went. */
  public int send(MmsghdrArray messages, int first, int count) {
    long from = messages.address(first);
    int sent = NativeCalls.bare(SENDMMSG, fd, from, count, Libc.MSG_DONTWAIT, 0);
    if (sent < 0) {
      // A call that fails has sent nothing, so it can be made again to learn why.
      sent = (int) NativeCalls.call(SENDMMSG, fd, from, count, Libc.MSG_DONTWAIT, 0, 0);
    }
    return sent < 0 ? -NativeCalls.errno() : sent;
  }

  /** Returns -1 if nothing has arrived. An unconnected UDP socket has no other error to give. */
  public int receive(MmsghdrArray messages, int count) {
    return NativeCalls.bare(RECVMMSG, fd, messages.address(0), count, Libc.MSG_DONTWAIT, 0);
  }

  /** Waits until the socket is readable, for less than a second. */
  public void awaitReadable(long nanos) {
    pollFdAndTimeout.set(JAVA_LONG, 16, nanos);
    NativeCalls.bare(PPOLL, pollFdAndTimeout.address(), 1, pollFdAndTimeout.address() + 8, 0, 0);
  }

  public void close() {
    Libc.close(fd);
  }

  /** What an errno means for a UDP socket, and so what to look at. */
  public static String explain(int errno) {
    return switch (errno) {
      case Errno.EPERM, Errno.EACCES -> "not permitted; a firewall rule, or a port below 1024?";
      case Errno.EINVAL ->
          "invalid; a loopback source for another host, or a packet above the MTU?";
      case Errno.ENODEV -> "the interface cannot do multicast";
      case Errno.EAGAIN -> "the socket's buffer was full";
      case Errno.EMFILE -> "too many open files";
      case Errno.EMSGSIZE -> "the packet is above the route's MTU; use a smaller path MTU";
      case Errno.EAFNOSUPPORT -> "this address family is turned off";
      case Errno.EADDRNOTAVAIL -> "the address is not available";
      case Errno.ENETDOWN, Errno.ENETUNREACH -> "the network is down or unreachable";
      case Errno.ENOBUFS -> "the interface's queue is full";
      case Errno.EHOSTUNREACH -> "there is no route to the host";
      default -> "errno " + errno;
    };
  }
}
