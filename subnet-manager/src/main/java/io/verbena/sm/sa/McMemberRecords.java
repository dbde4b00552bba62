package io.verbena.sm.sa;

import static io.verbena.packet.mad.SaFields.McMemberRecord.FLOW_LABEL;
import static io.verbena.packet.mad.SaFields.McMemberRecord.HOP_LIMIT;
import static io.verbena.packet.mad.SaFields.McMemberRecord.JOIN_STATE;
import static io.verbena.packet.mad.SaFields.McMemberRecord.LIFE;
import static io.verbena.packet.mad.SaFields.McMemberRecord.LIFE_SELECTOR;
import static io.verbena.packet.mad.SaFields.McMemberRecord.MGID;
import static io.verbena.packet.mad.SaFields.McMemberRecord.MTU;
import static io.verbena.packet.mad.SaFields.McMemberRecord.MTU_SELECTOR;
import static io.verbena.packet.mad.SaFields.McMemberRecord.PKEY;
import static io.verbena.packet.mad.SaFields.McMemberRecord.PORT_GID;
import static io.verbena.packet.mad.SaFields.McMemberRecord.QKEY;
import static io.verbena.packet.mad.SaFields.McMemberRecord.RATE;
import static io.verbena.packet.mad.SaFields.McMemberRecord.RATE_SELECTOR;
import static io.verbena.packet.mad.SaFields.McMemberRecord.SCOPE;
import static io.verbena.packet.mad.SaFields.McMemberRecord.SL;
import static io.verbena.packet.mad.SaFields.McMemberRecord.TCLASS;

import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.sa.MulticastGroup.Member;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.subnet.SubnetPort;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers one MCMemberRecord request: a search, a join or a leave. */
final class McMemberRecords {
  private static final int IPV4_SIGNATURE = 0x401B;
  private static final int IPV6_SIGNATURE = 0x601B;
  private static final long SA_SIGNATURE = 0xA01B;
  private static final long IPV4_BROADCAST = 0xFFFFFFFFL;

  private final MulticastGroupTable groups;
  private final SaPolicy policy;
  private final SaQuery query;
  private final ValueSelector mtu;
  private final ValueSelector rate;
  private final ValueSelector life;

  McMemberRecords(MulticastGroupTable groups, SaPolicy policy, SaQuery query)
      throws SaStatusException {
    this.groups = groups;
    this.policy = policy;
    this.query = query;
    mtu = ValueSelector.ofMtu(query, MTU_SELECTOR, MTU);
    rate = ValueSelector.ofRate(query, RATE_SELECTOR, RATE);
    life = ValueSelector.ofLife(query, LIFE_SELECTOR, LIFE);
  }

  /** A trusted client gets a record for each member. Others get one for each group. */
  void search(SaResponse response) throws SaStatusException {
    query.skipMatch(PORT_GID, PKEY, MTU_SELECTOR, MTU, RATE_SELECTOR, RATE, LIFE_SELECTOR, LIFE);
    // A standby has to carry on the groups of every partition.
    boolean isStandby = query.isTrusted() && query.requester.has(PortInfo.IS_SM);
    for (MulticastGroup group : query.has(MGID) ? groups.named(query.gid(MGID)) : groups.all()) {
      if (!(isStandby || PartitionMembership.isMember(query.requester, group.pkey()))
          || !isInPartitionOf(group)
          || !group.suits(mtu, rate, life)) {
        continue;
      }
      if (query.has(PORT_GID)) {
        Member member = group.members.get(query.gid(PORT_GID).low());
        if (member != null && query.matches(group.record(member))) {
          response.add(query.isTrusted() ? group.record(member) : group.record());
        }
      } else if (query.isTrusted()) {
        for (Member member : group.members.values()) {
          response.offer(query, group.record(member));
        }
      } else {
        response.offer(query, group.record());
      }
    }
  }

