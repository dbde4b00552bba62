package io.verbena.sm.sa;

import io.verbena.packet.mad.Component;
import io.verbena.packet.mad.Sa;
import io.verbena.packet.mad.Sa.McMemberRecord;
import io.verbena.packet.mad.Sa.MultiPathRecord;
import io.verbena.packet.mad.Sa.PathRecord;
import io.verbena.sm.subnet.Port;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers one request for paths. A path is traced when it is asked for, and nothing is stored. */
final class PathRecords {
  /** Tracing a path there and back costs about as much as looking at this many plain records. */
  private static final int COST = 4;

  /** A port, and those of its LIDs that are wanted. */
  private record End(Port port, int firstLid, int lids) {
    End(Port port) {
      this(port, port.lid(), 1 << port.lmc());
    }
  }

  private final Policy policy;
  private final Query query;
  private final Answer answer;
  private final PathDemand demand;

  private PathRecords(Policy policy, Query query, Answer answer, PathDemand demand) {
    this.policy = policy;
    this.query = query;
    this.answer = answer;
    this.demand = demand;
  }

  static void paths(Policy policy, Groups groups, Query query, Answer answer) throws Refusal {
    PathRecords records = new PathRecords(policy, query, answer, PathDemand.ofPathRecord(query));
    if (query.has(PathRecord.DGID) && query.gid(PathRecord.DGID).isMulticast()) {
      records.toGroup(groups.find(query.gid(PathRecord.DGID)));
    } else {
      records.betweenPorts();
    }
  }

  /** NumbPath counts all the paths of a MultiPathRecord, and each pair of ports gets its turn. */
  static void multiPaths(Policy policy, Query query, Answer answer) throws Refusal {
    query.require(MultiPathRecord.SGID_COUNT, MultiPathRecord.DGID_COUNT);
    PathDemand demand = PathDemand.ofMultiPathRecord(query);
    PathRecords records = new PathRecords(policy, query, answer, demand);
    int sourceCount = query.get(MultiPathRecord.SGID_COUNT);
    List<End> sources = records.listed(0, sourceCount);
    List<End> destinations = records.listed(sourceCount, query.get(MultiPathRecord.DGID_COUNT));
    answer.examine(COST * lids(sources) * lids(destinations));
    List<List<byte[]>> byPair = new ArrayList<>();
    for (int shift = 0; shift < destinations.size(); shift++) {
      // The first pairs have no port in common, which is what path migration wants.
      for (int i = 0; i < sources.size(); i++) {
        End destination = destinations.get((i + shift) % destinations.size());
        byPair.add(records.between(sources.get(i), destination));
      }
    }
    int left = demand.count();
    for (int turn = 0; left > 0 && !byPair.isEmpty(); turn++) {
      int taken = turn;
      byPair.removeIf(paths -> paths.size() <= taken);
      for (int i = 0; i < byPair.size() && left > 0; i++, left--) {
        answer.add(byPair.get(i).get(turn));
      }
    }
  }

  private List<End> listed(int first, int count) throws Refusal {
    Refusal.unless(count > 0, Sa.REQUEST_INVALID);
    List<End> ends = new ArrayList<>();
    for (int i = first; i < first + count; i++) {
      byte[] gid = query.data(MultiPathRecord.LAYOUT.length() + i * Gid.LENGTH, Gid.LENGTH);
      Port port = Gid.read(gid, 0).portIn(query.subnet);
      if (port == null || !query.sees(port)) {
        throw new Refusal(Sa.INVALID_GID);
      }
      ends.add(new End(port));
    }
    return ends;
  }

