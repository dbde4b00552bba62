package io.verbena.udp;

import io.verbena.linux.Libc;
import io.verbena.socket.IpFamily;
import io.verbena.verbs.Gid;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Asks Linux, over netlink, about a host on the local link. */
final class NeighbourTable {
  private static final int AF_NETLINK = 16;
  private static final int SOCK_RAW = 3;
  private static final short RTM_NEWNEIGH = 28;
  private static final short RTM_GETNEIGH = 30;
  private static final short NLM_F_REQUEST = 1;
  private static final short NDA_DST = 1;
  private static final int NUD_INCOMPLETE_OR_FAILED = 0x01 | 0x20;

  // A message is an nlmsghdr of 16 bytes, an ndmsg of 12, and attributes.
  private static final int TYPE = 4;
  private static final int STATE = 24;
  private static final int ATTRIBUTES = 28;

  private NeighbourTable() {}

  /** Whether ARP or neighbour discovery gets no answer. False for a host behind a router. */
  static boolean isUnresolved(int interfaceIndex, Gid neighbour) {
    byte[] address = neighbour.toAddress().getAddress();
    int length = ATTRIBUTES + 4 + address.length;
    int fd = Libc.call("socket", AF_NETLINK, SOCK_RAW | Libc.O_CLOEXEC, 0);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment memory = arena.allocate(512, Integer.BYTES);
      ByteBuffer message = memory.asByteBuffer().order(ByteOrder.nativeOrder());
      message.putInt(length).putShort(RTM_GETNEIGH).putShort(NLM_F_REQUEST).putLong(0);
      message.putInt(IpFamily.of(neighbour).domain()).putInt(interfaceIndex).putInt(0);
      message.putShort((short) (4 + address.length)).putShort(NDA_DST).put(address);
      // The kernel has answered by the time that the request is sent.
      return Libc.call("send", fd, memory.address(), length, 0) == length
          && Libc.call("recv", fd, memory.address(), memory.byteSize(), Libc.MSG_DONTWAIT)
              >= ATTRIBUTES
          && message.getShort(TYPE) == RTM_NEWNEIGH
          && (message.getShort(STATE) & NUD_INCOMPLETE_OR_FAILED) != 0;
    } finally {
      Libc.close(fd);
    }
  }
}
