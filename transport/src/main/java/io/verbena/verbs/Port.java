package io.verbena.verbs;

import java.util.List;

/** A device's one port. */
public interface Port {
  /** The GID table: one entry for each of the device's addresses. */
  List<GidEntry> gids();

  /** The largest path MTU that every entry of the GID table can carry. */
  Mtu activeMtu();

  /** The P_Key table. */
  List<Integer> pkeys();

  int udpPort();

  IoMode io();

  /**
   * Whether peers other than Verbena, such as Linux rxe and hardware, can talk to every address of
   * this port. If not, {@link #caveats()} says why.
   */
  boolean reachesStandardPeers();

  /** What this port cannot do on this host, in sentences for a user. Usually empty. */
  List<String> caveats();
}
