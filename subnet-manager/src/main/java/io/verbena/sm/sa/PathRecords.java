package io.verbena.sm.sa;

import static io.verbena.sm.sa.PathConstraints.ANY;

import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SaFields.MultiPathRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.sm.settings.NumberRanges;
import io.verbena.sm.settings.Partition;
import io.verbena.sm.settings.QosPolicy;
import io.verbena.sm.subnet.SubnetPort;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers one request for paths. A path is traced when it is asked for, and nothing is stored. */
record PathRecords(SaPolicy policy, SaQuery query, SaResponse response, PathConstraints wanted) {
  /** Tracing a path there and back costs about as much as looking at this many plain records. */
  private static final int COST = 4;

  /** A port, the GID by which it is meant, and those of its LIDs that are wanted. */
  private record End(SubnetPort port, SaGid gid, int firstLid, int lids) {
    End(SubnetPort port, long guid) {
      this(port, new SaGid(SaGid.of(port).high(), guid), port.lid(), 1 << port.lmc());
    }
  }

  static void paths(SaPolicy policy, MulticastGroupTable groups, SaQuery query, SaResponse response)
      throws SaStatusException {
    PathRecords records =
        new PathRecords(policy, query, response, PathConstraints.ofPathRecord(query));
    if (query.has(PathRecord.DGID) && query.gid(PathRecord.DGID).isMulticast()) {
      records.toGroup(groups.find(query.gid(PathRecord.DGID)));
    } else {
      records.betweenPorts();
    }
  }

  /** NumbPath counts all the paths of a MultiPathRecord, and each pair of ports gets its turn. */
  static void multiPaths(SaPolicy policy, SaQuery query, SaResponse response)
      throws SaStatusException {
    query.require(MultiPathRecord.SGID_COUNT, MultiPathRecord.DGID_COUNT);
    PathConstraints wanted = PathConstraints.ofMultiPathRecord(query);
    PathRecords records = new PathRecords(policy, query, response, wanted);
    int sourceCount = query.get(MultiPathRecord.SGID_COUNT);
    List<End> sources = records.listed(0, sourceCount);
    List<End> destinations = records.listed(sourceCount, query.get(MultiPathRecord.DGID_COUNT));
    response.examine(COST * lids(sources) * lids(destinations));
    List<List<byte[]>> byPair = new ArrayList<>();
    for (int shift = 0; shift < destinations.size(); shift++) {
      // The first pairs have no port in common, which is what path migration wants.
      for (int i = 0; i < sources.size(); i++) {
        End destination = destinations.get((i + shift) % destinations.size());
        byPair.add(records.between(sources.get(i), destination));
      }
    }
    int left = wanted.count();
    for (int turn = 0; left > 0 && !byPair.isEmpty(); turn++) {
      int taken = turn;
      byPair.removeIf(paths -> paths.size() <= taken);
      for (int i = 0; i < byPair.size() && left > 0; i++, left--) {
        response.add(byPair.get(i).get(turn));
      }
    }
  }

  private List<End> listed(int first, int count) throws SaStatusException {
    SaStatusException.unless(count > 0, SaFields.REQUEST_INVALID);
    List<End> ends = new ArrayList<>();
    for (int i = first; i < first + count; i++) {
      SaGid gid =
          SaGid.read(
              query.data(MultiPathRecord.LAYOUT.length() + i * SaGid.LENGTH, SaGid.LENGTH), 0);
      ends.add(new End(query.requirePort(gid), gid.low()));
    }
    return ends;
  }

  private void betweenPorts() throws SaStatusException {
    List<End> sources = ends(PathRecord.SGID, PathRecord.SLID);
    List<End> destinations = ends(PathRecord.DGID, PathRecord.DLID);
    response.examine(COST * lids(sources) * lids(destinations));
    for (End source : sources) {
      for (End destination : destinations) {
        for (byte[] path : between(source, destination)) {
          response.add(path);
          if (!response.isTable()) {
            return;
          }
        }
      }
    }
  }

