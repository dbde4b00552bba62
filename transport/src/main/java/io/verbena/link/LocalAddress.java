package io.verbena.link;

import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Mtu;
import java.net.InetAddress;
import java.util.stream.Stream;

/** An entry of the GID table. */
public record LocalAddress(InetAddress address, String interfaceName, int interfaceMtu)
    implements GidEntry {
  /** Linux's allowance for IPv6, UDP, transport headers and the ICRC, so that we agree with rxe. */
  public static final int HEADROOM = 96;

  @Override
  public Gid gid() {
    return Gid.of(address);
  }

  public boolean carries(Mtu mtu) {
    return mtu.bytes() + HEADROOM <= interfaceMtu;
  }

  @Override
  public Mtu activeMtu() {
    return Stream.of(Mtu.values()).filter(this::carries).reduce(Mtu.MTU_256, (_, next) -> next);
  }
}
