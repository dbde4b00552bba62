package io.verbena.sm.fake;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.PmaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.Notice;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.port.MadPort.Received;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Nodes, cables and the way of a MAD through them. A MAD arrives before {@code send} returns. One
 * that is LID-routed follows the tables that were programmed, and one for QP1 needs ACTIVE links.
 * Any thread may call anything.
 */
public final class FakeFabric {
  private final List<FakeNode> nodes = new ArrayList<>();
  private final int[] gets = new int[256];
  private final int[] sets = new int[256];
  private Predicate<byte[]> loss = _ -> false;
  private BooleanSupplier responseLoss = () -> false;
  private Consumer<FakeNode> afterSet = _ -> {};
  private int refusals;
  private int traps;

  /**
   * A two-level fat tree of switches {@code L0…} and {@code S0…}, and adapters {@code H0…}. A
   * leaf's first ports have its hosts, and the rest go to the spines in order.
   */
  public static FakeFabric fatTree(int leaves, int spines, int hostsPerLeaf) {
    FakeFabric fabric = new FakeFabric();
    for (int spine = 0; spine < spines; spine++) {
      fabric.addSwitch("S" + spine, leaves);
    }
    for (int i = 0; i < leaves; i++) {
      FakeNode leaf = fabric.addSwitch("L" + i, hostsPerLeaf + spines);
      for (int host = 0; host < hostsPerLeaf; host++) {
        fabric.link(
            fabric.addAdapter("H" + (i * hostsPerLeaf + host), 1).port(1), leaf.port(host + 1));
      }
      for (int spine = 0; spine < spines; spine++) {
        fabric.link(leaf.port(hostsPerLeaf + spine + 1), fabric.port("S" + spine, i + 1));
      }
    }
    return fabric;
  }

  public FakeNode addSwitch(String name, int ports) {
    return add(name, NodeInfo.SWITCH, ports);
  }

  public FakeNode addAdapter(String name, int ports) {
    return add(name, NodeInfo.CHANNEL_ADAPTER, ports);
  }

  /** GUIDs rise in the order in which nodes are added. */
  private synchronized FakeNode add(String name, int type, int ports) {
    nodes.add(
        new FakeNode(this, name, type, ports, 0x0002C90000000000L + (nodes.size() + 1) * 256L));
    return nodes.getLast();
  }

  public synchronized List<FakeNode> nodes() {
    return List.copyOf(nodes);
  }

  public synchronized FakeNode node(String name) {
    return nodes.stream().filter(node -> node.name.equals(name)).findFirst().orElseThrow();
  }

  public FakePort port(String node, int number) {
    return node(node).port(number);
  }

  /** Plugs in a cable. Both ends go to INIT, and switches send trap 128. */
  public synchronized void link(FakePort one, FakePort other) {
    setLink(one, other);
    setLink(other, one);
    announceLinkChange(one);
    announceLinkChange(other);
  }

  /** Pulls the cable from a port. */
  public synchronized void cut(FakePort port) {
    FakePort peer = port.peer;
    if (peer == null) {
      throw new IllegalStateException(port + " has no cable");
    }
    setLink(port, null);
    setLink(peer, null);
    announceLinkChange(port);
    announceLinkChange(peer);
  }

  /** Has the cable in a port lose every packet while it stays up, or no longer. */
  public synchronized void silence(FakePort port, boolean silent) {
    port.silent = silent;
    requireNonNull(port.peer).silent = silent;
  }

  private static void setLink(FakePort port, @Nullable FakePort peer) {
    port.silent = false;
    port.peer = peer;
    port.with(PortInfo.PORT_STATE, peer == null ? PortInfo.DOWN : PortInfo.INIT);
    port.with(PortInfo.PHYSICAL_STATE, peer == null ? FakePort.POLLING : FakePort.LINK_UP);
  }

  private void announceLinkChange(FakePort port) {
    if (port.node.isSwitch()) {
      port.node.with(SwitchInfo.PORT_STATE_CHANGE, 1);
      trap(port, Notice.LINK_STATE_CHANGED);
    }
  }

