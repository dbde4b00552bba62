package io.verbena.rc;

import io.verbena.packet.header.Psn;
import io.verbena.packet.header.ReportEth;
import io.verbena.queue.EntryRing;
import org.jspecify.annotations.Nullable;

/**
 * A requester's packets in flight, as runs in the order in which they left. A packet is lost once
 * something that left after it has arrived; that holds for retransmissions too, and needs no timer.
 * A responder answers in the order of the requests, so the same goes for responses.
 */
final class InFlightPackets {
  /** What a review finds. */
  interface Listener {
    /** The last of them has the number before {@code end}; 0 if it was sent more than once. */
    void onDelivered(int packets, long end);

    /** At most {@code run} of them were in a row, and none has a number before {@code first}. */
    void onLost(int packets, int run, long first);

    void onRoundTrip(long nanos);
  }

  /** The PSNs from {@code start} to before {@code end}. */
  static final class Run {
    long start;
    long end;

    /** One request for responses, as opposed to packets of SENDs and WRITEs. */
    boolean needsResponse;

    private long sentNanos;

    /** A PSN plus this is the number that the peer's budget gave its packet. */
    private long numberOffset;

    private State state = State.FIRST;
  }

  private enum State {
    FIRST,
    /** Asked for again, after the peer had executed it. */
    REPEATED,
    /** Sent again to close a gap, behind which the peer may hold READs. */
    FILLS_GAP,
    /** A request that the peer held, so that its responses say nothing of when it left. */
    HELD_BY_PEER
  }

  private final SackScoreboard scoreboard;
  private final Listener listener;
  private final EntryRing<Run> runs = new EntryRing<>(0, Run::new);
  private final EntryRing<Run> lost = new EntryRing<>(0, Run::new);
  private int count;

  /** The runs that are not FIRST, and so are out of PSN order. */
  private int unordered;

  /** How many runs there have ever been. */
  private int added;

  private boolean burstOpen;

  InFlightPackets(SackScoreboard scoreboard, Listener listener) {
    this.scoreboard = scoreboard;
    this.listener = listener;
  }

  int count() {
    return count;
  }

  /** The number of the oldest packet in flight, or -1. */
  long oldestNumber() {
    return runs.size() == 0 ? -1 : runs.get(0).numberOffset + runs.get(0).start;
  }

  void onSent(long start, long end, boolean needsResponse, boolean again, long now, long number) {
    State state = State.FIRST;
    if (again) {
      state = start < scoreboard.executed() ? State.REPEATED : State.FILLS_GAP;
    }
    Run last = burstOpen ? runs.get(runs.size() - 1) : null;
    if (last != null
        && !needsResponse
        && !last.needsResponse
        && last.end == start
        && last.state == state) {
      last.end = end;
    } else {
      Run run = add(start, end, needsResponse, state);
      run.sentNanos = now;
      run.numberOffset = number - start;
    }
    count += (int) (end - start);
    burstOpen = true;
  }

  /** The next packets start a run of their own, whose round trip is measured apart. */
  void endBurst() {
    burstOpen = false;
  }

  /** A number for a PROBE that leaves now, which {@link #review} takes back. */
  int mark() {
    return added;
  }

  private Run add(long start, long end, boolean needsResponse, State state) {
    Run run = append(runs, start, end, needsResponse);
    run.state = state;
    unordered += state == State.FIRST ? 0 : 1;
    added++;
    return run;
  }

  private static Run append(EntryRing<Run> ring, long start, long end, boolean needsResponse) {
    Run run = ring.addGrowing();
    run.start = start;
    run.end = end;
    run.needsResponse = needsResponse;
    return run;
  }

