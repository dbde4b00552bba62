package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.election.ElectionOutcome;
import io.verbena.sm.election.SmCandidate;
import io.verbena.sm.routing.AdoptedRouting;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.routing.RouteCalculator;
import io.verbena.sm.service.MadResponders;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.topology.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Sweeps a subnet. One thread uses it: it says what may have changed, and then calls sweep. */
public final class Sweeper {
  private final SmpExchange smps;
  private final MadResponders responders;
  private final OperatorLog log;
  private final KnownFabric fabric = new KnownFabric();
  private final SweepFailures failures = new SweepFailures();
  private final SweepFailures shortfalls = new SweepFailures();
  private final Discovery discovery;
  private final LidAssigner lids;
  private final MKeyStore keys;
  private final MulticastTableWriter multicast = new MulticastTableWriter();
  private SmConfiguration configuration;
  private @Nullable CheckedRouting routing;
  private volatile @Nullable Subnet subnet;
  private boolean rebalance;
  private boolean takeover;
  private boolean worked;

  /** How a sweep ended. */
  public enum Outcome {
    UP,
    /** Up, with switches that we took on after we had read them. They need another look. */
    UP_UNCONFIRMED,
    NO_LINK,
    STANDBY
  }

  public Sweeper(
      SmpExchange smps,
      MadResponders responders,
      SmConfiguration configuration,
      Path cache,
      OperatorLog log)
      throws IOException {
    this.smps = smps;
    this.responders = responders;
    this.configuration = configuration;
    this.log = log;
    discovery = new Discovery(fabric, smps, log);
    lids = new LidAssigner(fabric, cache.resolve("guid2lid"), log);
    keys = new MKeyStore(cache.resolve("guid2mkey"), log);
  }

  /** The subnet as last programmed, for any thread. */
  public @Nullable Subnet subnet() {
    return subnet;
  }

  /** The next sweep reads everything, and applies this configuration. */
  public void reconfigure(SmConfiguration next) {
    rebalance |= !next.get(SmSetting.LMC).equals(configuration.get(SmSetting.LMC));
    configuration = next;
    fabric.invalidateAll();
    fabric.topologyChanged();
    fabric.ports().forEach(KnownPort::reconfigure);
  }

  /** The next sweep asks every switch whether a link changed. */
  public void suspectAll() {
    fabric.suspectAll();
    if (configuration.get(SmSetting.M_KEY_LEASE_PERIOD) != 0) {
      // Any SMP with the right key renews a port's lease.
      fabric.endPorts().forEach(end -> end.stale = true);
    }
  }

  /** The next sweep reads every port, and follows every cable. */
  public void invalidateAll() {
    fabric.invalidateAll();
  }

  /** The next sweep reads what a trap from these LIDs may be about. */
  public void suspect(BitSet issuers) {
    BitSet unknown = (BitSet) issuers.clone();
    for (KnownPort end : fabric.endPorts()) {
      if (issuers.get(end.lid)) {
        unknown.clear(end.lid);
        end.stale = true;
        end.node.suspect = true;
        end.node.descriptionStale = true;
      }
    }
    if (!unknown.isEmpty()) {
      fabric.suspectAll();
    }
  }

  public Outcome sweep() throws IOException {
    long start = System.nanoTime();
    long sent = smps.sent();
    long lost = smps.lost();
    worked = false;
    boolean newSwitches = false;
    limitExchange();
    while (true) {
      discovery.run();
      if (!elect()) {
        return Outcome.STANDBY;
      }
      newSwitches |= fabric.switches().stream().anyMatch(node -> !node.managed);
      program();
      if (!failures.retry(false)) {
        break;
      }
      // A Set that fails is often the first sign of a link that is gone.
      fabric.suspectAll();
    }
    int before = failures.count();
    failures.report(log);
    shortfalls.report(log);
    if (!fabric.local().node.isSwitch() && !fabric.local().isUp()) {
      return Outcome.NO_LINK;
    }
    if (worked && (failures.count() == 0 || failures.count() != before)) {
      announce(System.nanoTime() - start, smps.sent() - sent, smps.lost() - lost);
    }
    return newSwitches && anyLinkChangePending() ? Outcome.UP_UNCONFIRMED : Outcome.UP;
  }