  /** Sends a trap about a port to its master SM, if it has one. */
  public synchronized void trap(FakePort port, int number) {
    FakePort issuer = port.endPort();
    byte[] notice = new byte[SmpFields.DATA_LENGTH];
    Notice.IS_GENERIC.set(notice, 1);
    Notice.TYPE.set(notice, number >= Notice.BAD_M_KEY ? 2 : number >= Notice.LOCAL_CHANGE ? 4 : 1);
    Notice.PRODUCER_TYPE.set(notice, port.node.get(NodeInfo.NODE_TYPE));
    Notice.TRAP_NUMBER.set(notice, number);
    Notice.ISSUER_LID.set(notice, issuer.lid());
    new MadField("LID", number == Notice.LINK_STATE_CHANGED ? 80 : 96, 16)
        .set(notice, issuer.lid());
    if (number == Notice.LOCAL_CHANGE) {
      new MadField("CapabilityMask", 128, 32).set(notice, issuer.get(PortInfo.CAPABILITY_MASK));
    } else if (number >= Notice.LINK_INTEGRITY && number <= Notice.FLOW_CONTROL_TIMEOUT) {
      new MadField("PortNo", 112, 8).set(notice, port.number);
    }
    byte[] smp = new byte[Mad.LENGTH];
    Mad.BASE_VERSION.set(smp, Mad.CURRENT_BASE_VERSION);
    Mad.MGMT_CLASS.set(smp, SmpFields.LID_ROUTED);
    Mad.CLASS_VERSION.set(smp, SmpFields.CLASS_VERSION);
    Mad.METHOD.set(smp, SmpFields.METHOD_TRAP);
    Mad.TRANSACTION_ID.set(smp, ++traps);
    Mad.ATTRIBUTE_ID.set(smp, SmpFields.NOTICE);
    SmpFields.M_KEY.set(smp, issuer.get(PortInfo.M_KEY));
    System.arraycopy(notice, 0, smp, SmpFields.DATA_OFFSET, notice.length);
    FakePort manager = follow(issuer, (int) issuer.get(PortInfo.MASTER_SM_LID), PortInfo.INIT);
    if (manager != null) {
      deliver(manager, smp, MadPeer.of(issuer.lid(), 0));
    }
  }

  /** Opens a port for a subnet manager, which sets IsSM until it is closed. */
  public synchronized MadPort open(FakePort port) {
    MadPort opened = openClient(port);
    port.add(PortInfo.CAPABILITY_MASK, PortInfo.IS_SM);
    trap(port, Notice.LOCAL_CHANGE);
    return opened;
  }

  /** Opens a port for a client of the SA. A port has one program at a time. */
  public synchronized MadPort openClient(FakePort port) {
    if (port.program != null) {
      throw new IllegalStateException(port + " is open already");
    }
    port.program = new FakeMadPort(port);
    return port.program;
  }

  synchronized void release(FakeMadPort program) {
    FakePort port = program.port;
    if (program.equals(port.program)) {
      port.program = null;
      long capabilities = port.get(PortInfo.CAPABILITY_MASK);
      if ((capabilities & PortInfo.IS_SM) != 0) {
        port.with(PortInfo.CAPABILITY_MASK, capabilities & ~PortInfo.IS_SM);
        trap(port, Notice.LOCAL_CHANGE);
      }
    }
  }

  /** Loses each MAD that a program sends and {@code loss} picks. It sees them all, in order. */
  public synchronized void lose(Predicate<byte[]> loss) {
    this.loss = loss;
  }

  /** Loses some responses to SMPs, whose Sets have been applied. */
  public synchronized void loseResponses(BooleanSupplier loss) {
    responseLoss = loss;
  }

  /** Shows each node that has just answered a Set, before anything else can happen. */
  public synchronized void afterEachSet(Consumer<FakeNode> observer) {
    afterSet = observer;
  }

  /** How many Gets of an attribute agents have answered. */
  public synchronized int gets(int attribute) {
    return gets[attribute];
  }

  /** How many Sets of an attribute agents have answered. */
  public synchronized int sets(int attribute) {
    return sets[attribute];
  }

  /** How many SMPs agents have answered with an error. */
  public synchronized int refusals() {
    return refusals;
  }

  synchronized void carry(FakeMadPort sender, byte[] mad, MadPeer to, boolean awaited) {
    byte[] header = Arrays.copyOf(Arrays.copyOf(mad, Mad.HEADER_LENGTH), Mad.LENGTH);
    if ((loss.test(mad) || !arrives(sender.port, mad, to)) && awaited) {
      sender.deliver(new Received(header, to, true));
    }
  }