  private void betweenPorts() throws Refusal {
    List<End> sources = ends(PathRecord.SGID, PathRecord.SLID);
    List<End> destinations = ends(PathRecord.DGID, PathRecord.DLID);
    answer.examine(COST * lids(sources) * lids(destinations));
    for (End source : sources) {
      for (End destination : destinations) {
        for (byte[] path : between(source, destination)) {
          answer.add(path);
          if (!answer.isTable()) {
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

  private List<End> ends(Component gid, Component lid) throws Refusal {
    List<Port> ports =
        query.has(gid) ? query.visible(query.gid(gid).portIn(query.subnet)) : query.endPorts(lid);
    List<End> ends = new ArrayList<>(ports.size());
    for (Port port : ports) {
      if (query.has(lid)) {
        Refusal.unless(port.equals(query.subnet.portWithLid(query.get(lid))), Sa.REQUEST_INVALID);
        ends.add(new End(port, query.get(lid), 1));
      } else {
        ends.add(new End(port));
      }
    }
    return ends;
  }

  /** The paths of two ports. Those that share neither LID with another come first. */
  private List<byte[]> between(End source, End destination) {
    int pkey = pkey(source.port, destination.port);
    List<byte[]> paths = new ArrayList<>();
    int combinations = pkey == PKeys.NONE ? 0 : source.lids * destination.lids;
    int fewer = Math.min(source.lids, destination.lids);
    boolean fewerSources = source.lids == fewer;
    for (int i = 0; i < combinations && paths.size() < demand.count(); i++) {
      int near = i % fewer;
      int far = (near + i / fewer) % (combinations / fewer);
      byte[] path =
          path(
              source.port,
              source.firstLid + (fewerSources ? near : far),
              destination.port,
              destination.firstLid + (fewerSources ? far : near),
              pkey);
      if (path != null) {
        PathRecord.PREFERENCE.set(path, i < fewer ? 0 : 2);
        paths.add(path);
      }
    }
    return paths;
  }

  private int pkey(Port source, Port destination) {
    if (demand.pkey() == PathDemand.ANY) {
      return PKeys.common(source, destination, PKeys.NONE);
    }
    int partition = PKeys.partition(demand.pkey());
    return partition != PKeys.NONE && PKeys.common(source, destination, partition) != PKeys.NONE
        ? demand.pkey()
        : PKeys.NONE;
  }

  private byte @Nullable [] path(Port source, int slid, Port destination, int dlid, int pkey) {
    Route there = Route.trace(source, destination, dlid);
    Route back = Route.trace(destination, source, slid);
    if (there == null || (back == null && demand.reversible())) {
      return null;
    }
    // A connection uses one record for both directions.
    Route route = back == null ? there : there.and(back);
    int sl = demand.sl() == PathDemand.ANY ? policy.sl(pkey) : demand.sl();
    int mtu = demand.mtu().grant(route.mtu());
    int rate = demand.rate().grant(route.rate());
    int life = demand.life().grant(source.equals(destination) ? 0 : policy.packetLife());
    if (mtu == Wish.UNMET
        || rate == Wish.UNMET
        || life == Wish.UNMET
        || (route.droppedSls() >> sl & 1) != 0) {
      return null;
    }
    byte[] path = record(pkey, sl, mtu, rate, life);
    Gid.of(source).write(path, PathRecord.SGID.offset());
    Gid.of(destination).write(path, PathRecord.DGID.offset());
    PathRecord.SLID.set(path, slid);
    PathRecord.DLID.set(path, dlid);
    PathRecord.REVERSIBLE.set(path, back == null ? 0 : 1);
    PathRecord.TCLASS.set(path, demand.trafficClass());
    PathRecord.FLOW_LABEL.set(path, demand.flowLabel());
    return path;
  }

  /** The path to a group, from a source that is one of its members. */
  private void toGroup(@Nullable Group group) throws Refusal {
    if (group == null
        || !PKeys.isMember(query.requester, group.pkey())
        || !group.suits(demand.mtu(), demand.rate(), demand.life())
        || (query.has(PathRecord.PKEY) && !PKeys.match(demand.pkey(), group.pkey()))) {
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
      if (sources.isEmpty() || !group.members.containsKey(sources.getFirst().port.guid())) {
        return;
      }
      Gid.of(sources.getFirst().port).write(path, PathRecord.SGID.offset());
      PathRecord.SLID.set(path, sources.getFirst().firstLid);
    }
    group.mgid().write(path, PathRecord.DGID.offset());
    PathRecord.DLID.set(path, group.mlid());
    PathRecord.TCLASS.set(path, group.get(McMemberRecord.TCLASS));
    PathRecord.FLOW_LABEL.set(path, group.get(McMemberRecord.FLOW_LABEL));
    PathRecord.HOP_LIMIT.set(path, group.get(McMemberRecord.HOP_LIMIT));
    if (query.allows(PathRecord.DLID, group.mlid())
        && query.allows(PathRecord.SL, group.get(McMemberRecord.SL))) {
      answer.add(path);
    }
  }

  private byte[] record(int pkey, int sl, int mtu, int rate, int life) {
    byte[] path = answer.blank();
    PathRecord.SERVICE_ID_HIGH.set(path, demand.serviceId() >>> 56);
    PathRecord.SERVICE_ID_LOW.set(path, demand.serviceId());
    PathRecord.PKEY.set(path, pkey);
    PathRecord.SL.set(path, sl);
    PathRecord.MTU_SELECTOR.set(path, Wish.EXACTLY);
    PathRecord.MTU.set(path, mtu);
    PathRecord.RATE_SELECTOR.set(path, Wish.EXACTLY);
    PathRecord.RATE.set(path, Rate.code(rate));
    PathRecord.LIFE_SELECTOR.set(path, Wish.EXACTLY);
    PathRecord.LIFE.set(path, life);
    return path;
  }
}