  void join(SaResponse response) throws SaStatusException {
    SubnetPort port = subject();
    MulticastGroup existing = groups.find(query.gid(MGID));
    MulticastGroup group = existing == null ? newGroup(port) : existing;
    if (policy.settings().get(SmSetting.MCGROUP_JOIN_VALIDATION)) {
      checkAgreement(port, group);
    }
    if (!group.suits(mtu, rate, life)) {
      throw refusal(port, group, "it asked for another MTU, rate or packet lifetime");
    }
    checkFit(port, group);
    Member old = group.members.get(query.gid(PORT_GID).low());
    SaStatusException.unless(mayChange(old, port, group), SaFields.REQUEST_INVALID);
    Member member =
        new Member(
            query.gid(PORT_GID),
            query.get(JOIN_STATE) | (old == null ? 0 : old.joinState()),
            old == null ? !port.equals(query.requester) : old.byProxy());
    if (existing == null) {
      groups.add(group, query.subnet);
    }
    groups.update(group, member, query.subnet);
    response.add(group.record(member));
  }

  void leave(SaResponse response) throws SaStatusException {
    SubnetPort port = subject();
    MulticastGroup group = groups.find(query.gid(MGID));
    Member old = group == null ? null : group.members.get(query.gid(PORT_GID).low());
    int leaving = query.get(JOIN_STATE);
    if (group == null
        || old == null
        || (leaving & ~old.joinState()) != 0
        || !mayChange(old, port, group)) {
      throw new SaStatusException(SaFields.REQUEST_INVALID);
    }
    groups.update(
        group, new Member(old.gid(), old.joinState() & ~leaving, old.byProxy()), query.subnet);
    Member gone = new Member(old.gid(), 0, old.byProxy());
    response.add(group.record(group.members.getOrDefault(old.gid().low(), gone)));
  }

  /** The port that joins or leaves. */
  private SubnetPort subject() throws SaStatusException {
    query.require(MGID, PORT_GID, JOIN_STATE);
    SubnetPort port = query.requirePort(query.gid(PORT_GID));
    SaStatusException.unless(query.get(JOIN_STATE) != 0, SaFields.REQUEST_INVALID);
    return port;
  }

  /** A port's own join is its own to change. One made by proxy is open to the whole partition. */
  private boolean mayChange(@Nullable Member old, SubnetPort port, MulticastGroup group) {
    return port.equals(query.requester)
        || ((old == null || old.byProxy())
            && PartitionMembership.isMember(query.requester, group.pkey()));
  }

  private boolean isInPartitionOf(MulticastGroup group) {
    return PartitionMembership.match(
        query.get(PKEY, group.pkey() | PartitionMembership.FULL_MEMBER), group.pkey());
  }

  private void checkAgreement(SubnetPort port, MulticastGroup group) throws SaStatusException {
    for (SaComponent component : List.of(QKEY, TCLASS, SL, FLOW_LABEL, HOP_LIMIT)) {
      if (!query.allows(component, group.get(component))) {
        throw refusal(port, group, "it asked for another " + component.field().name());
      }
    }
    if (!isInPartitionOf(group)) {
      throw refusal(port, group, "it asked for another P_Key");
    }
  }

  private static void checkFit(SubnetPort port, MulticastGroup group) throws SaStatusException {
    if (!PartitionMembership.isMember(port, group.pkey())) {
      throw refusal(
          port,
          group,
          "it is not in partition 0x%04x".formatted(PartitionMembership.partition(group.pkey())));
    }
    if (linkMtu(port) < group.mtu()) {
      throw refusal(
          port,
          group,
          "its link's MTU is %d, and the group's is %d (mtu=%d)"
              .formatted(128 << linkMtu(port), 128 << group.mtu(), group.mtu()));
    }
    if (PathRate.ofLink(port) < group.rate()) {
      throw refusal(
          port,
          group,
          "its link runs at %s, and the group at %s (rate=%d)"
              .formatted(
                  PathRate.describe(PathRate.ofLink(port)),
                  PathRate.describe(group.rate()),
                  group.get(RATE)));
    }
  }

