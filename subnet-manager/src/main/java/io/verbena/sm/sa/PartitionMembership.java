package io.verbena.sm.sa;

import io.verbena.sm.subnet.SubnetPort;
import java.util.Comparator;
import java.util.function.IntPredicate;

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
    if (one.endPort().equals(other.endPort())) {
      return true;
    }
    char[] theirs = other.endPort().pkeys();
    for (char pkey : one.endPort().pkeys()) {
      if (matchesAny(pkey, theirs)) {
        return true;
      }
    }
    return false;
  }

  /** The source's P_Key that reaches the destination in the first allowed partition, or NONE. */
  static int common(
      SubnetPort source, SubnetPort destination, IntPredicate allowed, Comparator<Integer> order) {
    char[] theirs = destination.endPort().pkeys();
    int best = NONE;
    for (char pkey : source.endPort().pkeys()) {
      if (allowed.test(partition(pkey)) && matchesAny(pkey, theirs)) {
        int earlier = best == NONE ? -1 : order.compare(partition(pkey), partition(best));
        best = earlier < 0 || (earlier == 0 && pkey > best) ? pkey : best;
      }
    }
    return best;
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
