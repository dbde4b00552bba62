package io.verbena.sm.sa;

import io.verbena.packet.mad.Sa.McMemberRecord;
import io.verbena.packet.mad.Smp;
import io.verbena.packet.mad.Smp.SwitchInfo;
import io.verbena.sm.sa.Group.Member;
import io.verbena.sm.settings.Partition;
import io.verbena.sm.subnet.Node;
import io.verbena.sm.subnet.Port;
import io.verbena.sm.subnet.Subnet;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The multicast groups that exist, and their LIDs. */
final class Groups {
  static final int NO_MLID = 0;

  private static final int ALL_MLIDS = Smp.PERMISSIVE_LID - Smp.FIRST_MULTICAST_LID;
  private static final int MAX_HOP_LIMIT = 255;

  private final Map<Gid, Group> byMgid = new LinkedHashMap<>();
  private final BitSet usedMlids = new BitSet();
  private final SubnetAdministrator.Listener listener;
  private final Subscriptions subscriptions;
  private int capacity = ALL_MLIDS;

  Groups(SubnetAdministrator.Listener listener, Subscriptions subscriptions) {
    this.listener = listener;
    this.subscriptions = subscriptions;
  }

  @Nullable Group find(Gid mgid) {
    return byMgid.get(mgid);
  }

  /** The group with this MGID, or none. */
  List<Group> named(Gid mgid) {
    Group group = find(mgid);
    return group == null ? List.of() : List.of(group);
  }

  Collection<Group> all() {
    return byMgid.values();
  }

  /** How many MLIDs the smallest switch can forward. */
  int capacity() {
    return capacity;
  }

  /** The lowest MLID that no group has, which keeps the tables short, or {@link #NO_MLID}. */
  int freeMlid() {
    int free = usedMlids.nextClearBit(0);
    return free < capacity ? Smp.FIRST_MULTICAST_LID + free : NO_MLID;
  }

  void add(Group group, Subnet subnet) {
    byMgid.put(group.mgid(), group);
    usedMlids.set(group.mlid() - Smp.FIRST_MULTICAST_LID);
    subscriptions.announce(Subscriptions.GROUP_CREATED, group, subnet);
  }

  /** Stores a port's part in a group. A join state of 0 takes it out. */
  void update(Group group, Member member, Subnet subnet) {
    long guid = member.gid().low();
    Member old =
        member.joinState() == 0 ? group.members.remove(guid) : group.members.put(guid, member);
    if (old == null || member.joinState() == 0 || old.receives() != member.receives()) {
      listener.groupsChanged();
    }
    if (!member.isFull()) {
      removeIfDeserted(group, subnet);
    }
  }

  private void removeIfDeserted(Group group, Subnet subnet) {
    if (!group.configured && group.members.values().stream().noneMatch(Member::isFull)) {
      if (!group.members.isEmpty()) {
        group.members.clear();
        listener.groupsChanged();
      }
      byMgid.remove(group.mgid());
      usedMlids.clear(group.mlid() - Smp.FIRST_MULTICAST_LID);
      subscriptions.announce(Subscriptions.GROUP_DELETED, group, subnet);
    }
  }

  /** Makes the configured groups, and drops members that left the subnet or the partition. */
  void reconcile(Subnet subnet, Policy policy) {
    capacity = ALL_MLIDS;
    for (Node node : subnet.nodes()) {
      int size = SwitchInfo.MULTICAST_FDB_CAP.get(node.switchInfo());
      capacity = size == 0 ? capacity : Math.min(capacity, size);
    }
    for (Group group : all()) {
      group.configured = false;
      if (group.members.keySet().removeIf(guid -> !belongs(subnet.portWithGuid(guid), group))) {
        listener.groupsChanged();
      }
    }
    for (Partition partition : policy.partitions().all()) {
      partition.groups().forEach(wanted -> configure(wanted, partition, subnet, policy));
    }
    List.copyOf(all()).forEach(group -> removeIfDeserted(group, subnet));
  }

  private static boolean belongs(@Nullable Port port, Group group) {
    return port != null && PKeys.isMember(port, group.pkey());
  }

  private void configure(
      Partition.Group wanted, Partition partition, Subnet subnet, Policy policy) {
    Gid mgid = new Gid(wanted.mgidHigh(), wanted.mgidLow());
    Group old = find(mgid);
    int mlid = old == null ? freeMlid() : old.mlid();
    if (mlid == NO_MLID) {
      listener.warn("Multicast group %s has no MLID: all %d are in use.".formatted(mgid, capacity));
      return;
    }
    byte[] record = new byte[McMemberRecord.LAYOUT.length()];
    mgid.write(record, McMemberRecord.MGID.offset());
    McMemberRecord.QKEY.set(record, wanted.qKey());
    McMemberRecord.PKEY.set(record, partition.pKey() | PKeys.FULL_MEMBER);
    McMemberRecord.TCLASS.set(record, wanted.trafficClass());
    McMemberRecord.SL.set(record, policy.usableSl(wanted.sl()));
    McMemberRecord.FLOW_LABEL.set(record, wanted.flowLabel());
    McMemberRecord.HOP_LIMIT.set(record, mgid.scope() == Gid.LINK_LOCAL_SCOPE ? 0 : MAX_HOP_LIMIT);
    Group group =
        new Group(record, mlid, wanted.mtu(), Rate.rank(wanted.rate()), policy.packetLife());
    group.configured = true;
    if (old == null) {
      add(group, subnet);
    } else if (old.members.isEmpty()) {
      byMgid.put(mgid, group);
    } else {
      old.configured = true;
      if (!Arrays.equals(old.record(), group.record())) {
        listener.warn(
            "Multicast group %s keeps its old settings while it has members.".formatted(mgid)
                + " Restart the subnet manager to make them join again.");
      }
    }
  }

  void clear() {
    byMgid.clear();
    usedMlids.clear();
  }
}