  private static int linkMtu(SubnetPort port) {
    SubnetPort peer = port.peer();
    return Math.min(PathProperties.mtuOf(port), PathProperties.mtuOf(peer == null ? port : peer));
  }

  private static SaStatusException refusal(SubnetPort port, MulticastGroup group, String cause) {
    return new SaStatusException(
        SaFields.REQUEST_INVALID,
        "%s cannot join multicast group %s: %s.".formatted(port, group.mgid(), cause));
  }

  /** The group that the request would create. */
  private MulticastGroup newGroup(SubnetPort port) throws SaStatusException {
    SaStatusException.unless(
        (query.get(JOIN_STATE) & MulticastGroup.FULL) != 0, SaFields.REQUEST_INVALID);
    query.require(QKEY, PKEY, SL, FLOW_LABEL, TCLASS);
    SaGid mgid = query.gid(MGID);
    if (!mgid.equals(SaGid.ZERO)) {
      checkMgid(port, mgid);
    }
    int grantedMtu = mtu.grant(linkMtu(port));
    int grantedRate = rate.grant(PathRate.ofLink(port));
    int grantedLife = life.grant(policy.packetLife());
    SaStatusException.unless(
        grantedMtu != ValueSelector.UNMET
            && grantedRate != ValueSelector.UNMET
            && grantedLife != ValueSelector.UNMET,
        SaFields.REQUEST_INVALID);
    int mlid = groups.mlidFor(mgid, policy);
    if (mlid == MulticastGroupTable.NO_MLID) {
      throw new SaStatusException(
          SaFields.NO_RESOURCES,
          "No more multicast groups can be made: the smallest switch holds %d."
              .formatted(groups.capacity()));
    }
    byte[] record = query.record();
    (mgid.equals(SaGid.ZERO) ? generateMgid(port, mlid) : mgid).write(record, MGID.offset());
    // Limited members send with their own key, and reach only the full ones.
    PKEY.set(record, query.get(PKEY) | PartitionMembership.FULL_MEMBER);
    HOP_LIMIT.set(record, query.get(HOP_LIMIT, 0));
    return new MulticastGroup(
        record, mlid, grantedMtu, policy.usableRate(grantedRate), grantedLife);
  }

  private void checkMgid(SubnetPort port, SaGid mgid) throws SaStatusException {
    SaStatusException.unless(mgid.isMulticast(), SaFields.REQUEST_INVALID);
    if (!policy.settings().get(SmSetting.IPOIB_MCGROUP_CREATION_VALIDATION)) {
      return;
    }
    if (mgid.signature() == IPV4_SIGNATURE || mgid.signature() == IPV6_SIGNATURE) {
      // An IP group belongs to the link that its partition's broadcast group defines.
      long high = (mgid.high() & 0xFFFF_0000_FFFF_0000L) | ((long) IPV4_SIGNATURE << 32);
      SaGid broadcast = new SaGid(high, IPV4_BROADCAST);
      MulticastGroup link = groups.find(broadcast);
      if (link != null) {
        checkAgreement(port, link);
      }
      SaStatusException.unless(link != null || mgid.equals(broadcast), SaFields.REQUEST_INVALID);
    } else {
      boolean ours = mgid.signature() == SA_SIGNATURE && mgid.scope() == SaGid.LINK_LOCAL_SCOPE;
      SaStatusException.unless(mgid.flags() <= 1 && !ours, SaFields.REQUEST_INVALID);
    }
  }

  /** An MGID for a client that names none: our signature, the subnet's prefix, and a number. */
  private SaGid generateMgid(SubnetPort port, int mlid) {
    long prefix = SaGid.of(port).high();
    long head = 0xFF10 | query.get(SCOPE, SaGid.LINK_LOCAL_SCOPE);
    long high = head << 48 | SA_SIGNATURE << 32 | prefix >>> 32;
    long low = prefix << 32 | mlid;
    while (groups.find(new SaGid(high, low)) != null) {
      low += 1 << 16;
    }
    return new SaGid(high, low);
  }
}
