package io.verbena.fabric;

import static java.util.Objects.requireNonNull;

import io.verbena.fabric.FabricMembers.Member;
import io.verbena.fabric.cable.LinkImpairment;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.fabric.cable.LocalCable;
import io.verbena.fabric.cable.UdpCable;
import io.verbena.fabric.node.FabricNode;
import io.verbena.fabric.udp.FabricLoop;
import io.verbena.sm.topology.Topology;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Port;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cables that end in this process, and the faults on them. Ports are numbered as in the
 * topology. Used inside the loop.
 */
final class LocalCabling {
  /** What has been done to a cable. */
  record Condition(boolean pulled, LinkImpairment impairment) {
    static final Condition SOUND = new Condition(false, LinkImpairment.NONE);
  }

  private final FabricMembers roster;
  private final Topology topology;
  private final NodePlacement placement;
  private final Map<Member, FabricNode> nodes;
  private final FabricLoop loop;

  /** By the lower of a cable's two ports. */
  private final Map<Integer, Condition> conditions = new HashMap<>();

  /** The ports of the adapters that programs have borrowed. */
  private final Set<Integer> lent = new HashSet<>();

  private final Map<Member, Semaphore> loanPermits = new ConcurrentHashMap<>();

  LocalCabling(
      FabricMembers roster,
      NodePlacement placement,
      Map<Member, FabricNode> nodes,
      FabricLoop loop) {
    this.roster = roster;
    this.placement = placement;
    this.nodes = nodes;
    this.loop = loop;
    topology = roster.topology();
  }

  void connectAll() {
    for (Member member : nodes.keySet()) {
      Arrays.stream(roster.cabledPorts(member))
          .filter(port -> port < topology.peer(port) || link(topology.peer(port)) == null)
          .forEach(this::connect);
    }
  }

  /** The port's link layer, if this process runs it now. */
  @Nullable LinkPort link(int port) {
    FabricNode node = nodes.get(roster.ownerOf(port));
    return node == null || lent.contains(port) ? null : node.link(topology.number(port));
  }

  /** The end of a port's cable that is here, and a switch's if both are: an adapter may be lent. */
  @Nullable LinkPort nearEnd(int port) {
    int first = roster.ownerOf(port).isSwitch() ? port : topology.peer(port);
    LinkPort link = link(first);
    return link != null ? link : link(topology.peer(first));
  }

  /** Lays the cable of a port that is here. */
  private void connect(int port) {
    LinkPort near = requireNonNull(link(port));
    LinkPort far = link(topology.peer(port));
    if (far != null) {
      LocalCable.connect(near, far);
    } else {
      loop.cables().connect(near, planFrom(port));
    }
    apply(port);
  }

  private UdpCable.Plan planFrom(int port) {
    Member peer = roster.ownerOf(topology.peer(port));
    InetSocketAddress home = placement.of(peer);
    return new UdpCable.Plan(
        port,
        topology.peer(port),
        Gid.of(home.getAddress()),
        placement.isHere(peer) ? loop.udpPort() : home.getPort(),
        false);
  }

  /** The one permit that an adapter's borrower holds. Any thread may call it. */
  Semaphore loanPermit(Member member) {
    return loanPermits.computeIfAbsent(member, _ -> new Semaphore(1));
  }

  boolean isLent(Member member) {
    return lent.contains(member.port());
  }

  /**
   * Unplugs an adapter, and returns the cable for a program's copy of it. The far end learns the
   * program's UDP port when it trains.
   */
  UdpCable.Plan lend(int port) {
    requireNonNull(link(port)).plug(null);
    lent.add(port);
    int peer = topology.peer(port);
    LinkPort far = link(peer);
    if (far != null) {
      loop.cables()
          .connect(
              far, new UdpCable.Plan(peer, port, Gid.of(placement.here().getAddress()), 0, true));
      apply(peer);
    }
    return planFrom(port);
  }

  void takeBack(int port) {
    lent.remove(port);
    connect(port);
  }

  Condition condition(int port) {
    return conditions.getOrDefault(Math.min(port, topology.peer(port)), Condition.SOUND);
  }

  void set(int port, Condition condition) {
    conditions.put(Math.min(port, topology.peer(port)), condition);
    apply(port);
  }

  /** Each end does the damage to what it sends. An end that is alone here does it both ways. */
  private void apply(int port) {
    Condition condition = condition(port);
    List<LinkPort> ends =
        Stream.of(link(port), link(topology.peer(port))).filter(Objects::nonNull).toList();
    for (LinkPort end : ends) {
      end.impair(
          condition.impairment, ends.size() == 1 ? condition.impairment : LinkImpairment.NONE);
      end.pull(condition.pulled);
    }
  }

  /** The first port here that has no link, or is not active though its node is to be. */
  Optional<String> obstacle(Set<Member> toBeActive) {
    for (Member member : nodes.keySet()) {
      for (int port : roster.cabledPorts(member)) {
        LinkPort link = link(port);
        int peer = topology.peer(port);
        if (link == null || link.isPulled() || link.state() == Port.State.ACTIVE) {
          continue;
        }
        if (link.state() == Port.State.DOWN) {
          return Optional.of(
              "%s has no link to %s at %s"
                  .formatted(
                      roster.nameOf(port),
                      roster.nameOf(peer),
                      NodePlacement.text(placement.of(roster.ownerOf(peer)))));
        }
        if (toBeActive.contains(member)) {
          return Optional.of(
              "the subnet manager has yet to make " + roster.nameOf(port) + " active");
        }
      }
    }
    return Optional.empty();
  }
}
