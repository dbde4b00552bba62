package io.verbena.congestion;

import io.verbena.timer.Timers;
import io.verbena.verbs.CongestionControl;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The packets that may be in flight to one peer, READ responses included, for all of an engine's
 * queue pairs together. Each has a {@link Share}, and when the budget is spent they take turns.
 *
 * <p>Packets are numbered in the order in which they leave. Those that left before one that has
 * arrived no longer count, so a queue pair whose far end is dead ties nothing up.
 */
public final class PeerBudget {
  /** Queueing more than this at the peer gains nothing, and makes going back cost more. */
  private static final int MOST_QUEUED = 1024;

  private static final int LEAST_QUEUED = 16;

  /** The direct path loses nothing, so this only bounds how long a queue pair waits for a turn. */
  private static final int DIRECT_BYTES = 1 << 20;

  /** The longest turn while others wait: one train. */
  private static final int TURN = 64;

  /** One packet in so many may be a lone small request that does not wait its turn. */
  private static final int PACKETS_PER_BYPASS = 8;

  private static final int MOST_BYPASS_CREDIT = 8 * PACKETS_PER_BYPASS;
  private static final long LEAST_STALL_NANOS = 16_000_000;
  private static final long IDLE_NANOS = 1_000_000_000;

  // Queue pairs may try another source port this often, and so many at once.
  private static final long PORT_CHANGE_NANOS = 200_000;
  private static final int PORT_CHANGE_BURST = 64;

  private final Timers timers;
  private final @Nullable AtomicInteger activePeers;
  private final Runnable onUnused;
  private final RttEstimator path;
  private final CongestionWindow window;
  private final Timers.Timer stall;
  private final ArrayDeque<Share> waiting = new ArrayDeque<>();

  /** Those that have timed out wait apart, since many may be dead and must not crowd the rest. */
  private final ArrayDeque<Share> retrying = new ArrayDeque<>();

  private int shares;
  private int bufferPackets;
  private int inFlight;
  private int granted;
  private int bypassCredit = MOST_BYPASS_CREDIT;
  private int stallReleases = 1;
  private boolean retryingNext;
  private boolean active;
  private long lastSentNanos;
  private long lastAnswerNanos = Long.MIN_VALUE / 2;
  private long lastArrivalNanos = Long.MIN_VALUE / 2;
  private long nextPortChangeNanos;

  // Packet numbers: the next, the newest to arrive, and the next when the budget was spent or cut.
  private long sent;
  private long arrived;
  private long spentAt;
  private long cutAt = -1;

  /**
   * Makes a budget, which runs {@code onUnused} when its last share is closed.
   *
   * @param activePeers counts the device's budgets that are in use, which share its socket's
   *     buffer; null on the direct path
   */
  public PeerBudget(
      Timers timers, int mtu, @Nullable AtomicInteger activePeers, Runnable onUnused) {
    this.timers = timers;
    this.activePeers = activePeers;
    this.onUnused = onUnused;
    path = new RttEstimator(timers, mtu);
    window = new CongestionWindow(path);
    stall = timers.create(this::onStall);
  }

  /** Says how many packets the peer's socket buffer holds. */
  public void setBuffer(int packets) {
    bufferPackets = packets;
  }

  public RttEstimator path() {
    return path;
  }

  /** The most packets in flight now. */
  public int limit() {
    return activePeers == null ? ceiling() : Math.min(window.size(), ceiling());
  }

  /** What the wire holds, and this peer's part of a socket buffer. */
  private int ceiling() {
    if (activePeers == null) {
      return DIRECT_BYTES / path.mtu();
    }
    int part = bufferPackets / Math.max(1, activePeers.getOpaque());
    return Math.clamp(part, LEAST_QUEUED, MOST_QUEUED) + path.pipePackets();
  }

  /** The rate that spreads the budget over half a round trip, on a path that is long enough. */
  public long bytesPerSecond(int mtu) {
    return activePeers != null && path.isLong()
        ? (long) (2e9 * limit() * mtu / path.smoothedRoundTripNanos())
        : CongestionControl.UNLIMITED;
  }

  /** Whether any of the peer's queue pairs has answered within so long. */
  public boolean hasAnsweredWithin(long nanos) {
    return timers.now() - lastAnswerNanos < nanos;
  }

  /** Whether a packet may still be in a queue: earlier ones keep arriving, and no later one has. */
  public boolean mayBeQueued(long packetNumber, long patienceNanos) {
    return arrived <= packetNumber && timers.now() - lastArrivalNanos < patienceNanos;
  }

  /** Whether one more queue pair may try another source port now. */
  public boolean mayChangePort() {
    long due = Math.max(nextPortChangeNanos, timers.now() - PORT_CHANGE_BURST * PORT_CHANGE_NANOS);
    nextPortChangeNanos = due > timers.now() ? due : due + PORT_CHANGE_NANOS;
    return due <= timers.now();
  }

  /** Numbers packets that leave now, and returns the first one's number. */
  public long number(int packets) {
    sent += packets;
    bypassCredit = Math.min(MOST_BYPASS_CREDIT, bypassCredit + packets);
    return sent - packets;
  }

  /** Keeps its numbers above those of another budget, whose packets a queue pair brings along. */
  public void continueAfter(PeerBudget other) {
    sent = Math.max(sent, other.sent);
  }

