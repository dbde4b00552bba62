package io.verbena.sm.sa;

import static io.verbena.packet.mad.Sa.McMemberRecord.FLOW_LABEL;
import static io.verbena.packet.mad.Sa.McMemberRecord.HOP_LIMIT;
import static io.verbena.packet.mad.Sa.McMemberRecord.JOIN_STATE;
import static io.verbena.packet.mad.Sa.McMemberRecord.LIFE;
import static io.verbena.packet.mad.Sa.McMemberRecord.LIFE_SELECTOR;
import static io.verbena.packet.mad.Sa.McMemberRecord.MGID;
import static io.verbena.packet.mad.Sa.McMemberRecord.MTU;
import static io.verbena.packet.mad.Sa.McMemberRecord.MTU_SELECTOR;
import static io.verbena.packet.mad.Sa.McMemberRecord.PKEY;
import static io.verbena.packet.mad.Sa.McMemberRecord.PORT_GID;
import static io.verbena.packet.mad.Sa.McMemberRecord.QKEY;
import static io.verbena.packet.mad.Sa.McMemberRecord.RATE;
import static io.verbena.packet.mad.Sa.McMemberRecord.RATE_SELECTOR;
import static io.verbena.packet.mad.Sa.McMemberRecord.SCOPE;
import static io.verbena.packet.mad.Sa.McMemberRecord.SL;
import static io.verbena.packet.mad.Sa.McMemberRecord.TCLASS;

import io.verbena.packet.mad.Component;
import io.verbena.packet.mad.Sa;
import io.verbena.sm.sa.Group.Member;
import io.verbena.sm.subnet.Port;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers one MCMemberRecord request: a search, a join or a leave. */
final class McMemberRecords {
  private static final int IPV4_SIGNATURE = 0x401B;
  private static final int IPV6_SIGNATURE = 0x601B;
  private static final long SA_SIGNATURE = 0xA01B;
  private static final long IPV4_BROADCAST = 0xFFFFFFFFL;

  private final Groups groups;
  private final Policy policy;
  private final Query query;
  private final Wish mtu;
  private final Wish rate;
  private final Wish life;

  McMemberRecords(Groups groups, Policy policy, Query query) throws Refusal {
    this.groups = groups;
    this.policy = policy;
    this.query = query;
    mtu = Wish.ofMtu(query, MTU_SELECTOR, MTU);
    rate = Wish.ofRate(query, RATE_SELECTOR, RATE);
    life = Wish.ofLife(query, LIFE_SELECTOR, LIFE);
  }

  /** A trusted client gets a record for each member. Others get one for each group. */
  void search(Answer answer) throws Refusal {
    query.settle(PORT_GID, PKEY, MTU_SELECTOR, MTU, RATE_SELECTOR, RATE, LIFE_SELECTOR, LIFE);
    for (Group group : query.has(MGID) ? groups.named(query.gid(MGID)) : groups.all()) {
      if (!PKeys.isMember(query.requester, group.pkey())
          || !isInPartitionOf(group)
          || !group.suits(mtu, rate, life)) {
        continue;
      }
      if (query.has(PORT_GID)) {
        Member member = group.members.get(query.gid(PORT_GID).low());
        if (member != null && query.matches(group.record(member))) {
          answer.add(query.isTrusted() ? group.record(member) : group.record());
        }
      } else if (query.isTrusted()) {
        for (Member member : group.members.values()) {
          answer.offer(query, group.record(member));
        }
      } else {
        answer.offer(query, group.record());
      }
    }
  }

  void join(Answer answer) throws Refusal {
    Port port = subject();
    Group existing = groups.find(query.gid(MGID));
    Group group = existing == null ? draft(port) : existing;
    checkAgreement(port, group);
    if (!group.suits(mtu, rate, life)) {
      throw refusal(port, group, "it asked for another MTU, rate or packet lifetime");
    }
    checkFit(port, group);
    Member old = group.members.get(port.guid());
    Refusal.unless(mayChange(old, port, group), Sa.REQUEST_INVALID);
    Member member =
        new Member(
            query.gid(PORT_GID),
            query.get(JOIN_STATE) | (old == null ? 0 : old.joinState()),
            old == null ? !port.equals(query.requester) : old.byProxy());
    if (existing == null) {
      groups.add(group, query.subnet);
    }
    groups.update(group, member, query.subnet);
    answer.add(group.record(member));
  }

  void leave(Answer answer) throws Refusal {
    Port port = subject();
    Group group = groups.find(query.gid(MGID));
    Member old = group == null ? null : group.members.get(port.guid());
    int leaving = query.get(JOIN_STATE);
    if (group == null
        || old == null
        || (leaving & ~old.joinState()) != 0
        || !mayChange(old, port, group)) {
      throw new Refusal(Sa.REQUEST_INVALID);
    }
    groups.update(
        group, new Member(old.gid(), old.joinState() & ~leaving, old.byProxy()), query.subnet);
    Member gone = new Member(old.gid(), 0, old.byProxy());
    answer.add(group.record(group.members.getOrDefault(port.guid(), gone)));
  }

  /** The port that joins or leaves. */
  private Port subject() throws Refusal {
    query.require(MGID, PORT_GID, JOIN_STATE);
    Port port = query.gid(PORT_GID).portIn(query.subnet);
    if (port == null || !query.sees(port)) {
      throw new Refusal(Sa.INVALID_GID);
    }
    Refusal.unless(query.get(JOIN_STATE) != 0, Sa.REQUEST_INVALID);
    return port;
  }

