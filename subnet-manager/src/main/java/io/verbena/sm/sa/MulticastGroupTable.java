package io.verbena.sm.sa;

import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.sa.MulticastGroup.Member;
import io.verbena.sm.settings.Partition;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.subnet.SubnetPort;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The multicast groups that exist, and their LIDs. */
final class MulticastGroupTable {
  static final int NO_MLID = 0;

  private static final int ALL_MLIDS = SmpFields.PERMISSIVE_LID - SmpFields.FIRST_MULTICAST_LID;
  private static final int MAX_HOP_LIMIT = 255;

  private final Map<SaGid, MulticastGroup> byMgid = new LinkedHashMap<>();
  private final BitSet usedMlids = new BitSet();

  /** How many groups have each MLID. Only solicited-node groups share one. */
  private final Map<Integer, Integer> mlidUsers = new HashMap<>();

  /** By {@link SaGid#solicitedNodePrefix}. */
  private final Map<SaGid, Integer> solicitedNodeMlids = new HashMap<>();

  private final AliasGuids aliases;
  private final Runnable groupsChanged;
  private final Consumer<String> warnings;
  private final InformInfoSubscriptions subscriptions;
  private int capacity = ALL_MLIDS;

  MulticastGroupTable(
      Runnable groupsChanged,
      Consumer<String> warnings,
      InformInfoSubscriptions subscriptions,
      AliasGuids aliases) {
    this.aliases = aliases;
    this.groupsChanged = groupsChanged;
    this.warnings = warnings;
    this.subscriptions = subscriptions;
  }

  @Nullable MulticastGroup find(SaGid mgid) {
    return byMgid.get(mgid);
  }

  /** The group with this MGID, or none. */
  List<MulticastGroup> named(SaGid mgid) {
    MulticastGroup group = find(mgid);
    return group == null ? List.of() : List.of(group);
  }

  Collection<MulticastGroup> all() {
    return byMgid.values();
  }

  /** How many MLIDs the smallest switch can forward. */
  int capacity() {
    return capacity;
  }

  /** The MLID for a new group, or {@link #NO_MLID}. The lowest free one keeps the tables short. */
  int mlidFor(SaGid mgid, SaPolicy policy) {
    SaGid prefix = mgid.solicitedNodePrefix();
    Integer shared = prefix == null ? null : solicitedNodeMlids.get(prefix);
    if (shared != null && policy.settings().get(SmSetting.CONSOLIDATE_IPV6_SNM_REQ)) {
      return shared;
    }
    int free = usedMlids.nextClearBit(0);
    return free < capacity ? SmpFields.FIRST_MULTICAST_LID + free : NO_MLID;
  }

  void add(MulticastGroup group, Subnet subnet) {
    byMgid.put(group.mgid(), group);
    usedMlids.set(group.mlid() - SmpFields.FIRST_MULTICAST_LID);
    mlidUsers.merge(group.mlid(), 1, Integer::sum);
    SaGid prefix = group.mgid().solicitedNodePrefix();
    if (prefix != null) {
      solicitedNodeMlids.putIfAbsent(prefix, group.mlid());
    }
    subscriptions.announce(InformInfoSubscriptions.GROUP_CREATED, group, subnet);
  }

  /** Takes on a member of the previous master's, in a group with the MLID that it had there. */
  void inherit(byte[] record, Subnet subnet) {
    SaGid mgid = SaGid.read(record, McMemberRecord.MGID.offset());
    int mlid = McMemberRecord.MLID.get(record);
    int rate = PathRate.rank(McMemberRecord.RATE.get(record));
    int joinState = McMemberRecord.JOIN_STATE.get(record);
    if (!mgid.isMulticast()
        || rate < 0
        || mlid < SmpFields.FIRST_MULTICAST_LID
        || mlid == SmpFields.PERMISSIVE_LID) {
      return;
    }
    MulticastGroup group = find(mgid);
    if (group == null) {
      group =
          new MulticastGroup(
              record, mlid, McMemberRecord.MTU.get(record), rate, McMemberRecord.LIFE.get(record));
      add(group, subnet);
    }
    SaGid port = SaGid.read(record, McMemberRecord.PORT_GID.offset());
    group.members.put(
        port.low(), new Member(port, joinState, McMemberRecord.PROXY_JOIN.get(record) == 1));
  }

  /** Stores a port's part in a group. A join state of 0 takes it out. */
  void update(MulticastGroup group, Member member, Subnet subnet) {
    long guid = member.gid().low();
    Member old =
        member.joinState() == 0 ? group.members.remove(guid) : group.members.put(guid, member);
    if (old == null || member.joinState() == 0 || old.receives() != member.receives()) {
      groupsChanged.run();
    }
    if (!member.isFull()) {
      removeIfUnused(group, subnet);
    }
  }

  List<MulticastGroup> joinedBy(long guid) {
    return all().stream().filter(group -> group.members.containsKey(guid)).toList();
  }