  private static long lids(List<End> ends) {
    long lids = 0;
    for (End end : ends) {
      lids += end.lids;
    }
    return lids;
  }

  private List<End> ends(SaComponent gid, SaComponent lid) throws SaStatusException {
    List<SubnetPort> ports =
        query.has(gid)
            ? query.visible(query.gid(gid).portIn(query.subnet, query.aliases))
            : query.endPorts(lid);
    List<End> ends = new ArrayList<>(ports.size());
    for (SubnetPort port : ports) {
      End end = new End(port, query.has(gid) ? query.gid(gid).low() : port.guid());
      if (query.has(lid)) {
        SaStatusException.unless(
            port.equals(query.subnet.portWithLid(query.get(lid))), SaFields.REQUEST_INVALID);
        ends.add(new End(port, end.gid, query.get(lid), 1));
      } else {
        ends.add(end);
      }
    }
    return ends;
  }

  /** The paths of two ports. Those that share neither LID with another come first. */
  private List<byte[]> between(End source, End destination) {

    List<byte[]> paths = new ArrayList<>();
    int combinations =
        PartitionMembership.share(source.port, destination.port)
            ? source.lids * destination.lids
            : 0;
    int fewer = Math.min(source.lids, destination.lids);
    boolean fewerSources = source.lids == fewer;
    for (int i = 0; i < combinations && paths.size() < wanted.count(); i++) {
      int near = i % fewer;
      int far = (near + i / fewer) % (combinations / fewer);
      byte[] path =
          path(
              source,
              source.firstLid + (fewerSources ? near : far),
              destination,
              destination.firstLid + (fewerSources ? far : near));
      if (path != null) {
        PathRecord.PREFERENCE.set(path, i < fewer ? 0 : 2);
        paths.add(path);
      }
    }
    return paths;
  }

  /** A path must be in one of {@code allowed}, if the QoS policy names any. */
  private int pkey(SubnetPort source, SubnetPort destination, NumberRanges allowed) {
    int asked = PartitionMembership.partition(wanted.pkey());
    int common =
        PartitionMembership.common(
            source,
            destination,
            partition ->
                (wanted.pkey() == ANY || partition == asked)
                    && (allowed.isEmpty() || allowed.contains(partition)),
            allowed.isEmpty() ? Partition.ORDER : Comparator.naturalOrder());
    if (common == PartitionMembership.NONE) {
      return common;
    }
    return wanted.pkey() != ANY
        ? wanted.pkey()
        : allowed.isEmpty() ? common : PartitionMembership.partition(common);
  }

  /** What a path in one direction is given. The rate is a rank. */
  private record Terms(int pkey, int sl, int mtu, int rate, int life) {}

  /** The best that the request, the links and the QoS policy all allow, or null if nothing is. */
  private @Nullable Terms terms(SubnetPort source, SubnetPort destination, PathProperties route) {
    QosPolicy.Level level =
        policy
            .qos()
            .level(
                new QosPolicy.Request(
                    source,
                    destination,
                    query.subnet.smPort(),
                    wanted.pkey(),
                    wanted.qosClass(),
                    wanted.serviceId()));
    int pkey = pkey(source, destination, level.pKeys());
    int sl = level.sl() != ANY ? level.sl() : wanted.sl() != ANY ? wanted.sl() : policy.sl(pkey);
    int mtu = wanted.mtu().grant(limited(route.mtu(), level.mtuLimit()));
    int rateLimit = level.rateLimit() == ANY ? ANY : PathRate.rank(level.rateLimit());
    int rate = wanted.rate().grant(limited(route.rate(), rateLimit));
    int longestLife = level.packetLife() == ANY ? policy.packetLife() : level.packetLife();
    int life = wanted.life().grant(source.equals(destination) ? 0 : longestLife);
    if (pkey == PartitionMembership.NONE
        || mtu == ValueSelector.UNMET
        || rate == ValueSelector.UNMET
        || life == ValueSelector.UNMET
        || (wanted.sl() != ANY && wanted.sl() != sl)
        || (route.droppedSls() >> sl & 1) != 0) {
      return null;
    }
    return new Terms(pkey, sl, mtu, policy.usableRate(rate), life);
  }

