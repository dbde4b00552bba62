package io.verbena.fabric;

import io.verbena.verbs.Gid;
import java.util.List;
import java.util.stream.Stream;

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
  static final int WORDS = 8;

  List<String> encode() {
    return Stream.<Object>of(name, description, address, gid.high(), gid.low(), lid, state, place)
        .map(String::valueOf)
        .toList();
  }

  static NodeReport decode(List<String> words) {
    Gid gid = new Gid(Long.parseLong(words.get(3)), Long.parseLong(words.get(4)));
    return new NodeReport(
        words.get(0),
        words.get(1),
        words.get(2),
        gid,
        Integer.parseInt(words.get(5)),
        words.get(6),
        words.get(7));
  }
}
