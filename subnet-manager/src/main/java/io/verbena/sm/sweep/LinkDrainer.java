package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.performance.FaultHistory;
import io.verbena.sm.performance.LinkFault;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.routing.DrainSelection;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.NodeFinder;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Decides which links routing keeps off: those that the operator names, and those with faults. */
final class LinkDrainer {
  final FaultHistory history = new FaultHistory();
  final ManualDrains byHand;

  private final KnownFabric fabric;

  /** What the routing was last made for. */
  private List<List<CableEnd>> wishes = List.of(List.of(), List.of());

  LinkDrainer(KnownFabric fabric, ManualDrains byHand) {
    this.fabric = fabric;
    this.byHand = byHand;
  }

  void wentDown(KnownCable cable) {
    long now = System.nanoTime();
    history.wentDown(cable.one().end(), now);
    history.wentDown(cable.other().end(), now);
  }

  /**
   * Ends the hold-downs that are over, and asks for a routing if the links to drain have changed.
   */
  void review(List<KnownPort> silent) {
    long now = System.nanoTime();
    for (KnownPort exit : silent) {
      // A link that is silent between two living switches is held down once it answers again.
      KnownPort former = exit.formerPeer;
      if (former != null && former.node.isSwitch() && former.equals(fabric.port(former.end()))) {
        history.note(exit.end(), LinkFault.SILENT, "", now);
      }
    }
    history.expire(now);
    List<List<CableEnd>> next = List.of(byHand.ends(), history.ends());
    if (!next.equals(wishes)) {
      wishes = next;
      fabric.topologyChanged();
    }
  }

  /** The fabric's latest topology, with its drained links marked. */
  Topology apply(Topology topology) {
    Topology drained = select(topology, byHand.ends());
    for (KnownNode node : fabric.switches()) {
      for (int number = 1; number <= node.portCount(); number++) {
        node.port(number).avoided = drained.isDrained(drained.port(node.index, number));
      }
    }
    return drained;
  }

  private Topology select(Topology topology, List<CableEnd> named) {
    return DrainSelection.apply(
        topology, indices(topology, named), indices(topology, history.ends()));
  }

  private List<Integer> indices(Topology topology, List<CableEnd> ends) {
    return ends.stream()
        .flatMap(end -> ports(end).stream())
        .map(port -> topology.port(port.node.index, port.number))
        .toList();
  }

  /** The ports in the subnet that an end names: one, or for port 0 all of a switch's. */
  List<KnownPort> ports(CableEnd end) {
    KnownPort port = fabric.port(end);
    return port == null ? List.of() : port.number == 0 ? port.node.knownPorts() : List.of(port);
  }

  /**
   * Drains a cable or a switch from the next routing on, and returns it.
   *
   * @throws IllegalArgumentException if there is no such thing, or hosts cannot do without it
   */
  CableEnd drain(String name, CheckedRouting routing) throws BadFileException {
    Topology topology = routing.topology();
    int port = new NodeFinder(topology).cabledPort(name);
    int node = topology.node(port);
    CableEnd end = new CableEnd(topology.guid(node), topology.number(port));
    if (end.port() == 0 ? !topology.isSwitch(node) : !topology.joinsSwitches(port)) {
      throw lastWay(
          end.port() == 0
              ? topology.name(node) + " is no switch, and its link"
              : "The link in " + topology.portName(port));
    }
    Topology after =
        select(topology, Stream.concat(byHand.ends().stream(), Stream.of(end)).toList());
    if (end.port() != 0) {
      if (!after.isDrained(port) && carriesHosts(routing, port)) {
        throw lastWay("The link in " + topology.portName(port));
      }
    } else {
      // A switch that keeps one cable is passed through by nothing.
      int[] kept =
          IntStream.rangeClosed(port + 1, port + topology.portCount(node))
              .filter(other -> topology.peer(other) != Topology.NONE && !after.isDrained(other))
              .filter(
                  other ->
                      topology.joinsSwitches(other)
                          || topology.isHost(topology.node(topology.peer(other))))
              .toArray();
      if (kept.length > 1) {
        throw lastWay(topology.name(node));
      }
    }
    byHand.add(end);
    return end;
  }

  private static IllegalArgumentException lastWay(String subject) {
    return new IllegalArgumentException(
        subject + " is the last way to a host, so nothing was drained.");
  }

  static boolean carriesHosts(CheckedRouting routing, int port) {
    Topology topology = routing.topology();
    return !topology.joinsSwitches(port)
        || routing.verdict().load(port) + routing.verdict().load(topology.peer(port)) > 0;
  }

  /** Ends the drain and the hold-down of a cable, or of all a node's, and returns it. */
  CableEnd restore(String name, Topology topology) throws BadFileException {
    List<CableEnd> absent = byHand.ends().stream().filter(end -> fabric.port(end) == null).toList();
    List<CableEnd> meant =
        absent.stream()
            .filter(end -> NodeFinder.namesByGuid(name, end.guid(), end.port()))
            .toList();
    if (!meant.isEmpty()) {
      byHand.removeAll(meant);
      meant.forEach(history::forget);
      return meant.getFirst();
    }
    int port = find(name, topology, absent);
    CableEnd named = new CableEnd(topology.guid(topology.node(port)), topology.number(port));
    List<CableEnd> ends = new ArrayList<>(List.of(named));
    for (KnownPort known : requireNonNull(fabric.node(named.guid())).knownPorts()) {
      KnownPort far = known.peer == null ? known.formerPeer : known.peer;
      if (named.port() == 0 || known.number == named.port()) {
        ends.addAll(List.of(known.end(), far == null ? known.end() : far.end()));
      }
    }
    byHand.removeAll(ends);
    ends.forEach(history::forget);
    return named;
  }

  /** Nothing else tells an operator the GUIDs of drained switches that have left. */
  private static int find(String name, Topology topology, List<CableEnd> absent) {
    try {
      return new NodeFinder(topology).port(name);
    } catch (IllegalArgumentException e) {
      if (absent.isEmpty()) {
        throw e;
      }
      throw new IllegalArgumentException(
          absent.stream()
              .map(
                  end -> PrintableText.guid(end.guid()) + (end.port() == 0 ? "" : ":" + end.port()))
              .collect(
                  Collectors.joining(
                      ", ", e.getMessage() + " (drained, and not in the subnet: ", ")")),
          e);
    }
  }
}
