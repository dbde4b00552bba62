package io.verbena.shim.uverbs;

import io.verbena.device.SoftQueuePair;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.program.UserQuota;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;

/** Attaches one queue pair to groups, and counts that against its user's quota. */
final class MulticastAttachments {
  private static final String GROUPS = "multicast groups";

  private final SoftQueuePair queuePair;
  private final UserQuota user;

  /** What the quota calls the members of each group. */
  private final Map<Gid, String> attached = new HashMap<>();

  MulticastAttachments(SoftQueuePair queuePair, UserQuota user) {
    this.queuePair = queuePair;
    this.user = user;
  }

  void attach(Gid group, OptionalInt source) {
    if (attached.containsKey(group)) {
      return;
    }
    String members =
        "queue pairs in group %s at GID %d"
            .formatted(group.toAddress().getHostAddress(), source.orElse(0));
    boolean first = !user.has(members);
    user.take(GROUPS, first ? 1 : 0, DeviceLimits.of(Limit.MULTICAST_GROUPS));
    user.take(members, 1, DeviceLimits.of(Limit.MULTICAST_GROUP_MEMBERS));
    try {
      queuePair.attachMulticast(group, source);
    } catch (RuntimeException e) {
      giveBack(members);
      throw e;
    }
    attached.put(group, members);
  }

  void detach(Gid group) {
    queuePair.detachMulticast(group);
    String members = attached.remove(group);
    if (members != null) {
      giveBack(members);
    }
  }

  private void giveBack(String members) {
    user.giveBack(members, 1);
    user.giveBack(GROUPS, user.has(members) ? 0 : 1);
  }

  /** The queue pair has been destroyed, and so has left its groups. */
  void close() {
    attached.values().forEach(this::giveBack);
  }
}
