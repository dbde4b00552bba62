package io.verbena.link;

import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Mtu;
import java.net.InetAddress;

/**
 * An entry of the GID table.
 *
 * @param interfaceIndex 0 in a simulation
 */
public record LocalAddress(
    InetAddress address, String interfaceName, int interfaceIndex, int interfaceMtu, State state)
    implements GidEntry {
  /** Whether the address can be used. */
  public enum State {
    UP,
    NO_CARRIER,
    /** The host no longer has it. It keeps its index until another address takes that. */
    GONE
  }

  /** Linux's allowance for IPv6, UDP, transport headers and the ICRC, so that we agree with rxe. */
  public static final int HEADROOM = 96;

  public LocalAddress(InetAddress address, String interfaceName, int interfaceMtu) {
    this(address, interfaceName, 0, interfaceMtu, State.UP);
  }

  public LocalAddress gone() {
    return new LocalAddress(address, interfaceName, interfaceIndex, interfaceMtu, State.GONE);
  }

  public boolean isPresent() {
    return state != State.GONE;
  }

  /** Whether both are one address on one interface. */
  public boolean isSameAs(LocalAddress other) {
    return address.equals(other.address) && interfaceIndex == other.interfaceIndex;
  }

  @Override
  public Gid gid() {
    return Gid.of(address);
  }

  @Override
  public Mtu activeMtu() {
    return mtuWithin(interfaceMtu - HEADROOM);
  }

  /** The largest path MTU of no more than so many bytes, or else the least that there is. */
  public static Mtu mtuWithin(int bytes) {
    int fits = Integer.highestOneBit(Math.max(1, bytes));
    return Mtu.ofBytes(Math.clamp(fits, Mtu.MTU_256.bytes(), Mtu.MTU_4096.bytes()));
  }
}
