package io.verbena.link;

import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Mtu;
import java.net.InetAddress;

/** An entry of the GID table. */
public record LocalAddress(InetAddress address, String interfaceName, int interfaceMtu)
    implements GidEntry {
  /** Linux's allowance for IPv6, UDP, transport headers and the ICRC, so that we agree with rxe. */
  public static final int HEADROOM = 96;

  @Override
  public Gid gid() {
    return Gid.of(address);
  }

  @Override
  public Mtu activeMtu() {
    int fits = Integer.highestOneBit(Math.max(1, interfaceMtu - HEADROOM));
    return Mtu.ofBytes(Math.clamp(fits, Mtu.MTU_256.bytes(), Mtu.MTU_4096.bytes()));
  }
}
