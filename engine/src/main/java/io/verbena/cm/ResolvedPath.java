package io.verbena.cm;

import io.verbena.packet.mad.SaFields;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import java.util.OptionalInt;

/**
 * How to reach an IP address.
 *
 * @param local the IP address of this end
 * @param record the SA's PathRecord; empty on Ethernet
 */
public record ResolvedPath(
    Gid local,
    Gid remote,
    AddressVector path,
    int pkeyIndex,
    Mtu mtu,
    @SuppressWarnings("ArrayRecordComponent") byte[] record) {
  /** The PathRecord's rate code, or 0 on Ethernet. */
  public int rate() {
    return record.length == 0 ? 0 : SaFields.PathRecord.RATE.get(record);
  }

  /** The PathRecord's exponent for the packet lifetime. */
  public OptionalInt packetLifeTime() {
    return record.length == 0
        ? OptionalInt.empty()
        : OptionalInt.of(SaFields.PathRecord.LIFE.get(record));
  }

  public CmAddresses addresses(int localPort, int remotePort) {
    return new CmAddresses(local, localPort, remote, remotePort);
  }
}
