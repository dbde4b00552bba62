package io.verbena.rc;

import io.verbena.engine.ReorderBufferPool;
import io.verbena.packet.header.Packet;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * What a requester knows to have arrived beyond the PSNs that it has completed: the requests that
 * the peer has executed or holds, and the responses that are held here.
 */
final class SackScoreboard {
  private static final int MASK = ReorderBufferPool.PACKETS - 1;

  final ReorderBuffer responses;

  /** The requests that the peer holds, as a ring. Made at the first loss. */
  private @Nullable BitSet reported;

  private long reportedEnd;
  private long acked;
  private long executed;

  SackScoreboard(ReorderBufferPool reorderBuffers, long firstPsn) {
    responses = new ReorderBuffer(reorderBuffers);
    acked = firstPsn;
    executed = firstPsn;
  }

  /** All before this PSN is complete. */
  void onAcked(long psn) {
    for (long gone = acked; reported != null && gone < Math.min(psn, reportedEnd); gone++) {
      reported.clear((int) gone & MASK);
    }
    acked = psn;
    onExecuted(psn);
  }

  /** The peer has executed all before this PSN, though responses may be missing. */
  void onExecuted(long psn) {
    executed = Math.max(executed, psn);
  }

  /** The length of a REPORT's bitmap in bits, up to the last that is set. */
  static int namedBy(Packet report) {
    for (int bytes = report.payloadLength(); bytes > 0; bytes--) {
      byte bits = report.buffer().get(report.payloadOffset() + bytes - 1);
      if (bits != 0) {
        return Byte.SIZE * bytes - Integer.numberOfTrailingZeros(bits);
      }
    }
    return 0;
  }

  /**
   * Takes the bitmap of a REPORT, from {@code first} to before {@code namedEnd}. A peer never takes
   * a bit back.
   */
  void onReport(Packet report, long first, long namedEnd) {
    long end = Math.min(namedEnd, acked + ReorderBufferPool.PACKETS);
    if (reported == null) {
      reported = new BitSet(ReorderBufferPool.PACKETS);
    }
    for (long psn = first; psn < end; psn++) {
      int index = (int) (psn - first);
      if ((report.buffer().get(report.payloadOffset() + index / 8) << index % 8 & 0x80) != 0) {
        reported.set((int) psn & MASK);
        reportedEnd = Math.max(reportedEnd, psn + 1);
      }
    }
  }

  long acked() {
    return acked;
  }

  long executed() {
    return executed;
  }

  /** Nothing from this PSN on is known to have arrived. */
  long horizon() {
    return Math.max(executed, reportedEnd);
  }

  /** Whether the request at a PSN waits at the peer, behind a gap. */
  boolean isHeldByPeer(long psn) {
    return psn >= executed
        && psn < reportedEnd
        && reported != null
        && reported.get((int) psn & MASK);
  }

  /** All responses, or else all requests, before this PSN have arrived. */
  long floor(boolean response) {
    return response ? acked : executed;
  }

  /** Whether the response, or else the request, at a PSN from the floor on has arrived. */
  boolean has(long psn, boolean response) {
    return response ? responses.get(psn) != null : isHeldByPeer(psn);
  }
}
