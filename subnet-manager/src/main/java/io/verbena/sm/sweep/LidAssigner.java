package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.settings.Guid2Lid;
import io.verbena.sm.settings.Guid2Lid.Range;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.OperatorLog;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives LIDs to end ports, and keeps them for ports that are away, in memory and in guid2lid. */
final class LidAssigner {
  private final KnownFabric fabric;
  private final Path file;
  private final OperatorLog log;
  private final SweepFailures failures = new SweepFailures();
  private final Map<Long, Range> reserved;

  /** The LIDs of the ports that are here, and those that are reserved for any port. */
  private final BitSet used = new BitSet();

  private final BitSet reservedLids = new BitSet();
  private Map<Long, Range> saved;
  private int limit;
  private int lmc;
  private boolean assignedBefore;

  LidAssigner(KnownFabric fabric, Path file, OperatorLog log) throws BadFileException {
    this.fabric = fabric;
    this.file = file;
    this.log = log;
    saved = Guid2Lid.read(file, log::warn);
    reserved = new HashMap<>(saved);
  }

  int problems() {
    return failures.count();
  }

  /**
   * Gives LIDs to the ports that lack them.
   *
   * @param takeover another master ran the subnet until now, so what the ports hold is newer than
   *     the reserved ones
   */
  void assign(SmConfiguration configuration, boolean takeover) {
    lmc = configuration.get(SmSetting.LMC);
    limit = limit();
    boolean afresh = configuration.get(SmSetting.REASSIGN_LIDS) && !assignedBefore && !takeover;
    assignedBefore = true;
    if (afresh) {
      reserved.clear();
    }
    List<KnownPort> unassigned = unassigned();
    reservedLids.clear();
    reserved.values().forEach(range -> reservedLids.set(range.first(), range.last() + 1));
    if (takeover && !configuration.get(SmSetting.HONOR_GUID2LID_FILE)) {
      unassigned.removeIf(this::keepOwn);
    }
    unassigned.removeIf(this::takeReserved);
    if (!afresh) {
      unassigned.removeIf(this::keepOwn);
    }
    takeFree(unassigned, reservedLids);
    takeFree(unassigned, new BitSet());
    for (KnownPort port : unassigned) {
      failures.add(
          "Out of LIDs: %s gets none. The switches can route %d, and LMC is %d."
              .formatted(port, limit - 1, lmc));
    }
    failures.report(log);
    save();
  }

  /** One more than the highest LID that every switch can route. */
  private int limit() {
    return fabric.switches().stream()
        .mapToInt(node -> node.get(SwitchInfo.LINEAR_FDB_CAP))
        .filter(capacity -> capacity > 0)
        .reduce(SmpFields.MAX_UNICAST_LID + 1, Math::min);
  }

  /** The ports that lack a LID: our own first, then the switches, then the hosts. */
  private List<KnownPort> unassigned() {
    used.clear();
    List<KnownPort> unassigned = new ArrayList<>();
    for (KnownPort port : fabric.endPorts()) {
      if (port.lid != 0 && port.lmc == lmc(port) && port.lid + size(port) <= limit) {
        used.set(port.lid, port.lid + size(port));
        continue;
      }
      if (port.lid != 0) {
        port.lid = 0;
        fabric.topologyChanged();
      }
      unassigned.add(port);
    }
    unassigned.sort(
        Comparator.comparingInt(
            port -> port.equals(fabric.local()) ? 0 : port.node.isSwitch() ? 1 : 2));
    return unassigned;
  }

  private int lmc(KnownPort port) {
    return port.node.isSwitch() ? 0 : lmc;
  }

  private int size(KnownPort port) {
    return 1 << lmc(port);
  }

  private boolean takeReserved(KnownPort port) {
    Range range = reserved.get(port.guid);
    return range != null && take(port, range.first());
  }

  /** A LID that is in use outranks one that is only kept for a port that is away. */
  private boolean keepOwn(KnownPort port) {
    int lid = port.get(PortInfo.LID);
    return (port.state() == PortInfo.ACTIVE || port.node.isSwitch() || !reservedLids.get(lid))
        && take(port, lid);
  }

  private void takeFree(List<KnownPort> unassigned, BitSet avoided) {
    int[] nextByLmc = new int[lmc + 1];
    unassigned.removeIf(
        port -> {
          int size = size(port);
          int lid = nextByLmc[lmc(port)];
          while (lid < limit && !(isClear(avoided, lid, size) && take(port, lid))) {
            lid += size;
          }
          nextByLmc[lmc(port)] = lid;
          return port.lid != 0;
        });
  }

  private boolean take(KnownPort port, int lid) {
    int size = size(port);
    if (lid == 0 || lid % size != 0 || lid + size > limit || !isClear(used, lid, size)) {
      return false;
    }
    used.set(lid, lid + size);
    port.lid = lid;
    port.lmc = lmc(port);
    port.configured = false;
    fabric.topologyChanged();
    return true;
  }

  private static boolean isClear(BitSet lids, int first, int count) {
    return lids.get(first, first + count).isEmpty();
  }

  /** The file is written before any port is told, so that no crash loses a LID that we gave. */
  private void save() {
    reserved
        .values()
        .removeIf(range -> !isClear(used, range.first(), range.last() - range.first() + 1));
    for (KnownPort port : fabric.endPorts()) {
      if (port.lid != 0) {
        reserved.put(port.guid, new Range(port.lid, port.lid + size(port) - 1));
      }
    }
    if (!reserved.equals(saved)) {
      try {
        Guid2Lid.write(file, reserved);
        saved = new HashMap<>(reserved);
      } catch (BadFileException e) {
        log.warn(e.getMessage() + ". A port that restarts while we are down may get a new LID.");
      }
    }
  }
}
