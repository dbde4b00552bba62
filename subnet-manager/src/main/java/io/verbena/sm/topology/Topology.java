package io.verbena.sm.topology;

import io.verbena.sm.subnet.LinkRate;
import io.verbena.sm.text.PrintableText;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The nodes, cables and LIDs of a subnet. Immutable.
 *
 * <p>A <em>node</em> is an index from 0, in the order of {@link Builder#addNode}. A <em>port</em>
 * is an index over the whole subnet, from {@link #port}; its <em>number</em> is the one on its
 * node. A switch's LID belongs to its port number 0.
 */
public final class Topology {
  /** No node, or no port. */
  public static final int NONE = -1;

  public static final int MAX_PORTS = 254;
  public static final int MAX_UNICAST_LID = 0xbfff;
  public static final int MAX_LMC = 7;

  private record Node(NodeType type, long guid, String description) {}

  private final List<Node> byIndex;
  private final int[] firstPorts;
  private final int[] nodes;
  private final int[] peers;
  private final char[] lids;
  private final byte[] lmcs;
  private final int[] portsByLid;
  private final @Nullable LinkRate[] rates;
  private final BitSet drained;
  private final Map<Integer, Long> portGuids;

  private Topology(Builder from) {
    int ports = from.firstPorts[from.byIndex.size()];
    byIndex = List.copyOf(from.byIndex);
    firstPorts = Arrays.copyOf(from.firstPorts, from.byIndex.size() + 1);
    peers = Arrays.copyOf(from.peers, ports);
    lids = Arrays.copyOf(from.lids, ports);
    lmcs = Arrays.copyOf(from.lmcs, ports);
    portGuids = Map.copyOf(from.portGuids);
    rates = Arrays.copyOf(from.rates, ports);
    drained = (BitSet) from.drained.clone();
    nodes = new int[ports];
    for (int node = 0; node < byIndex.size(); node++) {
      Arrays.fill(nodes, firstPorts[node], firstPorts[node + 1], node);
    }
    portsByLid = indexLids();
  }

  private int[] indexLids() {
    int top = 0;
    for (int port = 0; port < lids.length; port++) {
      top = Math.max(top, lids[port] + lidCount(port) - 1);
    }
    int[] index = new int[top + 1];
    Arrays.fill(index, NONE);
    for (int port = 0; port < lids.length; port++) {
      for (int lid = lids[port]; lid < lids[port] + lidCount(port); lid++) {
        if (index[lid] != NONE) {
          throw new IllegalArgumentException(
              portName(index[lid]) + " and " + portName(port) + " both have LID " + lid);
        }
        index[lid] = port;
      }
    }
    return index;
  }

  public static Builder builder() {
    return new Builder();
  }

  /** A builder that starts as a copy of this topology, with the same indices. */
  public Builder toBuilder() {
    return new Builder(this);
  }

  public int nodeCount() {
    return byIndex.size();
  }

  public NodeType type(int node) {
    return byIndex.get(node).type;
  }

  public boolean isSwitch(int node) {
    return byIndex.get(node).type == NodeType.SWITCH;
  }

  /** Whether a node runs programs: it is neither a switch nor the SHARP engine inside one. */
  public boolean isHost(int node) {
    return !isSwitch(node) && !byIndex.get(node).description.endsWith("Aggregation Node");
  }

  public long guid(int node) {
    return byIndex.get(node).guid;
  }

  /** The NodeDescription as it came. Print {@link #name} instead. */
  public String description(int node) {
    return byIndex.get(node).description;
  }

  /** The node's description and GUID, safe to print. */
  public String name(int node) {
    return PrintableText.node(PrintableText.of(description(node)), guid(node));
  }

  /** The node's highest port number. */
  public int portCount(int node) {
    return firstPorts[node + 1] - firstPorts[node] - 1;
  }

  /** One more than the highest port index. */
  public int portLimit() {
    return peers.length;
  }

  public int port(int node, int number) {
    return firstPorts[node] + number;
  }

  public int node(int port) {
    return nodes[port];
  }

  public int number(int port) {
    return port - firstPorts[nodes[port]];
  }

  public String portName(int port) {
    return name(node(port)) + " port " + number(port);
  }

  /** An adapter port's GUID, if the topology's source gave it; else 0. */
  public long portGuid(int port) {
    return portGuids.getOrDefault(port, 0L);
  }

  /** The port at the other end of the cable, or {@link #NONE}. */
  public int peer(int port) {
    return peers[port];
  }

  /** What the cable in a port runs at. */
  public LinkRate rate(int port) {
    return Objects.requireNonNullElse(rates[port], LinkRate.UNKNOWN);
  }

  /** Whether routes keep off the cable in a port. */
  public boolean isDrained(int port) {
    return drained.get(port);
  }

  /** Whether a port's cable leads from one switch to another. */
  public boolean joinsSwitches(int port) {
    int peer = peers[port];
    return peer != NONE
        && nodes[peer] != nodes[port]
        && isSwitch(nodes[port])
        && isSwitch(nodes[peer]);
  }

  /** The port's base LID, or 0. */
  public int lid(int port) {
    return lids[port];
  }

  /** How many LIDs the port has: 2^LMC, or 0. */
  public int lidCount(int port) {
    return lids[port] == 0 ? 0 : 1 << lmcs[port];
  }

  /** The highest LID in use, or 0. */
  public int topLid() {
    return portsByLid.length - 1;
  }

  /** The port that has a LID, or {@link #NONE}. */
  public int portWithLid(int lid) {
    return lid >= 0 && lid < portsByLid.length ? portsByLid[lid] : NONE;
  }

  /** By node: the fewest cables from a switch, or {@link #NONE}. An adapter passes nothing on. */
  public int[] hopsFrom(int start) {
    int[] hops = new int[nodeCount()];
    Arrays.fill(hops, NONE);
    hops[start] = 0;
    for (Deque<Integer> queue = new ArrayDeque<>(List.of(start)); !queue.isEmpty(); ) {
      int node = queue.remove();
      for (int port = firstPorts[node]; isSwitch(node) && port < firstPorts[node + 1]; port++) {
        if (peers[port] != NONE && hops[node(peers[port])] == NONE) {
          hops[node(peers[port])] = hops[node] + 1;
          queue.add(node(peers[port]));
        }
      }
    }
    return hops;
  }

  /** Gathers a topology. What cannot be is refused with an {@link IllegalArgumentException}. */
  public static final class Builder {
    private final List<Node> byIndex = new ArrayList<>();
    private int[] firstPorts = {0};
    private int[] peers = {};
    private char[] lids = {};
    private byte[] lmcs = {};
    private @Nullable LinkRate[] rates = {};
    private final BitSet drained = new BitSet();
    private final Map<Integer, Long> portGuids = new HashMap<>();

    private Builder() {}

    private Builder(Topology from) {
      byIndex.addAll(from.byIndex);
      firstPorts = from.firstPorts.clone();
      peers = from.peers.clone();
      lids = from.lids.clone();
      lmcs = from.lmcs.clone();
      rates = from.rates.clone();
      drained.or(from.drained);
      portGuids.putAll(from.portGuids);
    }

    /** Adds a node with ports 1 to {@code portCount}, and returns its index. */
    public int addNode(NodeType type, long guid, int portCount, String description) {
      if (portCount < 0 || portCount > MAX_PORTS) {
        throw new IllegalArgumentException(
            "a node has at most " + MAX_PORTS + " ports, not " + portCount);
      }
      int node = byIndex.size();
      int end = firstPorts[node] + portCount + 1;
      byIndex.add(new Node(type, guid, description));
      makeRoom(end);
      firstPorts[node + 1] = end;
      Arrays.fill(peers, firstPorts[node], end, NONE);
      return node;
    }

    private void makeRoom(int ports) {
      if (byIndex.size() == firstPorts.length) {
        firstPorts = Arrays.copyOf(firstPorts, 2 * firstPorts.length);
      }
      if (ports > peers.length) {
        peers = Arrays.copyOf(peers, 2 * ports);
        lids = Arrays.copyOf(lids, 2 * ports);
        lmcs = Arrays.copyOf(lmcs, 2 * ports);
        rates = Arrays.copyOf(rates, 2 * ports);
      }
    }

    /** Cables two ports together. The same cable may be given again, from either end. */
    public Builder link(int node, int number, int peerNode, int peerNumber) {
      int port = port(node, number, 1);
      int peer = port(peerNode, peerNumber, 1);
      requireFree(node, number, peer);
      requireFree(peerNode, peerNumber, port);
      peers[port] = peer;
      peers[peer] = port;
      return this;
    }

    private void requireFree(int node, int number, int wanted) {
      int peer = peers[firstPorts[node] + number];
      if (peer != NONE && peer != wanted) {
        throw new IllegalArgumentException(
            "port " + number + " of " + name(node) + " already has a cable to another port");
      }
    }

    /** Gives the cable in a port its rate. */
    public Builder rate(int node, int number, LinkRate rate) {
      int port = port(node, number, 1);
      rates[port] = rate;
      rates[peers[port]] = rate;
      return this;
    }

    /** Has routes keep off the cables in these ports, and no others. */
    public Builder drain(BitSet ports) {
      drained.clear();
      drained.or(ports);
      ports.stream().forEach(port -> drained.set(peers[port]));
      return this;
    }

    public Builder portGuid(int node, int number, long guid) {
      portGuids.put(port(node, number, 1), guid);
      return this;
    }

    /** Takes out the port's cable, if it has one. */
    public Builder unlink(int node, int number) {
      int port = port(node, number, 1);
      int peer = peers[port];
      if (peer != NONE) {
        peers[peer] = NONE;
        peers[port] = NONE;
        drained.clear(port);
        drained.clear(peer);
      }
      return this;
    }

    /** Gives a port 2^{@code lmc} LIDs from {@code lid} up, or none if {@code lid} is 0. */
    public Builder lid(int node, int number, int lid, int lmc) {
      if (lmc < 0 || lmc > MAX_LMC || lid < 0 || lid + (1 << lmc) - 1 > MAX_UNICAST_LID) {
        throw new IllegalArgumentException("LID " + lid + " with LMC " + lmc + " is not unicast");
      }
      int port = port(node, number, 0);
      lids[port] = (char) lid;
      lmcs[port] = (byte) lmc;
      return this;
    }

    private int port(int node, int number, int least) {
      if (number < least || number >= firstPorts[node + 1] - firstPorts[node]) {
        throw new IllegalArgumentException(name(node) + " has no port " + number);
      }
      return firstPorts[node] + number;
    }

    private String name(int node) {
      String description = byIndex.get(node).description;
      return description.isEmpty()
          ? PrintableText.guid(byIndex.get(node).guid)
          : PrintableText.quoted(description);
    }

    /** The topology so far. No two ports may share a LID. */
    public Topology build() {
      return new Topology(this);
    }
  }
}
