package io.verbena.sm.status;

import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.sa.SubnetAdministrator.Counts;
import io.verbena.sm.status.SmStatus.Topology;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A status as it crosses the socket. The daemon may be older than the command that asks it. */
final class StatusFormat {
  static final int VERSION = 1;

  private StatusFormat() {}

  static void write(SmStatus status, DataOutput out) throws IOException {
    out.writeInt(VERSION);
    write(status.self(), out);
    out.writeLong(status.since().toEpochMilli());
    out.writeShort(status.others().size());
    for (SmDescription other : status.others()) {
      write(other, out);
    }
    Topology topology = status.topology();
    out.writeBoolean(topology != null);
    if (topology != null) {
      write(topology, out);
    }
    write(status.sa(), out);
    out.writeLong(status.shed());
    out.writeLong(status.straySmps());
    out.writeShort(status.changes().size());
    for (RecentEvents.Entry entry : status.changes()) {
      out.writeLong(entry.time().toEpochMilli());
      out.writeBoolean(entry.warning());
      out.writeUTF(entry.message());
    }
  }

  static SmStatus read(DataInput in) throws IOException {
    int version = in.readInt();
    if (version != VERSION) {
      throw new IOException(
          "it speaks version %d, and this command version %d".formatted(version, VERSION));
    }
    SmDescription self = readManager(in);
    Instant since = Instant.ofEpochMilli(in.readLong());
    List<SmDescription> others = new ArrayList<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      others.add(readManager(in));
    }
    Topology topology = in.readBoolean() ? readTopology(in) : null;
    Counts counts = readCounts(in);
    long shed = in.readLong();
    long straySmps = in.readLong();
    List<RecentEvents.Entry> changes = new ArrayList<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      changes.add(
          new RecentEvents.Entry(
              Instant.ofEpochMilli(in.readLong()), in.readBoolean(), in.readUTF()));
    }
    return new SmStatus(self, since, others, topology, counts, shed, straySmps, changes);
  }

  private static void write(SmDescription manager, DataOutput out) throws IOException {
    out.writeLong(manager.guid());
    out.writeInt(manager.priority());
    out.writeUTF(manager.state().name());
    out.writeInt(manager.activity());
  }

  private static SmDescription readManager(DataInput in) throws IOException {
    return new SmDescription(
        in.readLong(), in.readInt(), SmState.valueOf(in.readUTF()), in.readInt());
  }

  private static void write(Topology topology, DataOutput out) throws IOException {
    out.writeShort(topology.activeLinks().size());
    for (var kind : topology.activeLinks().entrySet()) {
      out.writeUTF(kind.getKey());
      out.writeInt(kind.getValue());
    }
    out.writeInt(topology.lid());
    out.writeUTF(topology.routingEngine());
    out.writeInt(topology.switches());
    out.writeInt(topology.adapters());
    out.writeInt(topology.routers());
    out.writeInt(topology.lids());
    out.writeInt(topology.inactiveLinks());
  }

  private static Topology readTopology(DataInput in) throws IOException {
    Map<String, Integer> links = new TreeMap<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      links.put(in.readUTF(), in.readInt());
    }
    return new Topology(
        in.readInt(),
        in.readUTF(),
        in.readInt(),
        in.readInt(),
        in.readInt(),
        in.readInt(),
        links,
        in.readInt());
  }

  private static void write(Counts counts, DataOutput out) throws IOException {
    out.writeInt(counts.groups());
    out.writeInt(counts.services());
    out.writeInt(counts.subscriptions());
    out.writeLong(counts.answered());
    out.writeLong(counts.refused());
    out.writeLong(counts.dropped());
    out.writeLong(counts.reportsDelivered());
    out.writeLong(counts.reportsLost());
  }

  private static Counts readCounts(DataInput in) throws IOException {
    return new Counts(
        in.readInt(),
        in.readInt(),
        in.readInt(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readLong());
  }
}
