package io.verbena.sm.settings;

import io.verbena.sm.topology.NodeType;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * A partition, with all its definitions in partitions.conf merged.
 *
 * @param pKey the low 15 bits
 * @param sl the SL of paths in it
 * @param groups the multicast groups that always exist, its IPoIB broadcast group among them
 */
public record Partition(String name, int pKey, int sl, List<Group> groups, Members members) {
  public static final int DEFAULT_P_KEY = 0x7fff;
  public static final int FULL_MEMBER_BIT = 0x8000;

  /**
   * The order in which OpenSM, on a little-endian host, fills P_Key tables and tries partitions for
   * a path: by the low byte, and then the high one. Hosts' settings name partitions by index.
   */
  public static final Comparator<Integer> ORDER =
      Comparator.comparingInt(pKey -> Character.reverseBytes((char) pKey.intValue()));

  /** How a port belongs to a partition. */
  public enum Membership {
    NONE,
    LIMITED,
    FULL,
    /** Both keys if {@link SmSetting#ALLOW_BOTH_PKEYS}, and otherwise full. */
    BOTH;

    public boolean isFull() {
      return this == FULL || this == BOTH;
    }
  }

  /**
   * A multicast group. The MGID has its scope and P_Key in place; MTU and rate are SA codes.
   *
   * @param ownSl its own line gives its SL, which then holds without QoS too
   */
  public record Group(
      long mgidHigh,
      long mgidLow,
      int qKey,
      int mtu,
      int rate,
      int sl,
      int trafficClass,
      int flowLabel,
      boolean ownSl) {}

  /** One mention of ports. Of those that cover a port, the one latest in the file counts. */
  record Rule(int sequence, Membership membership, boolean index0) {
    static final Rule ABSENT = new Rule(-1, Membership.NONE, false);

    Rule orLater(Rule other) {
      return other.sequence > sequence ? other : this;
    }
  }

  record Members(Map<Long, Rule> byGuid, Map<NodeType, Rule> byType, Rule self) {}

  /** How an end port belongs; {@code self} is whether it is this subnet manager's own. */
  public Membership membership(long portGuid, NodeType type, boolean self) {
    Membership stated = rule(portGuid, type, self).membership();
    // Limited members could not reach the SA otherwise.
    return self && pKey == DEFAULT_P_KEY && !stated.isFull() ? Membership.FULL : stated;
  }

  Rule rule(long portGuid, NodeType type, boolean self) {
    return members
        .byType()
        .getOrDefault(type, Rule.ABSENT)
        .orLater(members.byGuid().getOrDefault(portGuid, Rule.ABSENT))
        .orLater(self ? members.self() : Rule.ABSENT);
  }
}
