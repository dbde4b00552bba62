package io.verbena.rc;

import io.verbena.engine.ReorderBufferPool;
import io.verbena.link.HostQueues;
import io.verbena.link.OutboundBatch;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Reth;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpPeer;
import io.verbena.qp.RejectedRequest;
import io.verbena.qp.ResponderFault;
import io.verbena.queue.EntryRing;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Counter;
import org.jspecify.annotations.Nullable;

/**
 * The responder's resources: the last {@code max_dest_rd_atomic} READs and atomics. It sends their
 * responses in PSN order, and keeps them afterwards so that duplicates can be answered.
 */
final class ResponderResources {
  /** More than a requester can have outstanding. */
  private static final int MAX_REPLAYS = ReorderBufferPool.PACKETS;

  /** A READ whose memory failed while it was being answered. */
  record Failure(int psn, boolean duplicate, RejectedRequest rejection) {}

  private final QpContext qp;
  private final QpPeer peer;
  private final CongestionController congestion;
  private final Pacer pacer;
  private final Runnable wake;
  private final EntryRing<ReadAtomicResponse> entries = new EntryRing<>(0, ReadAtomicResponse::new);

  /** With selective repeat, the parts of entries that were asked for again. */
  private final EntryRing<ReadAtomicResponse> replays = new EntryRing<>(0, ReadAtomicResponse::new);

  private boolean paging;
  private int limit;
  private long added;
  private long retransmitted;

  /** The entries before this one have nothing to send. */
  private int cursor;

  private @Nullable Failure failure;

  ResponderResources(QpContext qp, CongestionController congestion, Runnable wake) {
    this.qp = qp;
    this.peer = qp.peer();
    this.congestion = congestion;
    this.wake = wake;
    pacer = new Pacer(qp.engine().timers(), congestion.path, wake);
    reconfigure();
  }

  /** What is remembered stays, even above a lower limit: a duplicate may still ask for it. */
  void reconfigure() {
    limit = qp.attributes().get(Attribute.MAX_DEST_RD_ATOMIC);
    entries.resize(Math.max(limit, entries.capacity()));
  }

  /** Whether another fits: a requester that keeps its limit has had the answer so many back. */
  boolean hasRoom() {
    if (limit == 0 || entries.size() < limit) {
      return limit > 0;
    }
    ReadAtomicResponse answered = entries.get(entries.size() - limit);
    return answered.everSent == answered.packets;
  }

  void addRead(Packet request, int msn) {
    Reth reth = request.reth();
    ReadAtomicResponse entry = add(request, msn, Psn.packets(reth.dmaLength(), peer.mtu()));
    entry.address = reth.address();
    entry.key = reth.rkey();
    entry.length = reth.dmaLength();
  }

  /** Adds a request that has had its effect already. */
  void addResult(Packet request, int msn, long original) {
    ReadAtomicResponse entry = add(request, msn, 1);
    entry.original = original;
    entry.length = 0;
  }

  private ReadAtomicResponse add(Packet request, int msn, int packets) {
    if (entries.free() == 0) {
      entries.remove();
      cursor = Math.max(0, cursor - 1);
    }
    ReadAtomicResponse entry = entries.add();
    entry.request = request.operation();
    entry.accessor = qp.responderAccessor();
    entry.psn = request.bth().psn();
    entry.msn = msn;
    entry.packets = packets;
    entry.everSent = 0;
    entry.arrivalOrder = ++added;
    entry.select(0, packets);
    return entry;
  }

  /**
   * Answers a duplicate again: an atomic with its saved result, a READ from the PSN that it names.
   * False if it is not part of a request that is remembered.
   *
   * @param selective whether it adds to what is being sent, in its turn, and does not replace it
   */
  boolean replay(Packet duplicate, boolean selective) {
    // Newest first: once PSNs have wrapped, an old entry can cover the same ones.
    for (int index = entries.size() - 1; index >= 0; index--) {
      ReadAtomicResponse entry = entries.get(index);
      int from = Psn.stepsFrom(entry.psn, duplicate.bth().psn());
      if (from < entry.packets) {
        int packets = entry.packetsToReplay(from, duplicate, peer.mtu());
        if (packets > 0 && selective && replays.size() < MAX_REPLAYS) {
          addReplay(entry, from, packets);
        } else if (packets > 0 && !selective) {
          entry.select(from, packets);
          cursor = Math.min(cursor, index);
        }
        return packets > 0;
      }
    }
    return false;
  }

  private void addReplay(ReadAtomicResponse original, int from, int packets) {
    ReadAtomicResponse replay = replays.addGrowing();
    replay.copyOf(original);
    replay.everSent = original.packets;
    replay.arrivalOrder = added;
    replay.select(from, packets);
  }

  boolean isPending() {
    return next() != null;
  }

  private @Nullable ReadAtomicResponse next() {
    while (cursor < entries.size() && entries.get(cursor).isSent()) {
      cursor++;
    }
    while (replays.size() > 0 && replays.get(0).isSent()) {
      replays.remove();
    }
    ReadAtomicResponse entry = cursor < entries.size() ? entries.get(cursor) : null;
    return replays.size() > 0 && (entry == null || entry.arrivalOrder > replays.get(0).arrivalOrder)
        ? replays.get(0)
        : entry;
  }

  /**
   * Sends one turn's packets, and stops early at a {@link #takeFailure failure}. Returns false if
   * the rest has to wait for the pacer, the link or its pages.
   */
  boolean transmit(OutboundBatch out) {
    if (!isPending() || paging) {
      return !paging;
    }
    long rate = congestion.bytesPerSecond();
    int left = pacer.allowance(rate);
    if (left == 0) {
      pacer.wakeWhenDue();
      return false;
    }
    HostQueues host = qp.engine().hostQueues();
    left = Math.min(left, host.room(peer.route(), peer.mtu()));
    if (left == 0) {
      host.await(peer.route(), wake);
      return false;
    }
    int start = out.position();
    for (ReadAtomicResponse entry = next();
        entry != null && left > 0 && out.hasRoom();
        entry = next()) {
      int from = entry.next;
      if (!entry.write(qp, out, left)) {
        paging = qp.engine().dma().isAbsent();
        if (paging) {
          entry.next = from;
          qp.engine().dma().whenPresent(this::onPresent);
          break;
        }
        RejectedRequest why =
            ResponderFault.ACCESS_VIOLATION.because(
                "a READ is not allowed: " + qp.engine().dma().fault());
        failure = new Failure(Psn.add(entry.psn, from), from < entry.everSent, why);
        entry.next = entry.end;
        break;
      }
      int again = Math.max(0, Math.min(entry.next, entry.everSent) - from);
      retransmitted += again;
      qp.engine().counters().add(Counter.RETRANSMITTED_PACKETS, again);
      entry.everSent = Math.max(entry.everSent, entry.next);
      left -= entry.next - from;
    }
    host.add(peer.route(), out.position() - start);
    pacer.onSent(out.position() - start, rate);
    congestion.path.onDelivered(out.position() - start); // Nothing acknowledges a response.
    congestion.flow().onSent();
    return !paging;
  }

  private void onPresent() {
    paging = false;
    wake.run();
  }

  /** Whether the next response waits for its pages. */
  boolean isPaging() {
    return paging;
  }

  @Nullable Failure takeFailure() {
    Failure taken = failure;
    failure = null;
    return taken;
  }

  long retransmitted() {
    return retransmitted;
  }

  /** Forgets everything. */
  void clear() {
    entries.clear();
    replays.clear();
    cursor = 0;
  }

  void stop() {
    clear();
    pacer.stop();
  }
}