  /** Takes a GUID out of all its groups. */
  void removeMember(long guid, Subnet subnet) {
    for (MulticastGroup group : joinedBy(guid)) {
      update(group, new Member(new SaGid(0, guid), 0, false), subnet);
    }
  }

  /** The ports that each MLID must reach, whichever of its groups and of their GUIDs joined. */
  List<MulticastTreeMembers> trees() {
    Map<Integer, Map<Long, Boolean>> receivesByMlid = new LinkedHashMap<>();
    for (MulticastGroup group : all()) {
      group.members.forEach(
          (guid, member) ->
              receivesByMlid
                  .computeIfAbsent(group.mlid(), _ -> new LinkedHashMap<>())
                  .merge(aliases.portGuid(guid), member.receives(), Boolean::logicalOr));
    }
    return receivesByMlid.entrySet().stream()
        .map(
            tree ->
                new MulticastTreeMembers(
                    tree.getKey(), guids(tree.getValue(), true), guids(tree.getValue(), false)))
        .toList();
  }

  private static long[] guids(Map<Long, Boolean> receives, boolean receiving) {
    return receives.entrySet().stream()
        .filter(port -> port.getValue() == receiving)
        .mapToLong(Map.Entry::getKey)
        .toArray();
  }

  private void removeIfUnused(MulticastGroup group, Subnet subnet) {
    if (!group.configured && group.members.values().stream().noneMatch(Member::isFull)) {
      if (!group.members.isEmpty()) {
        group.members.clear();
        groupsChanged.run();
      }
      byMgid.remove(group.mgid());
      if (mlidUsers.computeIfPresent(group.mlid(), (_, users) -> users == 1 ? null : users - 1)
          == null) {
        usedMlids.clear(group.mlid() - SmpFields.FIRST_MULTICAST_LID);
        solicitedNodeMlids.values().remove(group.mlid());
      }
      subscriptions.announce(InformInfoSubscriptions.GROUP_DELETED, group, subnet);
    }
  }

  /** Makes the configured groups, and drops members that left the subnet or the partition. */
  void reconcile(Subnet subnet, SaPolicy policy) {
    capacity = ALL_MLIDS;
    for (SubnetNode node : subnet.nodes()) {
      int size = SwitchInfo.MULTICAST_FDB_CAP.get(node.switchInfo());
      capacity = size == 0 ? capacity : Math.min(capacity, size);
    }
    for (MulticastGroup group : all()) {
      group.configured = false;
      if (group
          .members
          .keySet()
          .removeIf(guid -> !belongs(subnet.portWithGuid(aliases.portGuid(guid)), group))) {
        groupsChanged.run();
      }
    }
    for (Partition partition : policy.partitions().all()) {
      partition.groups().forEach(wanted -> configure(wanted, partition, subnet, policy));
    }
    List.copyOf(all()).forEach(group -> removeIfUnused(group, subnet));
  }

  private static boolean belongs(@Nullable SubnetPort port, MulticastGroup group) {
    return port != null && PartitionMembership.isMember(port, group.pkey());
  }

  private void configure(
      Partition.Group wanted, Partition partition, Subnet subnet, SaPolicy policy) {
    SaGid mgid = new SaGid(wanted.mgidHigh(), wanted.mgidLow());
    MulticastGroup old = find(mgid);
    int mlid = old == null ? mlidFor(mgid, policy) : old.mlid();
    if (mlid == NO_MLID) {
      warnings.accept(
          "Multicast group %s has no MLID: all %d are in use.".formatted(mgid, capacity));
      return;
    }
    byte[] record = new byte[McMemberRecord.LAYOUT.length()];
    mgid.write(record, McMemberRecord.MGID.offset());
    McMemberRecord.QKEY.set(record, wanted.qKey());
    McMemberRecord.PKEY.set(record, partition.pKey() | PartitionMembership.FULL_MEMBER);
    McMemberRecord.TCLASS.set(record, wanted.trafficClass());
    McMemberRecord.SL.set(record, wanted.ownSl() ? wanted.sl() : policy.usableSl(wanted.sl()));
    McMemberRecord.FLOW_LABEL.set(record, wanted.flowLabel());
    McMemberRecord.HOP_LIMIT.set(
        record, mgid.scope() == SaGid.LINK_LOCAL_SCOPE ? 0 : MAX_HOP_LIMIT);
    MulticastGroup group =
        new MulticastGroup(
            record,
            mlid,
            wanted.mtu(),
            policy.usableRate(PathRate.rank(wanted.rate())),
            policy.packetLife());
    group.configured = true;
    if (old == null) {
      add(group, subnet);
    } else if (old.members.isEmpty()) {
      byMgid.put(mgid, group);
    } else {
      old.configured = true;
      if (!Arrays.equals(old.record(), group.record())) {
        warnings.accept(
            "Multicast group %s keeps its old settings while it has members.".formatted(mgid)
                + " Restart the subnet manager to make them join again.");
      }
    }
  }

  void clear() {
    byMgid.clear();
    usedMlids.clear();
    mlidUsers.clear();
    solicitedNodeMlids.clear();
  }
}