  /**
   * Settles every run that left before the latest which is known to have arrived.
   *
   * @param probe the mark of a PROBE that has been answered, or {@link ReportEth#NO_PROBE}
   */
  void review(int probe, long now, long leastRoundTrip) {
    int probed =
        probe == ReportEth.NO_PROBE
            ? 0
            : Math.clamp(Psn.distance(probe, added - runs.size()), 0, runs.size());
    int newest = latestArrived(now - leastRoundTrip);
    Run seen = newest < 0 ? null : runs.get(newest);
    long released = seen != null && seen.state == State.FILLS_GAP ? seen.start : Long.MAX_VALUE;
    long roundTrip =
        seen != null && seen.state == State.FIRST && arrivedUpTo(seen) == seen.end
            ? now - seen.sentNanos
            : -1;
    for (int index = 0; index < Math.max(probed, newest); index++) {
      Run run = runs.get(0);
      // The responses to what a repair has released come after the news of that repair.
      if (run.needsResponse
          && (scoreboard.isHeldByPeer(run.start) || (index >= probed && run.start > released))) {
        markHeldByPeer(run);
      } else {
        settle(run, run.end);
      }
    }
    if (seen != null && newest >= probed) {
      settle(seen, arrivedUpTo(seen));
    }
    while (runs.size() > 0 && runs.get(0).start < scoreboard.acked()) {
      settle(runs.get(0), Math.min(runs.get(0).end, scoreboard.acked()));
    }
    if (roundTrip >= 0) {
      listener.onRoundTrip(roundTrip);
    }
  }

  /** The index of the run, or -1. A repeat that left after {@code cutoff} cannot be what came. */
  private int latestArrived(long cutoff) {
    int latest = -1;
    int unorderedLeft = unordered;
    for (int index = 0; index < runs.size(); index++) {
      Run run = runs.get(index);
      if (unorderedLeft == 0 && run.start >= scoreboard.horizon()) {
        break;
      }
      boolean first = run.state == State.FIRST;
      unorderedLeft -= first ? 0 : 1;
      if ((first || (run.state != State.HELD_BY_PEER && run.sentNanos <= cutoff))
          && (arrivedUpTo(run) > run.start || scoreboard.isHeldByPeer(run.start))) {
        latest = index;
      }
    }
    return latest;
  }

  /** One past the last PSN of a run that has arrived, or its start. */
  private long arrivedUpTo(Run run) {
    long floor = Math.clamp(scoreboard.floor(run.needsResponse), run.start, run.end);
    long end = Math.clamp(scoreboard.horizon(), floor, run.end);
    while (end > floor && !scoreboard.has(end - 1, run.needsResponse)) {
      end--;
    }
    return end;
  }

  /** Of the oldest run's PSNs before {@code end}, those that have not arrived are lost. */
  private void settle(Run run, long end) {
    int missing = 0;
    int longest = 0;
    long first = run.numberOffset + run.start;
    for (long psn = Math.max(run.start, scoreboard.floor(run.needsResponse)); psn < end; psn++) {
      long from = psn;
      while (psn < end && !scoreboard.has(psn, run.needsResponse)) {
        psn++;
      }
      if (psn > from) {
        append(lost, from, psn, run.needsResponse);
        missing += (int) (psn - from);
        // What ends a run of responses, or follows all that is known, may only be unreported.
        boolean certain = run.needsResponse ? psn < end : psn < scoreboard.horizon();
        longest = certain ? Math.max(longest, (int) (psn - from)) : longest;
      }
    }
    int delivered = (int) (end - run.start) - missing;
    boolean unanswered =
        run.needsResponse && delivered == 0; // Most likely only its request was lost.
    cut(run, end);
    if (delivered > 0) {
      listener.onDelivered(delivered, run.state == State.FIRST ? run.numberOffset + end : 0);
    }
    if (missing > 0) {
      listener.onLost(unanswered ? 1 : missing, run.state == State.FIRST ? longest : 1, first);
    }
  }

  private void markHeldByPeer(Run run) {
    long start = run.start;
    long end = run.end;
    long numberOffset = run.numberOffset;
    cut(run, end);
    add(start, end, true, State.HELD_BY_PEER).numberOffset = numberOffset;
  }

  /** Takes the oldest run's PSNs before {@code end} out of flight. */
  private void cut(Run run, long end) {
    count -= run.state == State.HELD_BY_PEER ? 0 : (int) (end - run.start);
    run.start = end;
    if (end == run.end) {
      unordered -= run.state == State.FIRST ? 0 : 1;
      runs.remove();
    }
  }

  /** The oldest run that has to be sent again. The caller moves its start as it sends. */
  @Nullable Run nextLost() {
    while (lost.size() > 0) {
      Run run = lost.get(0);
      run.start = Math.max(run.start, scoreboard.floor(run.needsResponse));
      if (run.start < run.end) {
        return run;
      }
      lost.remove();
    }
    return null;
  }

  /** Forgets all, since everything is to be sent again. */
  void clear() {
    runs.clear();
    lost.clear();
    count = 0;
    unordered = 0;
    burstOpen = false;
  }
}
