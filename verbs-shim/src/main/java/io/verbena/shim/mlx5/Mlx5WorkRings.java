package io.verbena.shim.mlx5;

import io.verbena.linux.StructValue;
import io.verbena.nic.prm.Mlx5Constants;
import io.verbena.nic.prm.Mlx5Segments;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.QueueMemory;
import io.verbena.shim.ring.ProviderQueues;
import io.verbena.shim.ring.ReceiveRing;
import io.verbena.shim.ring.WorkRings;
import io.verbena.shim.ring.WqeNames;
import org.jspecify.annotations.Nullable;

/** A queue pair's buffer: its receive ring, and then its send ring. */
final class Mlx5WorkRings implements WorkRings {
  /** How libmlx5 finds the queue pair of a CQE. */
  final int userIndex;

  private final Mlx5Queues device;
  private final QueueMemory memory;
  private final Mlx5SendQueue sends;
  private final @Nullable Mlx5ReceiveQueue receives;
  private int number;

  Mlx5WorkRings(
      Mlx5Queues device, Shape shape, StructValue own, WqeNames names, LibraryRequest request) {
    this.device = device;
    userIndex = own.getInt("uidx");
    int blocks = ringSize(own, "sq_wqe_count");
    int count = ringSize(own, "rq_wqe_count");
    int stride = count == 0 ? Mlx5Segments.SEGMENT_BYTES : 1 << own.getWithin("rq_wqe_shift", 4, 9);
    long sendsAt = (long) count * stride;
    long length = sendsAt + (long) blocks * Mlx5Constants.MLX5_SEND_WQE_BB;
    memory = new QueueMemory(request, own.get("buf_addr"), length, own.get("db_addr"));
    try {
      sends = new Mlx5SendQueue(device, memory, sendsAt, blocks, shape, names);
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
    receives = shape.shared() ? null : Mlx5ReceiveQueue.own(device, memory, count, stride);
  }

  private static int ringSize(StructValue own, String member) {
    return Mlx5Queues.powerOfTwo(member, own.getWithin(member, 0, Mlx5Queues.MAX_RING_ENTRIES));
  }

  @Override
  public Mlx5SendQueue sends() {
    return sends;
  }

  @Override
  public @Nullable ReceiveRing receives() {
    return receives;
  }

  /** libmlx5 has chosen the doorbell register itself, and needs nothing more. */
  @Override
  public StructValue response() {
    return ProviderQueues.NO_RESPONSE;
  }

  @Override
  public void attach(int queuePair, Runnable doorbell) {
    number = queuePair;
    sends.attach(number, doorbell);
    if (receives != null) {
      receives.attach(number);
    }
    device.queuePairs.put(number, this);
    device.doorbells.sendQueues.add(number, doorbell);
  }

  /** libmlx5 clears the doorbell record when the command returns. */
  @Override
  public void reset() {
    forgetHeldCompletions();
    sends.rewind();
    if (receives != null) {
      receives.rewind();
    }
  }

  private void forgetHeldCompletions() {
    device.holding.forEach(ring -> ring.forgetHeld(number));
  }

  @Override
  public void close() {
    forgetHeldCompletions();
    device.queuePairs.remove(number);
    device.doorbells.sendQueues.remove(number);
    sends.close();
    memory.close();
  }
}