  /** Brings the multicast tables in line with the groups. Returns false if that needs a sweep. */
  public boolean updateMulticast() {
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

  private void limitExchange() {
    int window = configuration.get(SmSetting.MAX_WIRE_SMPS);
    smps.configure(
        new SmpExchange.Limits(
            window == 0 ? SmpExchange.MAX_WINDOW : Math.min(window, SmpExchange.MAX_WINDOW),
            configuration.get(SmSetting.TRANSACTION_TIMEOUT),
            configuration.get(SmSetting.TRANSACTION_RETRIES),
            keys.candidates(configuration)));
  }

  /** Returns whether we are the master. */
  private boolean elect() {
    List<SmCandidate> others =
        fabric.endPorts().stream()
            .filter(port -> port.has(PortInfo.IS_SM) && !port.equals(fabric.local()))
            .map(port -> new SmCandidate(port.guid, port.get(PortInfo.LID), port.agent.route()))
            .toList();
    ElectionOutcome outcome = responders.elect(fabric.local().get(PortInfo.LID), others);
    if (outcome == ElectionOutcome.STAND_BY) {
      takeover = true;
      fabric.clear();
      routing = null;
      subnet = null;
      return false;
    }
    if (outcome == ElectionOutcome.LEAD_AFRESH) {
      takeover |= !others.isEmpty();
      routing = null;
      fabric.forgetTables();
      for (KnownPort end : fabric.endPorts()) {
        end.lid = 0;
        end.reregister = true;
      }
      fabric.topologyChanged();
    }
    return true;
  }

  private void program() {
    if (!fabric.dirty && failures.isClear()) {
      return;
    }
    long sent = smps.sent();
    CheckedRouting current = fabric.needsRouting || routing == null ? route() : routing;
    List<KnownPort> inService = fabric.ports().stream().filter(KnownPort::isInService).toList();
    ProgrammingPass pass =
        new ProgrammingPass(fabric, smps, configuration, failures, shortfalls, inService);
    QosTableWriter qos = new QosTableWriter(pass);
    PortActivator ports = new PortActivator(pass, qos);
    UnicastTableWriter unicast = new UnicastTableWriter(pass, current);
    // A repair goes first, so that no host that is slow to answer holds it up.
    boolean repair =
        fabric.switches().stream().allMatch(node -> node.managed)
            && inService.stream().noneMatch(KnownPort::awaitsActivation);
    if (repair) {
      unicast.program(multicast.topMlid());
    }
    new PKeyTableWriter(pass).program();
    keys.announce(fabric.local(), configuration.get(SmSetting.M_KEY));
    ports.configure();
    keys.save(fabric.endPorts(), configuration.get(SmSetting.M_KEY));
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
    fabric.dirty = false;
    worked |= smps.sent() != sent;
  }

  private CheckedRouting route() {
    int ownLid = fabric.local().lid;
    lids.assign(configuration, takeover);
    takeover = false;
    if (fabric.local().lid != ownLid) {
      fabric.endPorts().forEach(end -> end.configured = false);
    }
    Topology topology = SubnetSnapshots.topology(fabric);
    boolean inherited =
        routing == null
            && fabric.switches().stream().anyMatch(node -> UnicastTableReader.top(node) > 0);
    CheckedRouting next =
        inherited
            ? adopt(topology)
            : RouteCalculator.route(topology, configuration.routing(), rebalance ? null : routing);
    next.notes().forEach(log::warn);
    UnicastTableWriter.plan(fabric.switches(), next.changesSince(routing));
    routing = next;
    rebalance = false;
    fabric.needsRouting = false;
    worked = true;
    return next;
  }

  /** Reads the tables that another master left, and keeps what is sound. */
  private CheckedRouting adopt(Topology topology) {
    List<KnownNode> switches = fabric.switches();
    SweepFailures unread = new SweepFailures();
    do {
      UnicastTableReader.read(smps, switches, topology.topLid(), unread);
    } while (unread.retry(false));
    List<KnownNode> byIndex = List.copyOf(fabric.nodes());
    AdoptedRouting adopted =
        RouteCalculator.adopt(
            topology,
            configuration.routing(),
            (node, lid) -> UnicastTableReader.port(byIndex.get(node), lid));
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
    Subnet next = SubnetSnapshots.subnet(fabric, current);
    subnet = next;
    responders.publish(next);
  }

  private boolean anyLinkChangePending() {
    return fabric.switches().stream()
        .anyMatch(node -> node.managed && node.get(SwitchInfo.PORT_STATE_CHANGE) == 1);
  }

  private void announce(long nanos, long sent, long lost) {
    int switches = fabric.switches().size();
    int problems = discovery.problems() + lids.problems() + failures.count();
    log.info(
        String.format(
            Locale.ROOT,
            "SUBNET UP: %s, %s, routed by %s, in %.3f s and %d SMPs%s%s",
            counted(fabric.endPorts().size() - switches, "adapter port", "adapter ports"),
            counted(switches, "switch", "switches"),
            routing == null ? "none" : routing.engine().label(),
            nanos / 1e9,
            sent,
            lost == 0 ? "" : " (" + lost + " unanswered)",
            problems == 0 ? "" : ", with " + counted(problems, "problem", "problems")));
  }

  private static String counted(int count, String one, String many) {
    return count + " " + (count == 1 ? one : many);
  }
}
