package io.verbena.host;

import io.verbena.socket.IpFamily;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;

/** Asks Linux about a host on the local link. */
public final class NeighbourTable {
  private static final int RTM_GETNEIGH = 30;
  private static final int NDA_DST = 1;
  private static final int STATE_IN_NDMSG = 8;
  private static final int NUD_INCOMPLETE_OR_FAILED = 0x01 | 0x20;

  private NeighbourTable() {}

  /** Whether ARP or neighbour discovery gets no answer. False for a host behind a router. */
  public static boolean isUnresolved(int interfaceIndex, Gid neighbour) {
    ByteBuffer question =
        Netlink.body().putInt(IpFamily.of(neighbour).domain()).putInt(interfaceIndex).putInt(0);
    Netlink.put(question, NDA_DST, neighbour);
    return Netlink.ask(RTM_GETNEIGH, 0, question).stream()
        .anyMatch(answer -> (answer.getShort(STATE_IN_NDMSG) & NUD_INCOMPLETE_OR_FAILED) != 0);
  }
}
