package io.verbena.sm.port;

import io.verbena.packet.mad.SmpFields;
import org.jspecify.annotations.Nullable;

/**
 * The other end of a MAD. A response goes to the address that its request came from.
 *
 * @param pathBits which of our own port's LIDs is used
 * @param pkeyIndex an index into our own port's P_Key table
 */
public record MadPeer(
    int lid, int queuePair, int sl, int pathBits, int pkeyIndex, @Nullable Global global) {
  /** Where a directed-route SMP is sent: its path is inside it. */
  public static final MadPeer DIRECTED = of(SmpFields.PERMISSIVE_LID, 0);

  /** An address on SL 0 in our first partition, with no GRH. */
  public static MadPeer of(int lid, int queuePair) {
    return new MadPeer(lid, queuePair, 0, 0, 0, null);
  }

  /** What a GRH adds: the other end's GID, and the index of ours. */
  public record Global(long prefix, long guid, int gidIndex, int trafficClass, int flowLabel) {}
}
