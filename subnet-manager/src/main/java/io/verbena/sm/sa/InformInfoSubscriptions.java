package io.verbena.sm.sa;

import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.InformInfo;
import io.verbena.packet.mad.SaFields.InformInfoRecord;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.Notice;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetPort;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Who asked to hear of which events, by InformInfo. */
final class InformInfoSubscriptions {
  static final int MAX_PER_PORT = 64;

  // The SA's own traps.

  static final int PORT_IN_SERVICE = 64;
  static final int PORT_OUT_OF_SERVICE = 65;
  static final int GROUP_CREATED = 66;
  static final int GROUP_DELETED = 67;

  private static final int SUBJECT_GID_OFFSET = 16;
  private static final int ISSUER_GID_OFFSET = SmpFields.DATA_LENGTH;
  private static final int CLASS_MANAGER_PRODUCER = 4;
  private static final int ALL_LIDS = 0xFFFF;

  /** The components that tell one subscription from another. */
  private static final long IDENTITY =
      ~(InformInfo.SUBSCRIBE.bit() | InformInfo.QPN.bit() | InformInfo.RESP_TIME_VALUE.bit());

  @SuppressWarnings("ArrayRecordComponent")
  private record Subscription(int number, byte[] info, MadPeer address, boolean trusted) {}

  /** By the subscriber's port GUID. */
  private final Map<Long, List<Subscription>> bySubscriber = new LinkedHashMap<>();

  private final ReportSender reports;

  InformInfoSubscriptions(ReportSender reports) {
    this.reports = reports;
  }

  void set(SaQuery query, SaResponse response) throws SaStatusException {
    byte[] info = query.record();
    long guid = query.requester.guid();
    List<Subscription> own = new ArrayList<>(bySubscriber.getOrDefault(guid, List.of()));
    boolean existed =
        own.removeIf(
            old ->
                old.address.queuePair() == query.from.queuePair()
                    && InformInfo.LAYOUT.agree(old.info, info, IDENTITY));
    switch (query.get(InformInfo.SUBSCRIBE)) {
      case 0 -> SaStatusException.unless(existed, SaFields.REQUEST_INVALID);
      case 1 -> {
        checkRights(query);
        SaStatusException.unless(own.size() < MAX_PER_PORT, SaFields.NO_RESOURCES);
        InformInfo.QPN.set(info, query.from.queuePair());
        own.add(new Subscription(freeNumber(own), info, query.from, query.isTrusted()));
      }
      default -> throw new SaStatusException(SaFields.REQUEST_INVALID);
    }
    bySubscriber.put(guid, own);
    response.add(query.record());
  }

  private static int freeNumber(List<Subscription> own) {
    long used = 0;
    for (Subscription subscription : own) {
      used |= 1L << subscription.number;
    }
    return Long.numberOfTrailingZeros(~used);
  }

  private static void checkRights(SaQuery query) throws SaStatusException {
    boolean security =
        isAboutKeys(query.get(InformInfo.IS_GENERIC), query.get(InformInfo.TRAP_NUMBER));
    SaStatusException.unless(query.isTrusted() || !security, SaFields.REQUEST_INVALID);
    SaGid gid = query.gid(InformInfo.GID);
    if (!gid.equals(SaGid.ZERO) && !gid.isMulticast()) {
      SaStatusException.unless(
          !query.visible(gid.portIn(query.subnet, query.aliases)).isEmpty(),
          SaFields.REQUEST_INVALID);
    }
  }

  /** Such a trap carries the key that was refused, which may be valid elsewhere. */
  private static boolean isAboutKeys(int isGeneric, int trap) {
    return isGeneric != 0 && trap >= Notice.BAD_M_KEY && trap <= Notice.BAD_P_KEY_AT_SWITCH;
  }

  void search(SaQuery query, SaResponse response) throws SaStatusException {
    for (var entry : bySubscriber.entrySet()) {
      for (SubnetPort subscriber : query.visible(query.subnet.portWithGuid(entry.getKey()))) {
        for (Subscription subscription : entry.getValue()) {
          byte[] info = subscription.info.clone();
          if (!query.isTrusted()) {
            InformInfo.QPN.set(info, 0);
          }
          byte[] record = response.blank();
          SaGid.of(subscriber).write(record, InformInfoRecord.SUBSCRIBER_GID.offset());
          InformInfoRecord.ENUM.set(record, subscription.number);
          InventoryRecords.put(info, record, InformInfoRecord.INFORM_INFO);
          response.offer(query, record);
        }
      }
    }
  }

