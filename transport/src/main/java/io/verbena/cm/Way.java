package io.verbena.cm;

import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;

/**
 * How to reach an IP address.
 *
 * @param local the IP address of this end
 * @param record the SA's PathRecord; empty on Ethernet
 */
public record Way(
    Gid local,
    Gid remote,
    AddressVector path,
    int pkeyIndex,
    Mtu mtu,
    @SuppressWarnings("ArrayRecordComponent") byte[] record) {
  public Ends ends(int localPort, int remotePort) {
    return new Ends(local, localPort, remote, remotePort);
  }
}
