package io.verbena.fabric;

import static java.util.Objects.requireNonNull;

import io.verbena.fabric.node.NodeIdentity;
import io.verbena.sm.topology.Topology;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The members of a fabric: its switches, and each cabled port of its adapters. Their names, GUIDs
 * and addresses follow from the topology alone, so all processes of a fabric agree on them.
 */
final class FabricMembers {
  /** 198.18.0.0/15 is kept for tests, and is never routed. */
  private static final int FIRST_ADDRESS = 198 << 24 | 18 << 16 | 1;

  /** A host name may have 63 characters, and some are kept for telling twins apart. */
  private static final int MAX_NAME = 52;

  /**
   * A switch, or an adapter port.
   *
   * @param port its end port, as the topology numbers them
   * @param address null for a switch
   */
  record Member(NodeIdentity identity, int node, int port, @Nullable InetAddress address) {
    String name() {
      return identity.name();
    }

    boolean isSwitch() {
      return address == null;
    }
  }

  private final Topology topology;
  private final List<Member> members = new ArrayList<>();
  private final Map<String, Member> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<Integer, Member> byEndPort = new HashMap<>();
  private final Set<Long> guids = new HashSet<>();
  private int adapters;

  FabricMembers(Topology topology) throws IOException {
    this.topology = topology;
    for (int port = 0; port < topology.portLimit(); port++) {
      guids.add(
          topology.number(port) == 0
              ? topology.guid(topology.node(port))
              : topology.portGuid(port));
    }
    for (int node = 0; node < topology.nodeCount(); node++) {
      int index = node;
      int[] cabled =
          IntStream.rangeClosed(1, topology.portCount(node))
              .filter(number -> topology.peer(topology.port(index, number)) != Topology.NONE)
              .toArray();
      if (topology.isSwitch(node)) {
        add(node, 0, "");
      } else if (topology.portCount(node) == 0) {
        throw new IOException("The adapter " + topology.name(node) + " has no port.");
      } else {
        add(node, cabled.length == 0 ? 1 : cabled[0], "");
        Arrays.stream(cabled).skip(1).forEach(number -> add(index, number, "-p" + number));
      }
    }
    if (members.size() > Topology.MAX_UNICAST_LID) {
      throw new IOException(
          "The topology needs %d LIDs, and a subnet has %d."
              .formatted(members.size(), Topology.MAX_UNICAST_LID));
    }
  }

  private void add(int node, int number, String suffix) {
    int port = topology.port(node, number);
    NodeIdentity identity =
        new NodeIdentity(
            freeName(node, suffix),
            topology.description(node),
            topology.type(node).code(),
            topology.guid(node),
            topology.portCount(node),
            number,
            portGuid(port));
    InetAddress address = number == 0 ? null : Gid.ofIpv4(FIRST_ADDRESS + adapters++).toAddress();
    Member member = new Member(identity, node, port, address);
    members.add(member);
    byName.put(member.name(), member);
    byEndPort.put(port, member);
  }

  /** The description, made fit for a host name and a command line. */
  private String freeName(int node, String suffix) {
    String text =
        topology
            .description(node)
            .replaceAll("[^A-Za-z0-9_.]+", "-")
            .replaceAll("^[-.]+|[-.]+$", "");
    // What looks like a number or an address would not be looked up as a name.
    String stem =
        text.isEmpty()
            ? "n%016x".formatted(topology.guid(node))
            : text.matches("(?i)[\\d.]+|0x\\p{XDigit}+") ? "n" + text : text;
    String base = stem.substring(0, Math.min(MAX_NAME, stem.length())) + suffix;
    return byName.containsKey(base)
        ? Stream.iterate(node, next -> next + 1)
            .map(index -> base + "-" + index)
            .filter(name -> !byName.containsKey(name))
            .findFirst()
            .orElseThrow()
        : base;
  }

  /**
   * The file's; else as ibsim makes one, the node's plus the port's number, unless that is taken.
   */
  private long portGuid(int port) {
    long guid = topology.guid(topology.node(port));
    if (topology.number(port) == 0) {
      return guid;
    }
    if (topology.portGuid(port) != 0) {
      return topology.portGuid(port);
    }
    for (guid += topology.number(port); guid == 0 || !guids.add(guid); ) {
      guid += 1L << Integer.SIZE;
    }
    return guid;
  }

  Topology topology() {
    return topology;
  }

  List<Member> members() {
    return members;
  }

  Optional<Member> named(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  /** The member that a cabled port belongs to. */
  Member ownerOf(int port) {
    int node = topology.node(port);
    return requireNonNull(byEndPort.get(topology.isSwitch(node) ? topology.port(node, 0) : port));
  }

  String nameOf(int port) {
    return ownerOf(port).name() + ":" + topology.number(port);
  }

  /** Where the subnet manager runs: on the first switch, as on a managed one, if there is any. */
  Member managerHome() {
    return members.stream().filter(Member::isSwitch).findFirst().orElse(members.getFirst());
  }

  /** The members that a subnet manager can find from one. An adapter passes nothing on. */
  Set<Member> reachableFrom(Member start) {
    Set<Member> found = new LinkedHashSet<>(List.of(start));
    ArrayDeque<Member> waiting = new ArrayDeque<>(found);
    while (!waiting.isEmpty()) {
      for (int port : cabledPorts(waiting.removeFirst())) {
        Member next = ownerOf(topology.peer(port));
        if (found.add(next) && next.isSwitch()) {
          waiting.add(next);
        }
      }
    }
    return found;
  }

  int[] cabledPorts(Member member) {
    IntStream ports =
        member.isSwitch()
            ? IntStream.rangeClosed(member.port + 1, member.port + member.identity.ports())
            : IntStream.of(member.port);
    return ports.filter(port -> topology.peer(port) != Topology.NONE).toArray();
  }
}