  /** Tells of a port that came or went. */
  void announce(int trap, SubnetPort port, Subnet subnet) {
    report(notice(trap, SaGid.of(port), subnet), port, subnet);
  }

  /** Tells of a group that was made or deleted. */
  void announce(int trap, MulticastGroup group, Subnet subnet) {
    byte[] notice = notice(trap, group.mgid(), subnet);
    report(
        notice,
        group.mgid(),
        group.mlid(),
        subnet,
        to -> PartitionMembership.isMember(to, group.pkey()));
  }

  /** Passes on a trap that a port sent. */
  void forward(byte[] smp, Subnet subnet) {
    byte[] notice =
        Arrays.copyOfRange(
            smp, SmpFields.DATA_OFFSET, SmpFields.DATA_OFFSET + ISSUER_GID_OFFSET + SaGid.LENGTH);
    SubnetPort issuer = subnet.portWithLid(Notice.ISSUER_LID.get(notice));
    if (issuer != null) {
      SaGid.of(issuer).write(notice, ISSUER_GID_OFFSET);
      report(notice, issuer, subnet);
    }
  }

  private static byte[] notice(int trap, SaGid subject, Subnet subnet) {
    byte[] head =
        Notice.generic(
            Notice.SUBNET_MANAGEMENT, CLASS_MANAGER_PRODUCER, trap, subnet.smPort().lid());
    byte[] notice = Arrays.copyOf(head, ISSUER_GID_OFFSET + SaGid.LENGTH);
    subject.write(notice, SUBJECT_GID_OFFSET);
    SaGid.of(subnet.smPort()).write(notice, ISSUER_GID_OFFSET);
    return notice;
  }

  /** Reports a notice about a port to those who share a partition with it. */
  private void report(byte[] notice, SubnetPort port, Subnet subnet) {
    report(notice, SaGid.of(port), port.lid(), subnet, to -> PartitionMembership.share(to, port));
  }

  /** A subscription may name either the issuer of a notice or its subject. */
  private void report(
      byte[] notice, SaGid gid, int lid, Subnet subnet, Predicate<SubnetPort> mayHear) {
    SaGid issuer = SaGid.read(notice, ISSUER_GID_OFFSET);
    bySubscriber.forEach(
        (guid, own) -> {
          SubnetPort subscriber = subnet.portWithGuid(guid);
          for (Subscription one : own) {
            if (subscriber != null
                && wants(one, notice)
                && (covers(one.info, gid, lid)
                    || covers(one.info, issuer, Notice.ISSUER_LID.get(notice)))
                && mayHear.test(subscriber)) {
              reports.add(notice, one.address, InformInfo.RESP_TIME_VALUE.get(one.info));
            }
          }
        });
  }

  private static boolean wants(Subscription subscription, byte[] notice) {
    byte[] info = subscription.info;
    int isGeneric = Notice.IS_GENERIC.get(notice);
    int trap = Notice.TRAP_NUMBER.get(notice);
    return Math.min(InformInfo.IS_GENERIC.get(info), 1) == isGeneric
        && isOrAny(InformInfo.TYPE, info, Notice.TYPE.get(notice))
        && isOrAny(InformInfo.TRAP_NUMBER, info, trap)
        && isOrAny(InformInfo.PRODUCER_TYPE, info, Notice.PRODUCER_TYPE.get(notice))
        && (subscription.trusted || !isAboutKeys(isGeneric, trap));
  }

  private static boolean isOrAny(SaComponent component, byte[] info, int value) {
    int wanted = component.get(info);
    return wanted == value || wanted == (1 << component.field().bits()) - 1;
  }

  private static boolean covers(byte[] info, SaGid gid, int lid) {
    SaGid wanted = SaGid.read(info, InformInfo.GID.offset());
    if (!wanted.equals(SaGid.ZERO)) {
      return wanted.equals(gid);
    }
    int begin = InformInfo.LID_RANGE_BEGIN.get(info);
    int end = Math.max(begin, InformInfo.LID_RANGE_END.get(info));
    return begin == ALL_LIDS || (lid >= begin && lid <= end);
  }

  /** Drops the subscriptions of ports that have left, or no longer have the LID they asked from. */
  void reconcile(Subnet subnet) {
    bySubscriber.forEach(
        (guid, own) ->
            own.removeIf(
                one -> {
                  SubnetPort port = subnet.portWithLid(one.address.lid());
                  return port == null || port.guid() != guid;
                }));
    bySubscriber.values().removeIf(List::isEmpty);
  }

  int count() {
    return bySubscriber.values().stream().mapToInt(List::size).sum();
  }

  void clear() {
    bySubscriber.clear();
  }
}