  /** A port's own join is its own to change. One made by proxy is open to the whole partition. */
  private boolean mayChange(@Nullable Member old, Port port, Group group) {
    return port.equals(query.requester)
        || ((old == null || old.byProxy()) && PKeys.isMember(query.requester, group.pkey()));
  }

  private boolean isInPartitionOf(Group group) {
    return PKeys.match(query.get(PKEY, group.pkey() | PKeys.FULL_MEMBER), group.pkey());
  }

  private void checkAgreement(Port port, Group group) throws Refusal {
    for (Component component : List.of(QKEY, TCLASS, SL, FLOW_LABEL, HOP_LIMIT)) {
      if (!query.allows(component, group.get(component))) {
        throw refusal(port, group, "it asked for another " + component.field().name());
      }
    }
    if (!isInPartitionOf(group)) {
      throw refusal(port, group, "it asked for another P_Key");
    }
  }

  private static void checkFit(Port port, Group group) throws Refusal {
    if (!PKeys.isMember(port, group.pkey())) {
      throw refusal(
          port, group, "it is not in partition 0x%04x".formatted(PKeys.partition(group.pkey())));
    }
    if (linkMtu(port) < group.mtu()) {
      throw refusal(
          port,
          group,
          "its link's MTU is %d, and the group's is %d (mtu=%d)"
              .formatted(128 << linkMtu(port), 128 << group.mtu(), group.mtu()));
    }
    if (Rate.ofLink(port) < group.rate()) {
      throw refusal(
          port,
          group,
          "its link runs at %s, and the group at %s (rate=%d)"
              .formatted(
                  Rate.describe(Rate.ofLink(port)), Rate.describe(group.rate()), group.get(RATE)));
    }
  }

  private static int linkMtu(Port port) {
    Port peer = port.peer();
    return Math.min(Route.mtuOf(port), Route.mtuOf(peer == null ? port : peer));
  }

  private static Refusal refusal(Port port, Group group, String cause) {
    return new Refusal(
        Sa.REQUEST_INVALID,
        "%s cannot join multicast group %s: %s.".formatted(port, group.mgid(), cause));
  }

  /** The group that the request would create. */
  private Group draft(Port port) throws Refusal {
    Refusal.unless((query.get(JOIN_STATE) & Group.FULL) != 0, Sa.REQUEST_INVALID);
    query.require(QKEY, PKEY, SL, FLOW_LABEL, TCLASS);
    Gid mgid = query.gid(MGID);
    if (!mgid.equals(Gid.ZERO)) {
      checkMgid(port, mgid);
    }
    int grantedMtu = mtu.grant(linkMtu(port));
    int grantedRate = rate.grant(Rate.ofLink(port));
    int grantedLife = life.grant(policy.packetLife());
    Refusal.unless(
        grantedMtu != Wish.UNMET && grantedRate != Wish.UNMET && grantedLife != Wish.UNMET,
        Sa.REQUEST_INVALID);
    int mlid = groups.freeMlid();
    if (mlid == Groups.NO_MLID) {
      throw new Refusal(
          Sa.NO_RESOURCES,
          "No more multicast groups can be made: the smallest switch holds %d."
              .formatted(groups.capacity()));
    }
    byte[] record = query.record();
    (mgid.equals(Gid.ZERO) ? invent(port, mlid) : mgid).write(record, MGID.offset());
    // Limited members send with their own key, and reach only the full ones.
    PKEY.set(record, query.get(PKEY) | PKeys.FULL_MEMBER);
    HOP_LIMIT.set(record, query.get(HOP_LIMIT, 0));
    return new Group(record, mlid, grantedMtu, grantedRate, grantedLife);
  }

  private void checkMgid(Port port, Gid mgid) throws Refusal {
    Refusal.unless(mgid.isMulticast(), Sa.REQUEST_INVALID);
    if (mgid.signature() == IPV4_SIGNATURE || mgid.signature() == IPV6_SIGNATURE) {
      // An IP group belongs to the link that its partition's broadcast group defines.
      long high = (mgid.high() & 0xFFFF_0000_FFFF_0000L) | ((long) IPV4_SIGNATURE << 32);
      Gid broadcast = new Gid(high, IPV4_BROADCAST);
      Group link = groups.find(broadcast);
      if (link != null) {
        checkAgreement(port, link);
      }
      Refusal.unless(link != null || mgid.equals(broadcast), Sa.REQUEST_INVALID);
    } else {
      boolean ours = mgid.signature() == SA_SIGNATURE && mgid.scope() == Gid.LINK_LOCAL_SCOPE;
      Refusal.unless(mgid.flags() <= 1 && !ours, Sa.REQUEST_INVALID);
    }
  }

  /** An MGID for a client that names none: our signature, the subnet's prefix, and a number. */
  private Gid invent(Port port, int mlid) {
    long prefix = Gid.of(port).high();
    long head = 0xFF10 | query.get(SCOPE, Gid.LINK_LOCAL_SCOPE);
    long high = head << 48 | SA_SIGNATURE << 32 | prefix >>> 32;
    long low = prefix << 32 | mlid;
    while (groups.find(new Gid(high, low)) != null) {
      low += 1 << 16;
    }
    return new Gid(high, low);
  }
}
