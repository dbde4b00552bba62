package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.routing.RouteCalculator;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.topology.Topology;
import java.util.BitSet;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a standby has read of the master's LIDs and forwarding tables. With it the SA of a new
 * master answers at once, long before the tables have been read again and checked.
 */
final class StandbyCopy {
  private final KnownFabric fabric;
  private final SmpExchange smps;
  private @Nullable Topology topology;
  private Map<Long, InstalledTable> tables = Map.of();

  /** Whether the tables were read just after a change, which the master may not have finished. */
  private boolean unsettled;

  StandbyCopy(KnownFabric fabric, SmpExchange smps) {
    this.fabric = fabric;
    this.smps = smps;
  }

  /**
   * Call it after a discovery. It sets nothing, and reads tables only if the subnet has changed.
   */
  void refresh() {
    boolean changed = noteLids() || fabric.needsRouting || topology == null;
    if (changed || unsettled) {
      Topology next = SubnetSnapshots.topology(fabric);
      fabric.forgetTables();
      UnicastTableReader.readAll(smps, fabric.switches(), next.topLid());
      topology = next;
      tables =
          fabric.switches().stream()
              .collect(Collectors.toMap(node -> node.guid, node -> node.table));
      fabric.needsRouting = false;
    }
    unsettled = changed;
  }

  /**
   * Takes the LIDs that the ports hold, but for any that clash, and returns whether one changed.
   */
  private boolean noteLids() {
    BitSet used = new BitSet();
    boolean changed = false;
    for (KnownPort end : fabric.endPorts()) {
      int lid = end.get(PortInfo.LID);
      end.lmc = end.node.isSwitch() ? 0 : end.get(PortInfo.LMC);
      int limit = lid + (1 << end.lmc);
      boolean usable =
          lid != 0 && limit <= Topology.MAX_UNICAST_LID + 1 && used.get(lid, limit).isEmpty();
      changed |= end.lid != (usable ? lid : 0);
      end.lid = usable ? lid : 0;
      if (usable) {
        used.set(lid, limit);
      }
    }
    return changed;
  }

  /**
   * Hands the tables over, once. Returns null if there are none, or they do not fit the subnet as
   * it is now. A new master reads into other tables, so these never change.
   */
  @Nullable Function<KnownNode, IntUnaryOperator> take(Topology now) {
    Topology then = topology;
    Map<Long, InstalledTable> copies = tables;
    topology = null;
    tables = Map.of();
    if (then == null || !RouteCalculator.keepsPaths(then, now)) {
      return null;
    }
    return node -> {
      InstalledTable table = copies.get(node.guid);
      return lid -> {
        int port = table == null ? InstalledTable.UNKNOWN : table.port(lid);
        return port == InstalledTable.UNKNOWN ? CheckedRouting.NO_ROUTE : port;
      };
    };
  }
}
