package io.verbena.verbs;

import java.net.InetAddress;

/** A local address, as an entry of a GID table. */
public interface GidEntry {
  Gid gid();

  InetAddress address();

  String interfaceName();

  /** The interface's own MTU, in bytes of IP packet. */
  int interfaceMtu();

  /** The largest path MTU whose packets fit the interface. */
  Mtu activeMtu();
}
