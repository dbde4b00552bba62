package io.verbena.fabric;

import io.verbena.verbs.Gid;

/**
 * A switch, or an adapter port.
 *
 * @param address empty for a switch
 * @param lid 0 if it has none, or runs elsewhere
 * @param state the port's, {@link #LENT} or {@link #ELSEWHERE}
 * @param place the UDP address of its process; empty unless the fabric is split
 */
public record NodeReport(
    String name, String description, String address, Gid gid, int lid, String state, String place) {
  /** A Java program has the adapter open. */
  static final String LENT = "LENT";

  static final String ELSEWHERE = "ELSEWHERE";
}
