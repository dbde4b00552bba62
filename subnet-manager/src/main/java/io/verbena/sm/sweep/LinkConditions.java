package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.performance.LinkCondition.Use;
import io.verbena.sm.performance.LinkFault;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.routing.DrainSelection;
import io.verbena.sm.subnet.LinkRate;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lists the links that have a fault or are drained, and logs what is new about them. */
final class LinkConditions {
  private static final int MAX_LINES = 40;

  private final KnownFabric fabric;
  private final LinkDrainer drainer;
  private final OperatorLog log;

  /** What was last said of each link, by its first end. */
  private Map<CableEnd, LinkCondition> logged = Map.of();

  private @Nullable Topology surveyed;

  /**
   * The links that run below the usual rate of their kind, each with the rate that it should have.
   */
  private final Map<KnownPort, LinkRate> belowRate = new LinkedHashMap<>();

  LinkConditions(KnownFabric fabric, LinkDrainer drainer, OperatorLog log) {
    this.fabric = fabric;
    this.drainer = drainer;
    this.log = log;
  }

  /** The routing must be that of the fabric's latest topology. */
  List<LinkCondition> review(CheckedRouting routing, List<KnownPort> silent) {
    if (!routing.topology().equals(surveyed)) {
      surveyed = routing.topology();
      surveyRates(routing.topology());
    }
    Set<KnownPort> byHand = new LinkedHashSet<>();
    for (CableEnd end : drainer.byHand.ends()) {
      drainer.ports(end).stream()
          .filter(port -> end.port() != 0 || port.joinsSwitches())
          .forEach(byHand::add);
    }
    Set<KnownPort> ports = new LinkedHashSet<>(silent);
    drainer.history.ends().forEach(end -> ports.addAll(drainer.ports(end)));
    ports.addAll(belowRate.keySet());
    ports.addAll(byHand);
    Map<CableEnd, LinkCondition> conditions = new LinkedHashMap<>();
    for (KnownPort port : ports) {
      KnownPort far =
          Objects.requireNonNullElse(port.peer, Objects.requireNonNullElse(port.formerPeer, port));
      LinkCondition condition =
          describe(port, far, byHand.contains(port) || byHand.contains(far), routing);
      conditions.putIfAbsent(condition.from(), condition);
    }
    report(conditions);
    return List.copyOf(conditions.values());
  }

  /**
   * An old adapter that runs as fast as it can has no fault. A much slower cable is always named.
   */
  private void surveyRates(Topology topology) {
    belowRate.clear();
    Map<Boolean, List<KnownPort>> kinds =
        fabric.ports().stream()
            .filter(port -> port.peer != null && port.node.index < port.peer.node.index)
            .collect(Collectors.partitioningBy(KnownPort::joinsSwitches));
    for (List<KnownPort> kind : kinds.values()) {
      LinkRate usual =
          LinkRate.usual(kind.stream().map(port -> topology.rate(index(topology, port))));
      for (KnownPort port : kind) {
        LinkRate rate = topology.rate(index(topology, port));
        if (rate.equals(usual) && !port.avoided) {
          continue;
        }
        LinkRate expected =
            port.avoided
                ? DrainSelection.fastestBeside(topology, index(topology, port))
                : usual.within(best(port)).within(best(requireNonNull(port.peer)));
        if (!LinkFault.ofRate(rate, expected).isEmpty()) {
          belowRate.put(port, expected);
        }
      }
    }
  }

  private static LinkRate best(KnownPort port) {
    return LinkRate.supported(port.info, port.endPort().info);
  }

  private static int index(Topology topology, KnownPort port) {
    return topology.port(port.node.index, port.number);
  }

  /** {@code far} is the port itself if its other end is unknown. */
  private LinkCondition describe(
      KnownPort port, KnownPort far, boolean byHand, CheckedRouting routing) {
    Map<LinkFault, String> faults = drainer.history.of(far.end());
    faults.putAll(drainer.history.of(port.end()));
    boolean held = !faults.isEmpty();
    if (port.silent) {
      faults.put(LinkFault.SILENT, "");
    }
    int index = index(routing.topology(), port);
    LinkRate expected = belowRate.getOrDefault(port, belowRate.get(far));
    if (expected != null) {
      LinkRate rate = routing.topology().rate(index);
      LinkFault.ofRate(rate, expected)
          .forEach(fault -> faults.put(fault, rate + ", not " + expected));
    }
    Use use;
    if (port.peer == null) {
      use = Use.UNUSABLE;
    } else if (port.avoided || (byHand && !LinkDrainer.carriesHosts(routing, index))) {
      use = Use.DRAINED;
    } else {
      use = held || byHand ? Use.NEEDED : Use.IN_USE;
    }
    KnownCable cable = KnownCable.of(port, far);
    boolean known = !far.equals(port);
    return new LinkCondition(
        cable.one().end(),
        known ? cable.other().end() : null,
        known ? cable.toString() : port.toString(),
        List.copyOf(faults.keySet()),
        faults.values().stream()
            .filter(detail -> !detail.isEmpty())
            .distinct()
            .collect(Collectors.joining("; ")),
        byHand,
        use);
  }

  /** A link that is down or silent has its own lines, so a flapping one is named only once. */
  private void report(Map<CableEnd, LinkCondition> conditions) {
    Map<CableEnd, LinkCondition> next = new HashMap<>();
    List<LinkCondition> news = new ArrayList<>();
    for (LinkCondition now : conditions.values()) {
      LinkCondition before = logged.get(now.from());
      boolean same =
          before != null && before.use() == now.use() && before.faults().containsAll(now.faults());
      if (now.use() != Use.UNUSABLE && !same) {
        news.add(now);
        next.put(now.from(), now);
      } else if (before != null) {
        next.put(now.from(), before);
      }
    }
    for (LinkCondition link : news.subList(0, Math.min(news.size(), MAX_LINES))) {
      Consumer<String> line =
          link.faults().isEmpty() && link.use() == Use.DRAINED ? log::info : log::warn;
      line.accept("The link from %s is %s.".formatted(link.name(), link.state()));
    }
    if (news.size() > MAX_LINES) {
      log.warn(
          "`verbena sm status` lists %d more links like these.".formatted(news.size() - MAX_LINES));
    }
    logged.values().stream()
        .filter(before -> !conditions.containsKey(before.from()) && before.use() == Use.DRAINED)
        .limit(MAX_LINES)
        .forEach(
            before -> log.info("The link from %s is no longer drained.".formatted(before.name())));
    logged = next;
  }
}
