package io.verbena.rc;

import static java.util.Objects.requireNonNull;

import io.verbena.link.Outbound;
import io.verbena.memory.Dma;
import io.verbena.memory.Principal;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Reth;
import io.verbena.packet.header.Syndrome;
import io.verbena.qp.Fault;
import io.verbena.qp.Peer;
import io.verbena.qp.QpContext;
import io.verbena.qp.Rejection;
import io.verbena.queue.Ring;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Counter;
import org.jspecify.annotations.Nullable;

/**
 * The responder's resources: the last {@code max_dest_rd_atomic} READs and atomics. It sends their
 * responses in PSN order, and keeps them afterwards so that duplicates can be answered.
 */
final class Responses {
  /** One READ or atomic. A FLUSH or an ATOMIC WRITE is answered like an empty READ. */
  private static final class Entry {
    Operation request = Operation.READ_REQUEST;
    @Nullable Principal principal;
    int psn;
    int msn;
    int packets;
    long address;
    int key;
    long length;
    long original;

    // What is being sent, in packets from the first; and how many have ever been.
    int first;
    int next;
    int end;
    int everSent;
  }

  /** A READ whose memory failed while it was being answered. */
  record Failure(int psn, boolean duplicate, Rejection rejection) {}

  private final QpContext qp;
  private final Peer peer;
  private final Dma dma;
  private final Ring<Entry> entries = new Ring<>(0, Entry::new);
  private int limit;

  /** The entries before this one have nothing to send. */
  private int cursor;

  private @Nullable Failure failure;

  Responses(QpContext qp) {
    this.qp = qp;
    this.peer = qp.peer();
    this.dma = qp.engine().dma();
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
    Entry answered = entries.get(entries.size() - limit);
    return answered.everSent == answered.packets;
  }

  void addRead(Packet request, int msn) {
    Reth reth = request.reth();
    Entry entry = add(request, msn, Psn.packets(reth.dmaLength(), peer.mtu()));
    entry.address = reth.address();
    entry.key = reth.rkey();
    entry.length = reth.dmaLength();
  }

  /** Adds a request that has had its effect already. */
  void addResult(Packet request, int msn, long original) {
    Entry entry = add(request, msn, 1);
    entry.original = original;
    entry.length = 0;
  }

  private Entry add(Packet request, int msn, int packets) {
    if (entries.free() == 0) {
      entries.remove();
      cursor = Math.max(0, cursor - 1);
    }
    Entry entry = entries.add();
    entry.request = request.operation();
    entry.principal = qp.responderPrincipal();
    entry.psn = request.bth().psn();
    entry.msn = msn;
    entry.packets = packets;
    entry.everSent = 0;
    entry.first = 0;
    entry.next = 0;
    entry.end = packets;
    return entry;
  }

  /**
   * Answers a duplicate again: an atomic with its saved result, a READ from the PSN that it names.
   * False if it is not part of a request that is remembered.
   */
  boolean replay(Packet duplicate) {
    // Newest first: once PSNs have wrapped, an old entry can cover the same ones.
    for (int index = entries.size() - 1; index >= 0; index--) {
      Entry entry = entries.get(index);
      int from = Psn.stepsFrom(entry.psn, duplicate.bth().psn());
      if (from < entry.packets) {
        int packets = packetsToReplay(entry, from, duplicate);
        if (packets > 0) {
          entry.first = from;
          entry.next = from;
          entry.end = from + packets;
          cursor = Math.min(cursor, index);
        }
        return packets > 0;
      }
    }
    return false;
  }

  private int packetsToReplay(Entry entry, int from, Packet duplicate) {
    if (duplicate.operation() != entry.request) {
      return 0;
    }
    if (entry.request != Operation.READ_REQUEST) {
      return 1;
    }
    Reth reth = duplicate.reth();
    long offset = (long) from * peer.mtu();
    boolean within =
        reth.rkey() == entry.key
            && reth.address() == entry.address + offset
            && reth.dmaLength() <= entry.length - offset;
    return within ? Psn.packets(reth.dmaLength(), peer.mtu()) : 0;
  }

  boolean isPending() {
    while (cursor < entries.size() && entries.get(cursor).next == entries.get(cursor).end) {
      cursor++;
    }
    return cursor < entries.size();
  }

  /** Sends up to {@code most} packets, and stops early at a {@link #takeFailure failure}. */
  void transmit(Outbound out, int most) {
    int left = most;
    while (left > 0 && failure == null && out.hasRoom() && isPending()) {
      Entry entry = entries.get(cursor);
      int from = entry.next;
      if (entry.request.kind() == Operation.Kind.ATOMIC) {
        Packet packet = start(out, entry, Operation.ATOMIC_ACKNOWLEDGE, 0);
        packet.atomicAckEth().set(entry.original);
      } else if (!sendRead(out, entry, Math.min(entry.end, from + left))) {
        Rejection why = Fault.ACCESS_VIOLATION.because("a READ is not allowed: " + dma.fault());
        failure = new Failure(Psn.add(entry.psn, from), from < entry.everSent, why);
        entry.next = entry.end;
        return;
      }
      int again = Math.min(entry.next, entry.everSent) - from;
      qp.engine().counters().add(Counter.RETRANSMITTED_PACKETS, Math.max(0, again));
      entry.everSent = Math.max(entry.everSent, entry.next);
      left -= entry.next - from;
    }
  }

  @Nullable Failure takeFailure() {
    Failure taken = failure;
    failure = null;
    return taken;
  }

  private boolean sendRead(Outbound out, Entry entry, int until) {
    int mark = out.position();
    boolean ok = true;
    while (ok && entry.next < until && out.hasRoom()) {
      long offset = (long) entry.next * peer.mtu();
      int length = (int) Math.min(peer.mtu(), entry.length - offset);
      Operation operation =
          Operation.readResponse(entry.next == entry.first, entry.next == entry.end - 1);
      Packet packet = start(out, entry, operation, length);
      int middles =
          operation == Operation.READ_RESPONSE_MIDDLE
              ? Math.min(until, entry.end - 1) - entry.next
              : 0;
      int more = middles > 0 ? out.repeat(middles) : 0;
      entry.next += more;
      ok =
          dma.remoteRead(
              requireNonNull(entry.principal),
              entry.key,
              entry.address + offset,
              out.segment(),
              packet.payloadOffset(),
              length,
              packet.length(),
              1 + more);
    }
    if (ok && dma.commit()) {
      return true;
    }
    out.rewind(mark);
    return false;
  }

  private Packet start(Outbound out, Entry entry, Operation operation, int payload) {
    Packet packet = peer.add(out, operation, payload, 0, (long) entry.psn + entry.next++);
    if (operation != Operation.READ_RESPONSE_MIDDLE) {
      packet.aeth().set(Syndrome.ack(qp.queues().credits()), entry.msn);
    }
    return packet;
  }

  /** Forgets everything. */
  void clear() {
    while (entries.size() > 0) {
      entries.remove();
    }
    cursor = 0;
  }
}
