package io.verbena.verbs;

import java.util.List;

/** A device's one port. */
public interface Port {
  /** What a port is plugged into. */
  enum LinkLayer {
    ETHERNET,
    INFINIBAND
  }

  /** How far a subnet manager has brought a port. Only an active one carries data. */
  enum State {
    DOWN,
    INIT,
    ARMED,
    ACTIVE
  }

  default LinkLayer linkLayer() {
    return LinkLayer.ETHERNET;
  }

  default State state() {
    return State.ACTIVE;
  }

  /** The first of the port's LIDs; 0 on Ethernet, and until a subnet manager gives it one. */
  default int lid() {
    return 0;
  }

  /** The port has 2 to this power LIDs. */
  default int lmc() {
    return 0;
  }

  /** The LID of the master subnet manager, or 0. */
  default int smLid() {
    return 0;
  }

  /**
   * The GID table: one entry for each of the device's addresses. An address that the host has given
   * up keeps its entry until another takes that index.
   */
  List<GidEntry> gids();

  /** The largest path MTU that every entry of the GID table can carry. */
  Mtu activeMtu();

  /** The P_Key table. On InfiniBand the subnet manager fills it, and an unused entry is 0. */
  List<Integer> pkeys();

  /** The UDP port of RoCEv2; 0 on InfiniBand. */
  int udpPort();

  IoMode io();

  /**
   * Whether peers other than Verbena, such as Linux rxe and hardware, can talk to every address of
   * this port. If not, {@link #caveats()} says why, unless the port is in a soft fabric.
   */
  boolean reachesStandardPeers();

  /** What this port cannot do on this host, in sentences for a user. Usually empty. */
  List<String> caveats();
}
