package io.verbena.shim.mlx5;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.nic.prm.Mlx5Segments.SEGMENT_BYTES;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.memory.Memory;
import io.verbena.nic.prm.Mlx5Constants;
import io.verbena.nic.prm.Mlx5Segments.DataSegment;
import io.verbena.nic.prm.Mlx5Segments.NextSegment;
import io.verbena.queue.UnpolledSlots;
import io.verbena.queue.Wqe;
import io.verbena.shim.abi.Mlx5Abi;
import io.verbena.shim.program.QueueMemory;
import io.verbena.shim.ring.ReceiveRing;
import io.verbena.verbs.Tap;

/**
 * Receive WQEs, which the doorbell record counts. A queue pair's own are taken in turn, and a
 * shared queue's by their links. A receive's ID is its counter or its index, and for XRC also says
 * whose queue it was.
 */
final class Mlx5ReceiveQueue implements ReceiveRing {
  static final int NO_USER_INDEX = -1;

  private static final int COUNTER = 0xFFFF;

  private final Mlx5Queues device;
  private final QueueMemory memory;
  private final int count;
  private final int stride;
  private final boolean linked;
  private final int userIndex;
  private final UnpolledSlots unpolled = new UnpolledSlots();
  private int queuePair;
  private int posted;
  private int taken;
  private int head;

  private Mlx5ReceiveQueue(
      Mlx5Queues device, QueueMemory memory, int count, int stride, boolean linked, int userIndex) {
    this.device = device;
    this.memory = memory;
    this.count = count;
    this.stride = stride;
    this.linked = linked;
    this.userIndex = userIndex;
  }

  static Mlx5ReceiveQueue own(Mlx5Queues device, QueueMemory memory, int count, int stride) {
    return new Mlx5ReceiveQueue(device, memory, count, stride, false, NO_USER_INDEX);
  }

  static Mlx5ReceiveQueue shared(
      Mlx5Queues device, QueueMemory memory, int count, int stride, int userIndex) {
    return new Mlx5ReceiveQueue(device, memory, count, stride, true, userIndex);
  }

  /** The user index of the XRC queue that a receive came from, or {@link #NO_USER_INDEX}. */
  static int userIndexOf(long id) {
    return (int) (id >>> Integer.SIZE) - 1;
  }

  void attach(int number) {
    queuePair = number;
  }

  /** A queue whose pages are not resident seems empty until they are. */
  @Override
  public boolean take(Wqe into) {
    return take(into, true);
  }

  /** Reading a WQE costs a system call, which only a link makes necessary here. */
  @Override
  public boolean skip(Wqe into) {
    return take(into, linked);
  }

  private boolean take(Wqe into, boolean whole) {
    try {
      if (count == 0 || (posted == taken && readRecord() == 0)) {
        return false;
      }
      into.start((userIndex + 1L) << Integer.SIZE | head);
      if (((posted - taken) & COUNTER) > count) {
        refuse(into);
      } else if (whole) {
        read(into);
      } else {
        taken = (taken + 1) & COUNTER;
        head = taken;
      }
    } catch (Memory.Absent _) {
      return false;
    } catch (Memory.Gone e) {
      device.notes.add("%s cannot be read: %s.".formatted(this, e.getMessage()));
      return false;
    }
    unpolled.hold();
    return true;
  }

  private int readRecord() {
    posted = memory.readRecord(Mlx5Constants.MLX5_RCV_DBR) & COUNTER;
    return (posted - taken) & COUNTER;
  }

  private void refuse(Wqe into) {
    device.notes.add(
        "%s is malformed at WQE %d: the doorbell record is %d, and the ring has only %d WQEs."
            .formatted(this, head, posted, count));
    ReceiveRing.spoil(into);
    taken = posted;
    head = linked ? head : taken;
  }

  private void read(Wqe into) {
    memory.read((long) (head & (count - 1)) * stride, device.staging, 0, stride);
    long wqe = device.staging.address();
    for (long data = linked ? wqe + SEGMENT_BYTES : wqe;
        data < wqe + stride;
        data += SEGMENT_BYTES) {
      int key = DataSegment.LKEY.getBigEndian(data);
      if (key == Mlx5Constants.MLX5_INVALID_LKEY) {
        break;
      }
      into.add(
          DataSegment.ADDR.getBigEndianLong(data),
          DataSegment.BYTE_COUNT.getBigEndianLong(data),
          key);
    }
    Tap tap = device.loop.tap();
    if (tap != null) {
      tap.queueEntry(linked ? "SRQ" : "RQ", queuePair, head, Mlx5EntryText.ofList(into));
    }
    taken = (taken + 1) & COUNTER;
    head = linked ? NextSegment.NEXT_WQE_INDEX.getBigEndian(wqe) & (count - 1) : taken;
  }

  void rewind() {
    posted = 0;
    taken = 0;
    head = 0;
  }

  @Override
  public int size() {
    try {
      return count == 0 ? 0 : readRecord();
    } catch (Memory.Fault _) {
      return (posted - taken) & COUNTER;
    }
  }

  /** A list keeps one WQE as its tail. */
  @Override
  public int capacity() {
    return linked ? count - 1 : count;
  }

  @Override
  public int maxEntries() {
    return count == 0 ? 0 : stride / SEGMENT_BYTES - (linked ? 1 : 0);
  }

  @Override
  public void resize(int depth) {
    throw new ErrnoException(EINVAL, "A ConnectX cannot resize a shared receive queue.");
  }

  @Override
  public UnpolledSlots unpolled() {
    return unpolled;
  }

  @Override
  public StructValue response(int number) {
    return Mlx5Abi.CREATE_SRQ_RESP.create().set("srqn", number);
  }

  @Override
  public void close() {
    memory.close();
  }

  @Override
  public String toString() {
    return linked
        ? "A shared receive queue"
        : "The receive queue of QP 0x%06x".formatted(queuePair);
  }
}
