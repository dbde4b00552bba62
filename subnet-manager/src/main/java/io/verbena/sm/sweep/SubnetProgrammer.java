package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.sm.routing.AdoptedRouting;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.routing.RouteCalculator;
import io.verbena.sm.routing.RoutingOptions;
import io.verbena.sm.service.MadResponders;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.topology.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The master's part of a sweep: it routes what discovery has found, and sets it in a safe order.
 */
final class SubnetProgrammer {
  final SweepFailures failures = new SweepFailures();
  final SweepFailures shortfalls = new SweepFailures();
  final LidAssigner lids;
  final MKeyStore keys;
  final StandbyCopy standby;

  private final KnownFabric fabric;
  private final SmpExchange smps;
  private final MadResponders responders;
  private final LinkDrainer drainer;
  private final OperatorLog log;
  private final MulticastTableWriter multicast = new MulticastTableWriter();

  private @Nullable CheckedRouting routing;
  private volatile @Nullable Subnet subnet;
  private boolean rebalance;
  private boolean takeover;

  SubnetProgrammer(
      KnownFabric fabric,
      SmpExchange smps,
      MadResponders responders,
      LinkDrainer drainer,
      Path cache,
      OperatorLog log)
      throws IOException {
    this.fabric = fabric;
    this.smps = smps;
    this.responders = responders;
    this.drainer = drainer;
    this.log = log;
    lids = new LidAssigner(fabric, cache.resolve("guid2lid"), log);
    keys = new MKeyStore(cache.resolve("guid2mkey"), log);
    standby = new StandbyCopy(fabric, smps);
  }

  @Nullable CheckedRouting routing() {
    return routing;
  }

  /** The subnet as last programmed, for any thread. */
  @Nullable Subnet subnet() {
    return subnet;
  }

  /** Has all routes made from scratch. */
  void rebalance() {
    rebalance = true;
    fabric.topologyChanged();
  }

  /** Another SM is master, and may change anything. */
  void standBy() {
    if (routing != null) {
      fabric.forgetTables();
    }
    takeover = true;
    routing = null;
    subnet = null;
  }

  /** Trusts nothing that we have set before. */
  void leadAfresh(boolean amongOthers) {
    takeover |= amongOthers;
    routing = null;
    fabric.forgetTables();
    for (KnownPort end : fabric.endPorts()) {
      end.lid = 0;
      end.reregister = true;
    }
    fabric.topologyChanged();
  }

  /** Brings the multicast tables in line with the groups. Returns false if that needs a sweep. */
  boolean updateMulticast(SmConfiguration configuration) {
    if (routing == null || fabric.needsRouting) {
      return false;
    }
    SweepFailures attempt = new SweepFailures();
    programMulticast(
        new ProgrammingPass(fabric, smps, configuration, attempt, shortfalls, List.of()), routing);
    boolean failed = attempt.retry(false);
    fabric.dirty |= failed;
    return !failed;
  }

  /** Returns whether it routed or set anything. */
  boolean program(SmConfiguration configuration) {
    if (!fabric.dirty && failures.isClear()) {
      return false;
    }
    long sent = smps.sent();
    CheckedRouting before = routing;
    CheckedRouting current = fabric.needsRouting || before == null ? route(configuration) : before;
    ProgrammingPass pass = newPass(configuration);
    QosTableWriter qos = new QosTableWriter(pass);
    PortActivator ports = new PortActivator(pass, qos);
    UnicastTableWriter unicast = new UnicastTableWriter(pass, current);
    // A repair goes first, so that no host that is slow to answer holds it up.
    boolean repair =
        fabric.switches().stream().allMatch(node -> node.managed)
            && pass.ports().stream().noneMatch(KnownPort::awaitsActivation);
    if (repair) {
      unicast.program(multicast.topMlid());
    }
    new PKeyTableWriter(pass).program();
    configurePorts(ports, configuration);
    qos.program();

    Set<KnownNode> notReady = repair ? Set.of() : unicast.clearEntriesIntoNewLinks();
    Predicate<KnownPort> isReady =
        port ->
            !port.joinsSwitches()
                || !(notReady.contains(port.node)
                    || notReady.contains(requireNonNull(port.peer).node));
    if (!repair) {
      // No old entry may lead into a link when it becomes active, nor a new one before.
      multicast.checkAll();
      var _ = multicast.program(pass, current, responders.groups());
      ports.activate(isReady.and(KnownPort::joinsSwitches));
      unicast.program(multicast.topMlid());
    }

    // A host asks the SA the moment it is active, so the SA must know it by then.
    publish(current);
    multicast.checkAll();
    programMulticast(pass, current);
    if (ports.anyWaiting()) {
      ports.activate(isReady);
      publish(current);
    }
    // A response may have shown a link at a new rate.
    fabric.dirty = fabric.needsRouting;
    return smps.sent() != sent || !current.equals(before);
  }

