package io.verbena.rc;

import io.verbena.link.OutboundBatch;
import io.verbena.memory.AtomicArithmetic;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.qp.QpPeer;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.ValueLayout;

/** Writes the requests that take one packet and need a response of their own. */
final class ReadAtomicRequestWriter {
  private static final int GLOBAL_VISIBILITY = 1;
  private static final int PERSISTENCE = 2;

  private ReadAtomicRequestWriter() {}

  /** Writes the request for the PSNs from {@code psn} to before {@code end}. */
  static Packet write(OutboundBatch out, QpPeer peer, SendWqe wqe, long psn, long end) {
    Packet packet;
    switch (wqe.kind) {
      case READ -> {
        long offset = (psn - wqe.firstPsn) * peer.mtu();
        long length = Math.min((end - psn) * peer.mtu(), wqe.length() - offset);
        packet = peer.add(out, wqe, Operation.READ_REQUEST, 0, 0, psn);
        // rxe remembers an empty READ's key as 0, and ignores a retry that has another.
        packet.reth().set(wqe.remoteAddress + offset, length == 0 ? 0 : wqe.rkey, length);
      }
      case FLUSH -> {
        packet = peer.add(out, wqe, Operation.FLUSH, 0, 0, psn);
        packet
            .feth()
            .set(wqe.wholeRegion ? 1 : 0, wqe.persistent ? PERSISTENCE : GLOBAL_VISIBILITY);
        packet.reth().set(wqe.remoteAddress, wqe.rkey, wqe.swapOrAdd);
      }
      case ATOMIC_WRITE -> {
        packet = peer.add(out, wqe, Operation.ATOMIC_WRITE, Long.BYTES, 0, psn);
        packet.reth().set(wqe.remoteAddress, wqe.rkey, Long.BYTES);
        out.segment().set(ValueLayout.JAVA_LONG_UNALIGNED, packet.payloadOffset(), wqe.swapOrAdd);
      }
      case COMPARE_AND_SWAP, FETCH_AND_ADD -> {
        boolean add = wqe.kind == SendRequest.Kind.FETCH_AND_ADD;
        packet = peer.add(out, wqe, add ? Operation.FETCH_ADD : Operation.COMPARE_SWAP, 0, 0, psn);
        packet.atomicEth().set(wqe.remoteAddress, wqe.rkey, wqe.swapOrAdd, wqe.compare);
      }
      default -> packet = masked(out, peer, wqe, psn);
    }
    return packet;
  }

  /** A value of 1 or 2 bytes becomes a field of its 4-byte word, on a little-endian peer. */
  private static Packet masked(OutboundBatch out, QpPeer peer, SendWqe wqe, long psn) {
    boolean add = wqe.kind == SendRequest.Kind.MASKED_FETCH_AND_ADD;
    int shift = shiftOf(wqe);
    long ones = AtomicArithmetic.ones(wqe.width);
    long topBit = add ? ones ^ (ones >>> 1) : 0;
    Packet packet = peer.add(out, wqe, Operation.masked(add, wqe.width == Long.BYTES), 0, 0, psn);
    packet
        .atomicEth()
        .set(
            wqe.remoteAddress - shift / 8,
            wqe.rkey,
            (wqe.swapOrAdd & ones) << shift,
            (wqe.compare & ones) << shift);
    packet
        .maskEth()
        .set(
            ((wqe.swapOrBoundaryMask & ones) | topBit) << shift, (wqe.compareMask & ones) << shift);
    return packet;
  }

  /** How many bits up a narrow atomic's value lies in the word on the wire. */
  static int shiftOf(SendWqe wqe) {
    return wqe.width < Integer.BYTES ? 8 * (int) (wqe.remoteAddress & 3) : 0;
  }
}
