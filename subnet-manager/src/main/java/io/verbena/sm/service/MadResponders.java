package io.verbena.sm.service;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.election.ElectionOutcome;
import io.verbena.sm.election.MasterElection;
import io.verbena.sm.election.SmCandidate;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.port.MadPort.Received;
import io.verbena.sm.sa.MulticastTreeMembers;
import io.verbena.sm.sa.SaPolicy;
import io.verbena.sm.sa.SubnetAdministrator;
import io.verbena.sm.status.RecentEvents;
import io.verbena.sm.status.SmStatus;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * All that a subnet manager answers, whatever its sweep is doing. The election and the SA have a
 * thread each, so that neither routing nor a flood of queries makes a master look dead. Any thread
 * may call anything.
 */
public final class MadResponders implements AutoCloseable {
  private final MadPort port;
  private final OperatorLog log;
  private final WarningRateLimiter warnings;
  private final MasterElection election;
  private final SubnetAdministrator administrator;
  private final TimedTaskLoop electionLoop;
  private final TimedTaskLoop saLoop;
  private final CompletableFuture<ElectionOutcome> closing = new CompletableFuture<>();
  private volatile List<SmDescription> managers;
  private volatile Instant stateSince = Instant.now();
  private volatile @Nullable Subnet subnet;

  /**
   * Starts in the discovering state, with an SA that is silent until {@link #publish}. The two
   * callbacks come from other threads, and must not block.
   *
   * @param sweepNeeded asks for a full discovery, and then {@link #elect}
   * @param groupsChanged says that the result of {@link #groups} is no longer the same
   */
  public MadResponders(
      MadPort port,
      SaPolicy policy,
      OperatorLog log,
      Runnable sweepNeeded,
      Runnable groupsChanged) {
    this.port = port;
    this.log = log;
    warnings = new WarningRateLimiter(log::warn, System::nanoTime);
    election =
        new MasterElection(
            port.guid(),
            policy.settings(),
            this::send,
            sweepNeeded,
            this::onEntered,
            warnings::warn);
    managers = election.managers();
    administrator =
        new SubnetAdministrator(this::send, groupsChanged, warnings::warn, () -> managers);
    administrator.configure(policy);
    electionLoop = new TimedTaskLoop("verbena-sm-election", this::advanceElection, this::onBug);
    saLoop = new TimedTaskLoop("verbena-sm-sa", administrator::advance, this::onBug);
    electionLoop.start();
    saLoop.start();
  }

  private void onEntered(SmState state, String reason) {
    stateSince = Instant.now();
    managers = election.managers();
    if (state != SmState.MASTER) {
      subnet = null;
      saLoop.run(_ -> administrator.resign());
    }
    log.info("Entering %s state: %s.".formatted(state, reason));
  }

  private long advanceElection(long now) {
    long deadline = election.advance(now);
    managers = election.managers();
    return deadline;
  }

  private void send(byte[] message, MadPeer to, int timeoutMillis) {
    try {
      port.send(message, to, timeoutMillis);
    } catch (IOException e) {
      warnings.warn("A MAD was not sent: " + e.getMessage());
    }
  }

  private void onBug(RuntimeException e) {
    StackTraceElement[] trace = e.getStackTrace();
    warnings.warn("Internal error: " + e + (trace.length == 0 ? "" : " at " + trace[0]));
  }

  /** Takes a MAD of the SA's class, an SMP with SMInfo, or a trap. Never blocks. */
  public void receive(Received received) {
    byte[] message = received.message();
    if (received.unanswered()) {
      if (Mad.ATTRIBUTE_ID.get(message) == SmpFields.SM_INFO) {
        electionLoop.offer(now -> election.unanswered(message, now));
      }
    } else if (Mad.MGMT_CLASS.get(message) == SaFields.MGMT_CLASS) {
      saLoop.offer(now -> administrator.receive(message, received.from(), now));
    } else if (Mad.METHOD.get(message) == SmpFields.METHOD_TRAP) {
      saLoop.offer(_ -> administrator.trap(message));
    } else if (Mad.ATTRIBUTE_ID.get(message) == SmpFields.SM_INFO) {
      electionLoop.offer(now -> election.receive(message, received.from(), now));
    }
  }

  /** Takes new settings. The groups that they define are made at the next {@link #publish}. */
  public void configure(SaPolicy policy) {
    electionLoop.run(_ -> election.configure(policy.settings()));
    saLoop.run(_ -> administrator.configure(policy));
  }

  /**
   * Waits to learn what a sweep may do. Call it after each discovery, before any Set, and from one
   * thread. {@link ElectionOutcome#LEAD_AFRESH} comes once, and holds until a sweep has completed.
   *
   * @param ownLid the LID that our port has now, or 0
   * @param candidates the ports that have IsSM, with or without ours
   */
  public ElectionOutcome elect(int ownLid, List<SmCandidate> candidates) {
    CompletableFuture<ElectionOutcome> outcome = new CompletableFuture<>();
    electionLoop.run(now -> election.elect(ownLid, candidates, now, outcome::complete));
    return outcome.applyToEither(closing, first -> first).join();
  }

  /** Has the SA keep a copy of the groups of whichever of these is master. */
  public void follow(List<SmCandidate> others) {
    saLoop.run(now -> administrator.follow(others, now));
  }

  /** Has the SA answer from a subnet whose tables are in place. */
  public void publish(Subnet programmed) {
    saLoop.run(
        _ -> {
          subnet = programmed;
          administrator.publish(programmed);
        });
  }

  /** Takes the multicast tables as programmed: by switch GUID, then by attribute modifier. */
  public void publishMulticast(Map<Long, Map<Integer, byte[]>> tables) {
    saLoop.run(_ -> administrator.publishMulticast(tables));
  }

  /** The multicast groups that have members. */
  public List<MulticastTreeMembers> groups() {
    return saLoop.read(_ -> administrator.groups());
  }

  /** The GUID tables of the ports that have had an alias, by port GUID. */
  public Map<Long, long[]> guidTables() {
    return saLoop.read(_ -> administrator.guidTables());
  }

  public SmStatus status(RecentEvents events, long straySmps, SmStatus.Health health) {
    List<SmDescription> all = managers;
    Subnet current = subnet;
    return new SmStatus(
        all.getFirst(),
        stateSince,
        all.subList(1, all.size()),
        current == null ? null : SmStatus.Topology.of(current),
        saLoop.read(administrator::counts),
        saLoop.shed(),
        straySmps,
        health,
        events.entries());
  }

  /** Stops answering, and ends a wait in {@link #elect}. The port stays open. */
  @Override
  public void close() {
    closing.complete(ElectionOutcome.STAND_BY);
    electionLoop.close();
    saLoop.close();
  }
}
