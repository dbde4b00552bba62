package io.verbena.link;

import io.verbena.verbs.Gid;

/** What the host's routes say of the way to a peer. */
public interface RouteTable {
  /** For a link that carries whatever its interface does. */
  RouteTable DIRECT = (source, _) -> Entry.direct(source);

  /**
   * One way.
   *
   * @param ipMtu the longest IP packet that it carries
   * @param interfaceIndex the interface that packets have to name, or 0 if they take it unasked
   * @param local whether the peer is on this host
   */
  record Entry(int ipMtu, int hopLimit, int interfaceIndex, boolean local) {
    public static final int DEFAULT_HOP_LIMIT = 64;

    public static Entry direct(LocalAddress source) {
      return new Entry(source.interfaceMtu(), DEFAULT_HOP_LIMIT, 0, false);
    }
  }

  /** Called inside any engine. A peer that has no route gets {@link Entry#direct}. */
  Entry find(LocalAddress source, Gid destination);

  /** The address that the host would send from, or {@link Gid#ZERO} if it has no preference. */
  default Gid sourceFor(Gid destination) {
    return Gid.ZERO;
  }
}