  private byte @Nullable [] path(End from, int slid, End to, int dlid) {
    PathProperties there = PathProperties.trace(from.port, to.port, dlid);
    if (there == null) {
      return null;
    }
    PathProperties back = PathProperties.trace(to.port, from.port, slid);
    // A connection uses one record for both directions.
    PathProperties route = back == null ? there : there.and(back);
    Terms terms = terms(from.port, to.port, route);
    boolean reversible = back != null && terms(to.port, from.port, back) != null;
    if (terms == null || (wanted.reversible() && !reversible)) {
      return null;
    }
    byte[] path = record(terms.pkey, terms.sl, terms.mtu, terms.rate, terms.life);
    from.gid.write(path, PathRecord.SGID.offset());
    to.gid.write(path, PathRecord.DGID.offset());
    PathRecord.SLID.set(path, slid);
    PathRecord.DLID.set(path, dlid);
    PathRecord.REVERSIBLE.set(path, reversible ? 1 : 0);
    PathRecord.TCLASS.set(path, wanted.trafficClass());
    PathRecord.FLOW_LABEL.set(path, wanted.flowLabel());
    return path;
  }

  private static int limited(int value, int limit) {
    return limit == ANY ? value : Math.min(value, limit);
  }

  /** The path to a group, from a source that is one of its members. */
  private void toGroup(@Nullable MulticastGroup group) throws SaStatusException {
    if (group == null
        || !PartitionMembership.isMember(query.requester, group.pkey())
        || !group.suits(wanted.mtu(), wanted.rate(), wanted.life())
        || (query.has(PathRecord.PKEY)
            && !PartitionMembership.match(wanted.pkey(), group.pkey()))) {
      return;
    }
    byte[] path =
        record(
            group.pkey(),
            group.get(McMemberRecord.SL),
            group.mtu(),
            group.rate(),
            group.get(McMemberRecord.LIFE));
    if (query.has(PathRecord.SGID) || query.has(PathRecord.SLID)) {
      List<End> sources = ends(PathRecord.SGID, PathRecord.SLID);
      if (sources.isEmpty() || !group.members.containsKey(sources.getFirst().gid.low())) {
        return;
      }
      sources.getFirst().gid.write(path, PathRecord.SGID.offset());
      PathRecord.SLID.set(path, sources.getFirst().firstLid);
    }
    group.mgid().write(path, PathRecord.DGID.offset());
    PathRecord.DLID.set(path, group.mlid());
    PathRecord.TCLASS.set(path, group.get(McMemberRecord.TCLASS));
    PathRecord.FLOW_LABEL.set(path, group.get(McMemberRecord.FLOW_LABEL));
    PathRecord.HOP_LIMIT.set(path, group.get(McMemberRecord.HOP_LIMIT));
    if (query.allows(PathRecord.DLID, group.mlid())
        && query.allows(PathRecord.SL, group.get(McMemberRecord.SL))) {
      response.add(path);
    }
  }

  private byte[] record(int pkey, int sl, int mtu, int rate, int life) {
    byte[] path = response.blank();
    PathRecord.SERVICE_ID_HIGH.set(path, wanted.serviceId().orElse(0) >>> 56);
    PathRecord.SERVICE_ID_LOW.set(path, wanted.serviceId().orElse(0));
    PathRecord.PKEY.set(path, pkey);
    PathRecord.SL.set(path, sl);
    PathRecord.MTU_SELECTOR.set(path, ValueSelector.EXACTLY);
    PathRecord.MTU.set(path, mtu);
    PathRecord.RATE_SELECTOR.set(path, ValueSelector.EXACTLY);
    PathRecord.RATE.set(path, PathRate.code(rate));
    PathRecord.LIFE_SELECTOR.set(path, ValueSelector.EXACTLY);
    PathRecord.LIFE.set(path, life);
    return path;
  }
}
