package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_SEND_FENCE;
import static io.verbena.nic.abi.IbvConstants.IBV_SEND_SIGNALED;
import static io.verbena.nic.abi.RdmaLibrary.MLX5;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;
import static io.verbena.nic.prm.Mlx5Constants.MLX5_WQE_CTRL_CQ_UPDATE;
import static io.verbena.nic.prm.Mlx5Constants.MLX5_WQE_CTRL_FENCE;
import static io.verbena.nic.prm.Mlx5Constants.MLX5_WQE_CTRL_INITIATOR_SMALL_FENCE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.verbena.device.SegmentRegistration;
import io.verbena.linux.NativeCalls;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvWorkStructs;
import io.verbena.nic.abi.Mlx5dvStructs;
import io.verbena.nic.mlx5.MaskedWqe;
import io.verbena.queue.SendWqe;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Posts what {@code ibv_post_send} cannot, through the {@code ibv_wr} calls: ATOMIC WRITE, and on
 * mlx5 masked atomics. Used under its send queue's lock.
 */
final class ExtendedSendPoster {
  /**
   * What a ConnectX's queue pair needs for masked atomics.
   *
   * @param oldValues a word for each place in the queue. The card writes a whole word there, and
   *     perhaps big-endian, so the program's own memory gets the value only at the completion.
   */
  private record Masked(
      long extension, MemorySegment verb, MaskedWqe wqe, CardMemoryRegion oldValues) {}

  private final CardDevice device;
  private final int number;
  private final long extended;
  private final MemorySegment start;
  private final MemorySegment atomicWrite;
  private final MemorySegment value = Arena.ofAuto().allocate(JAVA_LONG);
  private final @Nullable Masked masked;

  /** For a queue pair with raw work requests if there are {@code oldValues}, else ATOMIC WRITE. */
  ExtendedSendPoster(CardDevice device, long queuePair, @Nullable CardMemoryRegion oldValues) {
    this.device = device;
    number = IbvStructs.Qp.QP_NUM.getInt(queuePair);
    extended = VERBS.call("ibv_qp_to_qp_ex", queuePair).pointer("extend a queue pair");
    start = IbvWorkStructs.QpEx.WR_START.getFunction(extended);
    if (oldValues == null) {
      atomicWrite = IbvWorkStructs.QpEx.WR_ATOMIC_WRITE.getFunction(extended);
      masked = null;
    } else {
      long extension = MLX5.call("mlx5dv_qp_ex_from_ibv_qp_ex", extended).value();
      atomicWrite = MemorySegment.NULL;
      MemorySegment verb = Mlx5dvStructs.QpEx.WR_RAW_WQE.getFunction(extension);
      masked = new Masked(extension, verb, new MaskedWqe(), oldValues);
    }
  }

  static boolean takes(SendRequest.Kind kind) {
    return switch (kind) {
      case FLUSH, ATOMIC_WRITE, MASKED_COMPARE_AND_SWAP, MASKED_FETCH_AND_ADD -> true;
      default -> false;
    };
  }

  /** Refuses a request that a queue pair, with or without raw sends, cannot do. */
  static void check(
      @Nullable ExtendedSendPoster raw, CardQueuePair queuePair, SendRequest request) {
    String card = queuePair.device.card.name;
    if (request.kind() == SendRequest.Kind.FLUSH) {
      throw VerbsErrors.unsupported(
          "FLUSH needs the software device. On a card, READ from the range.");
    }
    if (request.kind() == SendRequest.Kind.ATOMIC_WRITE) {
      if (raw == null || raw.atomicWrite.address() == 0) {
        throw VerbsErrors.unsupported(card + " has no ATOMIC WRITE.");
      }
      return;
    }
    String objection =
        queuePair.device.queuePairs.maskedAtomics.objectionTo(request.kind(), request.width());
    if (objection != null || raw == null || raw.masked == null) {
      throw VerbsErrors.unsupported(
          (objection == null ? "Only RC has masked atomics." : objection)
              + " Use compareAndSwap or fetchAndAdd on 8 bytes.");
    }
    SegmentRegistration region =
        request.entries() == 1
            ? raw.device.regions.find(request.lkey(0), request.address(0), request.width())
            : null;
    if (region == null || !region.access().contains(Access.LOCAL_WRITE)) {
      throw VerbsErrors.invalid(
          "its list must be one entry, within a region that has LOCAL_WRITE.");
    }
  }

  boolean hasMaskedAtomics() {
    return masked != null && device.queuePairs.maskedAtomics.hasAll();
  }

  /**
   * Posts one request.
   *
   * @param slot its place in the queue
   * @param afterLocal whether a bind or an invalidation comes just before it. libmlx5 fences the
   *     request after those, but not a raw one.
   */
  void post(SendRequest request, long tag, int flags, int slot, boolean afterLocal) {
    NativeCalls.bare(start, extended, 0, 0, 0, 0);
    IbvWorkStructs.QpEx.WR_ID.set(extended, tag);
    IbvWorkStructs.QpEx.WR_FLAGS.set(extended, flags);
    if (masked == null) {
      value.set(JAVA_LONG, 0, request.swapOrAdd());
      long key = Integer.toUnsignedLong(request.rkey());
      NativeCalls.bare(atomicWrite, extended, key, request.remoteAddress(), value.address(), 0);
    } else {
      int fence = afterLocal ? MLX5_WQE_CTRL_INITIATOR_SMALL_FENCE : 0;
      int control =
          ((flags & IBV_SEND_FENCE) != 0 ? MLX5_WQE_CTRL_FENCE : fence)
              | ((flags & IBV_SEND_SIGNALED) != 0 ? MLX5_WQE_CTRL_CQ_UPDATE : 0);
      long result = masked.oldValues().address() + (long) slot * Long.BYTES;
      long wqe = masked.wqe().build(request, number, control, result, masked.oldValues().lkey());
      NativeCalls.bare(masked.verb(), masked.extension(), wqe, 0, 0, 0);
    }
    // libmlx5 changes this function with the state of the queue pair.
    MemorySegment complete = IbvWorkStructs.QpEx.WR_COMPLETE.getFunction(extended);
    OutstandingRequests.checkPosted(NativeCalls.bare(complete, extended, 0, 0, 0, 0));
  }

  /** Gives the program the old value of a masked atomic that has succeeded. */
  void deliver(SendWqe wqe, int slot) {
    long written = requireNonNull(masked).oldValues().segment().getAtIndex(JAVA_LONG, slot);
    value.set(
        JAVA_LONG,
        0,
        device.queuePairs.maskedAtomics.oldValue(written, wqe.remoteAddress, wqe.width));
    synchronized (device.regions) {
      SegmentRegistration region = device.regions.find(wqe.key(0), wqe.address(0), wqe.width);
      if (region != null) {
        MemorySegment.copy(value, 0, region.memory(), wqe.address(0) - region.address(), wqe.width);
      }
    }
  }

  /** Called once the queue pair is gone. */
  void close() {
    if (masked != null) {
      masked.oldValues().close();
    }
  }
}