  private boolean arrives(FakePort source, byte[] mad, MadPeer to) {
    boolean directed = Mad.MGMT_CLASS.get(mad) == SmpFields.DIRECTED_ROUTE;
    boolean response = (Mad.METHOD.get(mad) & Mad.RESPONSE) != 0;
    boolean smp = to.queuePair() == 0;
    if (directed && (SmpFields.RETURNING.get(mad) == 1) != response) {
      return false;
    }
    FakePort entry =
        directed
            ? walk(source, mad, response)
            : follow(source, to.lid(), smp ? PortInfo.INIT : PortInfo.ACTIVE);
    if (entry == null || entry.node.silent) {
      return false;
    }
    if (Mad.MGMT_CLASS.get(mad) == PmaFields.MGMT_CLASS) {
      return deliver(source, counters(entry.node, mad), to);
    }
    int attribute = Mad.ATTRIBUTE_ID.get(mad);
    if (!smp || response || attribute == SmpFields.SM_INFO || attribute == SmpFields.NOTICE) {
      return Mad.METHOD.get(mad) == Mad.METHOD_TRAP_REPRESS
          || deliver(
              entry, mad, directed ? MadPeer.DIRECTED : MadPeer.of(source.lid(), smp ? 0 : 1));
    }
    FakeAgent agent = new FakeAgent(entry, mad);
    if (!agent.admits()) {
      return false;
    }
    (Mad.METHOD.get(mad) == Mad.METHOD_SET ? sets : gets)[attribute & 0xFF]++;
    int status = agent.answer(attribute, mad);
    refusals += status == 0 ? 0 : 1;
    if (Mad.METHOD.get(mad) == Mad.METHOD_SET) {
      afterSet.accept(entry.node);
    }
    Mad.METHOD.set(mad, Mad.METHOD_GET_RESPONSE);
    SmpFields.STATUS.set(mad, status);
    SmpFields.RETURNING.set(mad, directed ? 1 : 0);
    return !responseLoss.getAsBoolean() && deliver(source, mad, to);
  }

  /** Answers for PortCounters, of which a Set can clear the symbol errors. There are no others. */
  private static byte[] counters(FakeNode node, byte[] mad) {
    byte[] counters = node.port(PmaFields.PORT_SELECT.get(mad)).counters;
    if (Mad.METHOD.get(mad) == Mad.METHOD_SET && (PmaFields.COUNTER_SELECT.get(mad) & 1) != 0) {
      PmaFields.SYMBOL_ERRORS.set(counters, 0);
    }
    int start = PmaFields.SYMBOL_ERRORS.bitOffset() / 8;
    System.arraycopy(counters, start, mad, start, Mad.LENGTH - start);
    Mad.METHOD.set(mad, Mad.METHOD_GET_RESPONSE);
    Mad.STATUS.set(
        mad, Mad.ATTRIBUTE_ID.get(mad) == PmaFields.PORT_COUNTERS ? 0 : Mad.UNSUPPORTED_ATTRIBUTE);
    return mad;
  }

  private static boolean deliver(FakePort port, byte[] mad, MadPeer from) {
    FakeMadPort program = port.endPort().program;
    if (program != null) {
      program.deliver(new Received(mad, from, false));
    }
    return program != null;
  }

  /** The port by which a directed-route SMP enters its last node. It notes the way back. */
  private static @Nullable FakePort walk(FakePort source, byte[] smp, boolean returning) {
    int hops = SmpFields.HOP_COUNT.get(smp);
    int initialPath = SmpFields.INITIAL_PATH.bitOffset() / 8;
    int returnPath = SmpFields.RETURN_PATH.bitOffset() / 8;
    FakePort at = source;
    for (int hop = 1; hop <= hops; hop++) {
      int out = smp[returning ? returnPath + hops + 1 - hop : initialPath + hop] & 0xFF;
      boolean passes = at.node.isSwitch() ? at.node.hasPort(out) : hop == 1 && out == at.number;
      at = passes && !at.node.port(out).silent ? at.node.port(out).peer : null;
      if (at == null) {
        return null;
      }
      if (!returning) {
        smp[returnPath + hop] = (byte) at.number;
      }
    }
    return at;
  }

  /** Whether data from a port reaches a LID. */
  public synchronized boolean reaches(FakePort source, int lid) {
    return follow(source, lid, PortInfo.ACTIVE) != null;
  }

  private static @Nullable FakePort follow(FakePort source, int lid, int leastState) {
    FakePort at = source;
    for (int hop = 0; at != null && hop <= SmpFields.MAX_HOPS; hop++) {
      if (at.owns(lid) && (hop == 0 || !at.node.isSwitch() || at.node.forward(lid) == 0)) {
        return at;
      }
      int out = at.node.isSwitch() ? at.node.forward(lid) : hop == 0 ? at.number : -1;
      at =
          at.node.hasPort(out)
                  && at.node.port(out).state() >= leastState
                  && !at.node.port(out).silent
              ? at.node.port(out).peer
              : null;
    }
    return null;
  }
}
