package io.verbena.sm.election;

import static io.verbena.sm.election.SmState.DISCOVERING;
import static io.verbena.sm.election.SmState.MASTER;
import static io.verbena.sm.election.SmState.NOT_ACTIVE;
import static io.verbena.sm.election.SmState.STANDBY;
import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadSender;
import io.verbena.sm.port.PendingRequests;
import io.verbena.sm.port.TransactionIds;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One subnet manager's part in choosing the master.
 *
 * <p>In every state it polls all the other SMs that the last discovery found. What it learns may
 * make it ask for a sweep, but it takes or gives up a subnet only in {@link #elect}, between a
 * sweep's discovery and its first Set, or on another SM's command. One thread at a time may call
 * it, and must call {@link #advance} after anything else.
 */
public final class MasterElection {
  /** The least time between two sweeps, or two traps, that are to settle who is master. */
  static final int RETRY_INTERVAL = 10_000;

  /** How long a master leaves the subnet alone while a lower one has yet to hand over. */
  static final int HANDOVER_TIMEOUT = 60_000;

  private static final long NEVER = Long.MAX_VALUE;
  private static final int GET = 0;
  private static final int MAX_TRIES = 1_000;

  private static final class Peer {
    SmCandidate candidate;

    /** What it last said, or null if it counts as dead or has another SM_Key. */
    @Nullable SmDescription info;

    int missedPolls;

    Peer(SmCandidate candidate) {
      this.candidate = candidate;
    }
  }

  private final long guid;
  private final MadSender sender;
  private final Runnable sweepNeeded;
  private final BiConsumer<SmState, String> entered;
  private final Consumer<String> warnings;
  private final PendingRequests requests;
  private SmSettings settings;
  private SmInfoMads mads;
  private Map<Long, Peer> peers = new LinkedHashMap<>();
  private SmState state = DISCOVERING;
  private int lid;
  private int activity;

  /** Whether another SM may have set the subnet since we last did. */
  private boolean afresh = true;

  /** Where the verdict of the election in progress goes. */
  private @Nullable Consumer<ElectionOutcome> electing;

  private int unanswered;
  private long nextPoll = NEVER;
  private long nextContest = Long.MIN_VALUE;
  private long nextTrap = Long.MIN_VALUE;

  /** When to stop waiting for a lower master to hand over, if there is one. */
  private long handoverDeadline = NEVER;

  private boolean waitingForHandover;

  /**
   * Starts in the discovering state.
   *
   * @param sweepNeeded asks for a full discovery, and then {@link #elect}
   * @param entered takes each new state, and the reason for it
   * @param warnings may get the same warning again and again
   */
  public MasterElection(
      long guid,
      SmSettings settings,
      MadSender sender,
      Runnable sweepNeeded,
      BiConsumer<SmState, String> entered,
      Consumer<String> warnings) {
    this.guid = guid;
    this.settings = settings;
    this.sender = sender;
    this.sweepNeeded = sweepNeeded;
    this.entered = entered;
    this.warnings = warnings;
    mads = new SmInfoMads(settings);
    requests = new PendingRequests(sender);
    if (settings.get(SmSetting.SM_INACTIVE)) {
      state = NOT_ACTIVE;
      warnings.accept("sm_inactive is set, so this SM sets nothing until a master enables it.");
    }
  }

  public void configure(SmSettings next) {
    settings = next;
    mads = new SmInfoMads(next);
  }

  public SmDescription self() {
    return new SmDescription(guid, settings.get(SmSetting.SM_PRIORITY), state, activity);
  }

  /** Ourselves, and then the others that answer. */
  public List<SmDescription> managers() {
    return Stream.concat(Stream.of(self()), others()).toList();
  }

  private Stream<SmDescription> others() {
    return peers.values().stream().map(peer -> peer.info).filter(Objects::nonNull);
  }

  private @Nullable SmDescription highest(Predicate<SmDescription> among) {
    return others().filter(among).reduce((a, b) -> a.outranks(b) ? a : b).orElse(null);
  }

  private @Nullable SmDescription otherMaster() {
    return highest(other -> other.state() == MASTER);
  }

  /** The SM that we stand by for: a master, or else one that outranks us. */
  private @Nullable SmDescription superior() {
    SmDescription master = otherMaster();
    return master != null
        ? master
        : highest(other -> other.state() != NOT_ACTIVE && other.outranks(self()));
  }

  /** The SM that a master should hand over to. One that is still discovering is not ready. */
  private @Nullable SmDescription successor() {
    return highest(
        other -> (other.state() == STANDBY || other.state() == MASTER) && other.outranks(self()));
  }

  /**
   * Decides what a sweep may do, perhaps only after some exchanges with other SMs.
   *
   * @param ownLid our port's LID, or 0
   * @param candidates the ports that have IsSM
   */
  public void elect(
      int ownLid, List<SmCandidate> candidates, long now, Consumer<ElectionOutcome> outcome) {
    lid = ownLid;
    electing = outcome;
    Map<Long, Peer> found = new LinkedHashMap<>();
    for (SmCandidate candidate : candidates) {
      if (candidate.guid() != guid) {
        Peer peer = peers.getOrDefault(candidate.guid(), new Peer(candidate));
        peer.candidate = candidate;
        found.put(candidate.guid(), peer);
      }
    }
    peers = found;
    nextPoll = Math.min(nextPoll, now + settings.get(SmSetting.SMINFO_POLLING_TIMEOUT));
    // A master's repairs do not wait for an SM that has stopped answering.
    List<Peer> asked =
        peers.values().stream().filter(peer -> peer.missedPolls == 0 || state != MASTER).toList();
    unanswered = asked.size();
    if (asked.isEmpty()) {
      decide(now);
    }
    for (Peer peer : asked) {
      ask(peer, GET, now, (response, then) -> onElectionResponse(peer, response, then));
    }
  }

  private void ask(Peer peer, int command, long now, PendingRequests.Callback callback) {
    ask(peer, command, tries(peer), now, callback);
  }

  /** Each try has a TransactionID of its own: the kernel refuses one that is still open. */
  private void ask(Peer peer, int command, int tries, long now, PendingRequests.Callback callback) {
    PendingRequests.Callback retry =
        (response, then) -> {
          if (response == null && tries > 1) {
            ask(peer, command, tries - 1, then, callback);
          } else {
            callback.accept(response, then);
          }
        };
    requests.start(
        request(peer, command),
        MadPeer.DIRECTED,
        settings.get(SmSetting.TRANSACTION_TIMEOUT),
        now,
        retry);
  }

  private byte[] request(Peer peer, int command) {
    return mads.request(
        peer.candidate.route(), TransactionIds.ELECTION.of(requests.nextId()), command, self());
  }

  /** An SM that we are new to may be a busy master, and gets as long as polling would give it. */
  private int tries(Peer peer) {
    int usual = 1 + settings.get(SmSetting.TRANSACTION_RETRIES);
    if (state != DISCOVERING || peer.missedPolls > 0) {
      return usual;
    }
    long pollingTime =
        (1L + settings.get(SmSetting.POLLING_RETRY_NUMBER))
            * settings.get(SmSetting.SMINFO_POLLING_TIMEOUT);
    return Math.clamp(pollingTime / settings.get(SmSetting.TRANSACTION_TIMEOUT), usual, MAX_TRIES);
  }

  private void onElectionResponse(Peer peer, byte @Nullable [] response, long now) {
    peer.missedPolls = Math.max(1, peer.missedPolls);
    var _ = learn(peer, response);
    if (--unanswered == 0) {
      decide(now);
    }
  }

  /** Takes a peer's response, and returns whether it was that peer's SMInfo. */
  private boolean learn(Peer peer, byte @Nullable [] response) {
    if (response == null) {
      return false;
    }
    int status = SmpFields.STATUS.get(response);
    if (status == Mad.UNSUPPORTED_ATTRIBUTE) {
      // A host says this for an SM whose process has ended, and no later poll would do better.
      peer.info = null;
    }
    if (status != 0) {
      return false;
    }
    SmDescription info = SmDescription.read(response);
    if (info.guid() != peer.candidate.guid()) {
      return false; // Cables have moved, and the route ends at another SM.
    }
    boolean ours = mads.hasOurSmKey(response);
    if (!ours) {
      warnings.accept("Ignoring " + info + ": its sm_key is not ours.");
    }
    peer.info = ours ? info : null;
    peer.missedPolls = 0;
    return true;
  }

  private void decide(long now) {
    if (state == DISCOVERING || state == STANDBY) {
      SmDescription superior = superior();
      if (superior == null) {
        enter(MASTER, "no other SM is master or outranks us");
      } else {
        enter(STANDBY, superior + (superior.state() == MASTER ? " is master" : " outranks us"));
      }
    }
    SmDescription successor = state == MASTER ? successor() : null;
    if (successor == null) {
      conclude(now);
    } else {
      handOver(successor, now);
    }
  }

  /** We stay master until the successor has agreed, so that a dead successor leaves no gap. */
  private void handOver(SmDescription successor, long now) {
    Peer peer = requireNonNull(peers.get(successor.guid()));
    ask(
        peer,
        SmInfoMads.HANDOVER,
        now,
        (response, then) -> {
          if (response != null && SmpFields.STATUS.get(response) == 0) {
            peer.info = successor.in(MASTER);
            peer.missedPolls = 0;
            enter(STANDBY, "handed over to " + successor);
          } else {
            warnings.accept("Staying master: " + successor + " did not take the handover.");
            nextContest = then + RETRY_INTERVAL;
          }
          conclude(then);
        });
  }

  private void conclude(long now) {
    SmDescription rival = state == MASTER ? otherMaster() : null;
    if (rival == null) {
      handoverDeadline = NEVER;
    } else if (handoverDeadline == NEVER) {
      handoverDeadline = now + HANDOVER_TIMEOUT;
      afresh = true;
      warnings.accept("Setting nothing for now: " + rival + " is master too.");
    } else if (now >= handoverDeadline) {
      warnings.accept("Two masters: " + rival + " does not give way. Stop one of them.");
    }
    waitingForHandover = rival != null && now < handoverDeadline;
    ElectionOutcome outcome = ElectionOutcome.STAND_BY;
    if (state == MASTER && !waitingForHandover) {
      outcome = afresh ? ElectionOutcome.LEAD_AFRESH : ElectionOutcome.LEAD;
      afresh = false;
    }
    Consumer<ElectionOutcome> waiting = requireNonNull(electing);
    electing = null;
    waiting.accept(outcome);
  }

  private void enter(SmState next, String reason) {
    if (next != state) {
      state = next;
      afresh = true;
      nextContest = Long.MIN_VALUE;
      entered.accept(next, reason);
    }
  }

  /** Takes an SMP whose attribute is SMInfo. */
  public void receive(byte[] smp, MadPeer from, long now) {
    int method = Mad.METHOD.get(smp);
    if (method == Mad.METHOD_GET_RESPONSE) {
      requests.onResponse(smp, from, now);
    } else if (!mads.admits(smp)) {
      warnings.accept("Dropped a request for SMInfo that lacks our m_key.");
    } else if (method == Mad.METHOD_GET) {
      activity++;
      sender.send(mads.response(smp, 0, self()), from, 0);
    } else if (method == Mad.METHOD_SET) {
      boolean valid = isValid(smp);
      sender.send(mads.response(smp, valid ? 0 : Mad.INVALID_FIELD, self()), from, 0);
      if (valid) {
        applyCommand(Mad.ATTRIBUTE_MODIFIER.get(smp), SmDescription.read(smp), now);
      }
    }
  }

  /** Takes the port's word that a request of ours got no response, and saves waiting for one. */
  public void unanswered(byte[] request, long now) {
    requests.onUnanswered(request, now);
  }

  private boolean isValid(byte[] command) {
    if (!mads.mayCommand(command)) {
      return false;
    }
    boolean fromMaster = SmDescription.read(command).state() == MASTER;
    return switch (Mad.ATTRIBUTE_MODIFIER.get(command)) {
      case SmInfoMads.HANDOVER -> fromMaster && state != NOT_ACTIVE;
      case SmInfoMads.ACKNOWLEDGE -> true;
      case SmInfoMads.DISABLE -> fromMaster && (state == STANDBY || state == NOT_ACTIVE);
      case SmInfoMads.STANDBY -> fromMaster && (state == NOT_ACTIVE || state == STANDBY);
      case SmInfoMads.DISCOVER -> fromMaster && (state == STANDBY || state == DISCOVERING);
      default -> false;
    };
  }

  private void applyCommand(int command, SmDescription commander, long now) {
    switch (command) {
      case SmInfoMads.HANDOVER -> takeOver(commander, now);
      case SmInfoMads.DISABLE -> enter(NOT_ACTIVE, "a master disabled us");
      case SmInfoMads.STANDBY -> enter(STANDBY, "a master enabled us");
      case SmInfoMads.DISCOVER -> rediscover("a master told us to");
      default -> {} // We stood down when our handover was answered.
    }
  }

  private void takeOver(SmDescription predecessor, long now) {
    Peer peer = peers.get(predecessor.guid());
    if (peer != null) {
      peer.info = predecessor.in(STANDBY);
      if (state == STANDBY) {
        ask(peer, SmInfoMads.ACKNOWLEDGE, now, (_, _) -> {});
      }
    }
    enter(MASTER, predecessor + " handed over");
    afresh = true;
    waitingForHandover = false;
    sweepNeeded.run();
  }

  private void rediscover(String reason) {
    enter(DISCOVERING, reason);
    sweepNeeded.run();
  }

  /** Does what is due, and returns when to call again, or the largest long. */
  public long advance(long now) {
    requests.expire(now);
    if (now >= nextPoll) {
      poll(now);
    }
    if (electing == null) {
      review(now);
    }
    return Math.min(nextPoll, requests.nextDeadline());
  }

  /** A poll is not retried: the next one is its retry. */
  private void poll(long now) {
    int interval = settings.get(SmSetting.SMINFO_POLLING_TIMEOUT);
    nextPoll = peers.isEmpty() ? NEVER : now + interval;
    for (Peer peer : peers.values()) {
      requests.start(
          request(peer, GET), MadPeer.DIRECTED, interval, now, (got, _) -> onPolled(peer, got));
    }
  }

  private void onPolled(Peer peer, byte @Nullable [] response) {
    if (!learn(peer, response)
        && ++peer.missedPolls > settings.get(SmSetting.POLLING_RETRY_NUMBER)) {
      peer.info = null;
    }
  }

  /** Acts on what polling has found. */
  private void review(long now) {
    SmDescription master = otherMaster();
    if (state == STANDBY && superior() == null) {
      rediscover("no master answers");
    } else if (state == MASTER && now >= nextContest && isContested(master != null, now)) {
      nextContest = now + RETRY_INTERVAL;
      sweepNeeded.run();
    }
    if ((state == STANDBY || state == MASTER) && master != null && self().outranks(master)) {
      sendPriorityTrap(requireNonNull(peers.get(master.guid())).candidate, now);
    }
  }

  private boolean isContested(boolean rival, long now) {
    return successor() != null
        || (waitingForHandover
            ? !rival || now >= handoverDeadline
            : rival && handoverDeadline == NEVER);
  }

  /** A master that has not noticed us would never hand over. */
  private void sendPriorityTrap(SmCandidate master, long now) {
    if (now >= nextTrap && lid != 0 && master.lid() != 0) {
      nextTrap = now + RETRY_INTERVAL;
      sender.send(mads.priorityTrap(requests.nextId(), lid), MadPeer.of(master.lid(), 0), 0);
    }
  }
}