  private ProgrammingPass newPass(SmConfiguration configuration) {
    List<KnownPort> inService = fabric.ports().stream().filter(KnownPort::isInService).toList();
    return new ProgrammingPass(fabric, smps, configuration, failures, shortfalls, inService);
  }

  private void configurePorts(PortActivator ports, SmConfiguration configuration) {
    keys.announce(fabric.local(), configuration.get(SmSetting.M_KEY));
    ports.configure();
    keys.save(fabric.endPorts(), configuration.get(SmSetting.M_KEY));
  }

  /** Has the SA answer by the tables that we read as a standby, and gives the ports our LID. */
  private void answerEarly(
      Function<KnownNode, IntUnaryOperator> tables, SmConfiguration configuration) {
    ProgrammingPass pass = newPass(configuration);
    new PKeyTableWriter(pass).program();
    publish(SubnetSnapshots.subnet(fabric, tables, "the previous master"));
    configurePorts(new PortActivator(pass, new QosTableWriter(pass)), configuration);
  }

  private CheckedRouting route(SmConfiguration configuration) {
    int ownLid = fabric.local().lid;
    lids.assign(configuration, takeover);
    takeover = false;
    if (fabric.local().lid != ownLid) {
      fabric.endPorts().forEach(end -> end.configured = false);
    }
    Topology cabling = SubnetSnapshots.topology(fabric);
    Function<KnownNode, IntUnaryOperator> copy = standby.take(cabling);
    if (copy != null) {
      answerEarly(copy, configuration);
    }
    Topology topology = drainer.apply(cabling);
    fabric.needsRouting = false;
    CheckedRouting next;
    if (routing != null) {
      next = RouteCalculator.route(topology, configuration.routing(), rebalance ? null : routing);
    } else if (fabric.switches().stream().anyMatch(node -> UnicastTableReader.top(node) > 0)) {
      next = adopt(topology, configuration.routing());
    } else {
      // A new subnet's ports need no routes, so they are set while another thread makes those.
      CompletableFuture<CheckedRouting> routed =
          CompletableFuture.supplyAsync(
              () -> RouteCalculator.route(topology, configuration.routing(), null),
              task -> Thread.ofPlatform().name("sm-route").daemon().start(task));
      ProgrammingPass pass = newPass(configuration);
      new PKeyTableWriter(pass).program();
      configurePorts(new PortActivator(pass, new QosTableWriter(pass)), configuration);
      next = routed.join();
    }
    next.notes().forEach(log::warn);
    UnicastTableWriter.plan(fabric.switches(), next.changesSince(routing));
    routing = next;
    rebalance = false;

    return next;
  }

  /** Reads the tables that another master left, and keeps what is sound. */
  private CheckedRouting adopt(Topology topology, RoutingOptions options) {
    UnicastTableReader.readAll(smps, fabric.switches(), topology.topLid());
    List<KnownNode> byIndex = List.copyOf(fabric.nodes());
    AdoptedRouting adopted =
        RouteCalculator.adopt(
            topology,
            options,
            (node, lid) -> UnicastTableReader.port(byIndex.get(node), lid),
            port ->
                byIndex.get(topology.node(port)).port(topology.number(port)).awaitsActivation());
    log.info(adopted.summary());
    return adopted.routing();
  }

  private void programMulticast(ProgrammingPass pass, CheckedRouting current) {
    GuidTableWriter.program(pass, responders.guidTables());
    int top = multicast.topMlid();
    if (multicast.program(pass, current, responders.groups())) {
      responders.publishMulticast(MulticastTableWriter.snapshot(fabric));
    }
    if (multicast.topMlid() != top) {
      UnicastTableWriter.setSwitchInfo(pass, current.topology().topLid(), multicast.topMlid());
    }
  }

  private void publish(CheckedRouting current) {
    publish(SubnetSnapshots.subnet(fabric, current));
  }

  private void publish(Subnet next) {
    subnet = next;
    responders.publish(next);
  }
}
