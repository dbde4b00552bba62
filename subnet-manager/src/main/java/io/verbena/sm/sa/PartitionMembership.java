package io.verbena.sm.sa;

import io.verbena.sm.subnet.SubnetPort;

/** Who may talk to whom: two ports share a partition if one at least is a full member of it. */
final class PartitionMembership {
  static final int FULL_MEMBER = 0x8000;
  static final int DEFAULT = 0xFFFF;

  /** No P_Key: an empty slot of a table. */
  static final int NONE = 0;

  private PartitionMembership() {}

  static int partition(int pkey) {
    return pkey & ~FULL_MEMBER;
  }

  static boolean match(int one, int other) {
    return partition(one) == partition(other)
        && partition(one) != NONE
        && ((one | other) & FULL_MEMBER) != 0;
  }

  /** Whether a port is in the partition of a P_Key, as either kind of member. */
  static boolean isMember(SubnetPort port, int pkey) {
    return matchesAny(pkey | FULL_MEMBER, port.endPort().pkeys());
  }

  /** Whether one port may learn of another. */
  static boolean share(SubnetPort one, SubnetPort other) {
    return one.endPort().equals(other.endPort()) || common(one, other, NONE) != NONE;
  }

  /**
   * The first of the source's P_Keys that reaches the destination, or {@link #NONE}.
   *
   * @param partition the only partition to consider, or {@link #NONE} for any
   */
  static int common(SubnetPort source, SubnetPort destination, int partition) {
    char[] theirs = destination.endPort().pkeys();
    for (char pkey : source.endPort().pkeys()) {
      if ((partition == NONE || partition(pkey) == partition) && matchesAny(pkey, theirs)) {
        return pkey;
      }
    }
    return NONE;
  }

  private static boolean matchesAny(int pkey, char[] table) {
    for (char other : table) {
      if (match(pkey, other)) {
        return true;
      }
    }
    return false;
  }
}
