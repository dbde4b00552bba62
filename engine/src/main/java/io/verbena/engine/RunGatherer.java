package io.verbena.engine;

import static java.util.Objects.requireNonNull;

import io.verbena.link.OutboundBatch;
import io.verbena.link.PacketBuffer;
import io.verbena.link.TrainKernel;
import io.verbena.memory.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Fills runs of packets through a {@link TrainKernel}. Memory that the kernel may not read itself
 * is first read in one piece, which also is the fastest way to read another process's.
 */
final class RunGatherer {
  private static final int PAGE = 4096;

  private final TrainKernel kernel;
  private final MemorySegment staging =
      Arena.ofAuto().allocate(OutboundBatch.MAX_TRAIN_BYTES + PAGE, PAGE);

  // The run that waits in the staging buffer for its memory's commit, if its count is not 0.
  private @Nullable PacketBuffer packets;
  private int stagedAt;
  private int at;
  private int mtu;
  private int stride;
  private int count;

  RunGatherer(TrainKernel kernel) {
    this.kernel = kernel;
  }

  /** Whether {@link #finish} has to come before the next run. */
  boolean isPending() {
    return count > 0;
  }

  /** Fills the last packets of a batch, of which the first has its payload at {@code at}. */
  void gather(Memory memory, long offset, OutboundBatch out, int at, int mtu, int count) {
    MemorySegment pinned = memory.pinnedSegment();
    if (pinned != null) {
      kernel.gather(pinned, offset, out.buffer(), at, mtu, out.stride(), count);
    } else {
      // Some processors copy several times more slowly to a place a little further into its page.
      stagedAt = (int) (offset & (PAGE - 1));
      memory.read(offset, staging, stagedAt, count * mtu);
      packets = out.buffer();
      this.at = at;
      this.mtu = mtu;
      stride = out.stride();
      this.count = count;
    }
    out.markSummed(count);
  }

  /** Called after the memory's commit, whatever came of it. */
  void finish() {
    if (count > 0) {
      kernel.gather(staging, stagedAt, requireNonNull(packets), at, mtu, stride, count);
      count = 0;
    }
  }
}
