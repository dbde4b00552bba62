package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.election.ElectionOutcome;
import io.verbena.sm.election.SmCandidate;
import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.performance.LinkFault;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.service.MadResponders;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Sweeps a subnet. One thread uses it: it says what may have changed, and then calls sweep. */
public final class Sweeper {
  private final SmpExchange smps;
  private final MadResponders responders;
  private final OperatorLog log;
  private final KnownFabric fabric = new KnownFabric();
  private final Discovery discovery;
  private final LinkDrainer drainer;
  private final LinkConditions conditions;
  private final SubnetProgrammer programmer;

  private SmConfiguration configuration;
  private boolean sweptBefore;
  private volatile SubnetView view = SubnetView.NONE;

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
    drainer = new LinkDrainer(fabric, new ManualDrains(cache.resolve("verbena-drained"), log));
    conditions = new LinkConditions(fabric, drainer, log);
    discovery = new Discovery(fabric, smps, log, drainer::wentDown);
    programmer = new SubnetProgrammer(fabric, smps, responders, drainer, cache, log);
  }

  /** The subnet as last programmed, for any thread. */
  public @Nullable Subnet subnet() {
    return programmer.subnet();
  }

  /** What the last sweep found, for any thread. */
  public SubnetView view() {
    return view;
  }

  /** The next sweep reads everything, and applies this configuration. */
  public void reconfigure(SmConfiguration next) {
    if (!next.get(SmSetting.LMC).equals(configuration.get(SmSetting.LMC))) {
      programmer.rebalance();
    }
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

  /** The next sweep tries a link that has fallen silent, or that answers again. */
  public void recheck(CableEnd exit) {
    KnownPort port = fabric.port(exit);
    if (port != null && port.silent) {
      port.silent = false;
    } else if (port != null) {
      port.unverified = true;
    }
  }

  /** The next sweep drains a link whose port counts errors, if it can be spared. */
  public void noteErrors(CableEnd port, String errors) {
    drainer.history.note(port, LinkFault.ERRING, errors, System.nanoTime());
  }

  /** The nanoseconds until a sweep is due to end a link's hold-down, or the largest long. */
  public long timeToRelease() {
    return drainer.history.timeToExpiry(System.nanoTime());
  }

  /** The next sweep makes all routes from scratch. */
  public void reroute() {
    programmer.rebalance();
  }

  /**
   * The next sweep drains the cable or the switch that is named, or takes it back into use.
   *
   * @throws IllegalArgumentException if there is none, or it cannot be spared
   */
  public CableEnd drain(String name, boolean undo) throws IOException {
    CheckedRouting routing = requireNonNull(programmer.routing());
    return undo ? drainer.restore(name, routing.topology()) : drainer.drain(name, routing);
  }

  /** Whether every switch has confirmed the tables of the latest routing. */
  public boolean areTablesInPlace() {
    CheckedRouting routing = programmer.routing();
    return routing != null
        && fabric.switches().stream()
            .allMatch(node -> node.table.due.get(0, routing.blockCount()).isEmpty());
  }

  /** After a sweep that ended in standby, reads what a quick takeover needs. */
  public void keepWarm() {
    responders.follow(otherManagers());
    programmer.standby.refresh();
  }

  /** Brings the multicast tables in line with the groups. Returns false if that needs a sweep. */
  public boolean updateMulticast() {
    return programmer.updateMulticast(configuration);
  }

  public Outcome sweep() throws IOException {
    long start = System.nanoTime();
    long sent = smps.sent();
    long lost = smps.lost();
    SweepFailures failures = programmer.failures;
    boolean worked = false;
    boolean newSwitches = false;
    limitExchange();
    while (true) {
      discovery.run(!sweptBefore);
      drainer.review(discovery.silentExits());
      if (!elect()) {
        sweptBefore = true;
        view = SubnetView.NONE;
        return Outcome.STANDBY;
      }
      newSwitches |= fabric.switches().stream().anyMatch(node -> !node.managed);
      worked |= programmer.program(configuration);
      if (!failures.retry(false)) {
        break;
      }
      // A Set that fails is often the first sign of a link that is gone.
      fabric.suspectAll();
    }
    int before = failures.count();
    failures.report(log);
    programmer.shortfalls.report(log);
    boolean linked = fabric.local().node.isSwitch() || fabric.local().isUp();
    if (linked && worked && (failures.count() == 0 || failures.count() != before)) {
      announce(System.nanoTime() - start, smps.sent() - sent, smps.lost() - lost);
    }
    CheckedRouting routing = requireNonNull(programmer.routing());
    List<KnownPort> silent = discovery.silentExits();
    view =
        SubnetView.of(
            fabric,
            routing,
            conditions.review(routing, silent),
            silent,
            programmer.keys.candidates(configuration));
    if (!linked) {
      return Outcome.NO_LINK;
    }
    sweptBefore = true;
    return newSwitches && anyLinkChangePending() ? Outcome.UP_UNCONFIRMED : Outcome.UP;
  }

  private void limitExchange() {
    int window = configuration.get(SmSetting.MAX_WIRE_SMPS);
    smps.configure(
        new SmpExchange.Limits(
            window == 0 ? SmpExchange.MAX_WINDOW : Math.min(window, SmpExchange.MAX_WINDOW),
            configuration.get(SmSetting.TRANSACTION_TIMEOUT),
            configuration.get(SmSetting.TRANSACTION_RETRIES),
            programmer.keys.candidates(configuration)));
  }

  private List<SmCandidate> otherManagers() {
    return fabric.endPorts().stream()
        .filter(port -> port.has(PortInfo.IS_SM) && !port.equals(fabric.local()))
        .map(port -> new SmCandidate(port.guid, port.get(PortInfo.LID), port.agent.route()))
        .toList();
  }

  /** Returns whether we are the master. */
  private boolean elect() {
    List<SmCandidate> others = otherManagers();
    ElectionOutcome outcome = responders.elect(fabric.local().get(PortInfo.LID), others);
    if (outcome == ElectionOutcome.STAND_BY) {
      programmer.standBy();
      return false;
    }
    if (outcome == ElectionOutcome.LEAD_AFRESH) {
      programmer.leadAfresh(!others.isEmpty());
    }
    return true;
  }

  private boolean anyLinkChangePending() {
    return fabric.switches().stream()
        .anyMatch(node -> node.managed && node.get(SwitchInfo.PORT_STATE_CHANGE) == 1);
  }

  private void announce(long nanos, long sent, long lost) {
    int switches = fabric.switches().size();
    int problems = discovery.problems() + programmer.lids.problems() + programmer.failures.count();
    log.info(
        String.format(
            Locale.ROOT,
            "SUBNET UP: %s, %s, routed by %s, in %.3f s and %d SMPs%s%s",
            counted(fabric.endPorts().size() - switches, "adapter port", "adapter ports"),
            counted(switches, "switch", "switches"),
            requireNonNull(programmer.routing()).engine().label(),
            nanos / 1e9,
            sent,
            lost == 0 ? "" : " (" + lost + " unanswered)",
            problems == 0 ? "" : ", with " + counted(problems, "problem", "problems")));
  }

  private static String counted(int count, String one, String many) {
    return count + " " + (count == 1 ? one : many);
  }
}