  /** Packets have arrived, of which the last has the number before {@code end}; 0 if unknown. */
  public void onDelivered(int packets, long end) {
    arrived = Math.max(arrived, end);
    lastArrivalNanos = timers.now();
    path.onDelivered((long) packets * path.mtu());
    window.onDelivered(packets, sent - spentAt < 2L * window.size(), ceiling());
  }

  /** Packets from the one of this number on are lost, {@code run} of them in a row. */
  public void onLost(int packets, int run, long packetNumber) {
    boolean fresh = packetNumber >= cutAt;
    if (!window.isCongestion(packets, run, fresh)) {
      window.shrink(limit(), packets);
    } else if (fresh) {
      cutAt = sent;
      window.cut(limit());
    }
  }

  /** A queue pair sends again all its packets from the one of this number on. */
  public void onGoingBack(int packets, long packetNumber, boolean timedOut) {
    boolean congestion = window.isCongestion(packets, 1, packetNumber >= cutAt);
    if (packetNumber < cutAt) {
      return;
    }
    cutAt = sent;
    if (!congestion) {
      window.shrink(limit(), limit() / 2);
      return;
    }
    window.cut(limit());
    if (timedOut && !hasAnsweredWithin(stallNanos())) {
      window.restart(true);
    }
  }

  private int free() {
    return limit() - (int) Math.min(inFlight, sent - arrived) - granted;
  }

  private int turn() {
    return Math.clamp(limit() / 4, 1, TURN);
  }

  private boolean isContended() {
    return !waiting.isEmpty() || !retrying.isEmpty();
  }

  private void giveTurns() {
    while (isContended() && free() >= turn()) {
      retryingNext = waiting.isEmpty() || (!retrying.isEmpty() && !retryingNext);
      (retryingNext ? retrying : waiting).removeFirst().grant(retryingNext ? 1 : turn());
    }
    if (inFlight == 0 && granted == 0) {
      setActive(false);
    }
  }

  private void setActive(boolean now) {
    if (active != now && activePeers != null) {
      active = now;
      activePeers.addAndGet(now ? 1 : -1);
    }
  }

  private long stallNanos() {
    return Math.max(LEAST_STALL_NANOS, path.lateNanos());
  }

  /**
   * While nothing is answered, ever more of those that wait may send one packet. So a live queue
   * pair gets past dead ones, and all learn in their own time that a peer is gone.
   */
  private void onStall() {
    if (!hasAnsweredWithin(stallNanos())) {
      release(retrying, release(waiting, stallReleases));
      stallReleases = Math.min(2 * stallReleases, shares);
    }
    if (isContended()) {
      stall.startIn(stallNanos());
    }
  }

  /** Returns how many releases are left. One with packets in flight has its own timer running. */
  private static int release(ArrayDeque<Share> line, int most) {
    for (int left = line.size(); left > 0 && most > 0; left--) {
      Share share = line.removeFirst();
      if (share.own == 0) {
        share.grant(1);
        most--;
      } else {
        line.addLast(share);
      }
    }
    return most;
  }

  /** Adds a queue pair, which {@code wake} gives a turn on the link. */
  public Share join(Runnable wake) {
    shares++;
    return new Share(wake);
  }

  /** One queue pair's part in the budget. */
  public final class Share {
    private final Runnable wake;
    private int own;
    private int ownGrant;
    private boolean inLine;
    private boolean closed;

    private Share(Runnable wake) {
      this.wake = wake;
    }

    public PeerBudget budget() {
      return PeerBudget.this;
    }

    /**
     * How many packets the queue pair may send in the turn that starts.
     *
     * @param small whether its next request is one packet
     */
    public int available(boolean small) {
      if (inFlight == 0 && timers.now() - lastSentNanos > IDLE_NANOS) {
        window.restart(false);
      }
      int free = isContended() ? 0 : free();
      if (ownGrant > 0 || free >= turn()) {
        return ownGrant + Math.max(0, free);
      }
      if (small && own == 0 && !inLine && bypassCredit >= PACKETS_PER_BYPASS) {
        bypassCredit -= PACKETS_PER_BYPASS;
        return 1;
      }
      return 0;
    }

    /** Ends a turn, after which the queue pair has so many packets in flight. */
    public void endTurn(int packets) {
      granted -= ownGrant;
      ownGrant = 0;
      lastSentNanos = packets > own ? timers.now() : lastSentNanos;
      setInFlight(packets);
      if (isContended() || 2 * free() <= limit()) {
        spentAt = sent;
      }
    }

    /** The peer has answered this queue pair. */
    public void onAnswer() {
      lastAnswerNanos = timers.now();
      stallReleases = 1;
      setActive(true);
    }

    public void setInFlight(int packets) {
      inFlight += packets - own;
      own = packets;
      giveTurns();
    }

    /** Asks for a turn, once {@link #available} has given none. */
    public void await(boolean timedOut) {
      if (!inLine) {
        inLine = true;
        (timedOut ? retrying : waiting).addLast(this);
        if (!stall.isRunning()) {
          stall.startIn(stallNanos());
        }
        giveTurns();
      }
    }

    private void grant(int packets) {
      inLine = false;
      if (!closed) {
        ownGrant += packets;
        granted += packets;
        wake.run();
      }
    }

    /** A share that is in line stays there until its turn, which is cheaper than finding it. */
    public void close() {
      closed = true;
      endTurn(0);
      if (--shares == 0) {
        stall.release();
        onUnused.run();
      }
    }
  }
}
