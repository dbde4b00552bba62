package io.verbena.sm.status;

import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.performance.CounterTotals;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.sa.SubnetAdministrator;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.subnet.SubnetPort;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A subnet manager at one moment.
 *
 * @param since when it entered its state
 * @param topology null unless it is master and has brought the subnet up
 * @param shed requests that the SA dropped because too many were waiting
 * @param straySmps SMPs that were dropped because they were late, repeated or unasked for
 */
public record SmStatus(
    SmDescription self,
    Instant since,
    List<SmDescription> others,
    @Nullable Topology topology,
    SubnetAdministrator.Counts sa,
    long shed,
    long straySmps,
    Health health,
    List<RecentEvents.Entry> changes) {
  /** What the performance manager has counted, and the links that have a fault or are drained. */
  public record Health(CounterTotals counters, List<LinkCondition> links) {}

  /**
   * The subnet in numbers.
   *
   * @param lid our own port's
   * @param activeLinks how many there are of each width and speed, such as {@code 4x HDR}
   * @param inactiveLinks cables that are up but carry no data
   */
  public record Topology(
      int lid,
      String routingEngine,
      int switches,
      int adapters,
      int routers,
      int lids,
      Map<String, Integer> activeLinks,
      int inactiveLinks) {

    public static Topology of(Subnet subnet) {
      Map<String, Integer> active = new TreeMap<>();
      int inactiveEnds = 0;
      for (SubnetNode node : subnet.nodes()) {
        for (SubnetPort port : node.ports()) {
          SubnetPort peer = port.peer();
          if (peer != null && isActive(port) && isActive(peer)) {
            // The slower view counts, so that both ends agree.
            SubnetPort slower = megabits(port) <= megabits(peer) ? port : peer;
            active.merge(slower.lanes() + "x " + slower.speed(), 1, Integer::sum);
          } else if (peer != null) {
            inactiveEnds++;
          }
        }
      }
      active.replaceAll((_, ends) -> ends / 2);
      return new Topology(
          subnet.smPort().lid(),
          subnet.routingEngine(),
          count(subnet, NodeInfo.SWITCH),
          count(subnet, NodeInfo.CHANNEL_ADAPTER),
          count(subnet, NodeInfo.ROUTER),
          subnet.endPorts().stream().mapToInt(port -> 1 << port.lmc()).sum(),
          active,
          inactiveEnds / 2);
    }

    private static boolean isActive(SubnetPort port) {
      return port.get(PortInfo.PORT_STATE) == PortInfo.ACTIVE;
    }

    private static int megabits(SubnetPort port) {
      return port.lanes() * port.speed().megabits();
    }

    private static int count(Subnet subnet, int type) {
      return (int)
          subnet.nodes().stream().filter(node -> node.get(NodeInfo.NODE_TYPE) == type).count();
    }
  }
}
