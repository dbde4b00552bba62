package io.verbena.shim.mlx5;

import static io.verbena.nic.prm.Mlx5Constants.MLX5_SEND_WQE_BB;

import io.verbena.memory.Memory;
import io.verbena.nic.prm.Mlx5Constants;
import io.verbena.nic.prm.Mlx5Segments;
import io.verbena.nic.prm.Mlx5Segments.ControlSegment;
import io.verbena.queue.SendWqe;
import io.verbena.queue.UnpolledSlots;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.program.QueueMemory;
import io.verbena.shim.ring.SendCopies;
import io.verbena.shim.ring.SendRing;
import io.verbena.shim.ring.WorkRings;
import io.verbena.shim.ring.WqeNames;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Tap;
import org.jspecify.annotations.Nullable;

/**
 * A ring of 64-byte blocks, of which a WQE takes one or more. The doorbell record counts the blocks
 * that have been posted, and a request's ID is the count at its first.
 */
final class Mlx5SendQueue implements SendRing {
  private static final int COUNTER = 0xFFFF;
  private static final int STAGED_BLOCKS = Mlx5Queues.STAGING_BYTES / MLX5_SEND_WQE_BB;

  private final Mlx5Queues device;
  private final QueueMemory memory;
  private final long start;
  private final int blocks;
  private final WorkRings.Shape shape;
  private final Mlx5SendWqeReader reader;
  private final SendCopies copies;
  private final UnpolledSlots unpolled = new UnpolledSlots();

  /** The opcode of the WQE that starts at each block, which its CQE repeats. */
  private final byte[] opcodes;

  private Runnable doorbell = () -> {};
  private int number;
  private int fetched;

  /** Whether a CQE has told that the ring's memory is gone. */
  private boolean lost;

  Mlx5SendQueue(
      Mlx5Queues device,
      QueueMemory memory,
      long start,
      int blocks,
      WorkRings.Shape shape,
      WqeNames names) {
    this.device = device;
    this.memory = memory;
    this.start = start;
    this.blocks = blocks;
    this.shape = shape;
    reader = new Mlx5SendWqeReader(device.staging, shape.type(), names, device.routes);
    int mostBytes = Mlx5Queues.MAX_SEND_WQE_BYTES;
    copies =
        new SendCopies(device.budget, blocks, mostBytes / Mlx5Segments.SEGMENT_BYTES, mostBytes);
    opcodes = new byte[blocks];
  }

  void attach(int queuePair, Runnable fetchAgain) {
    number = queuePair;
    doorbell = fetchAgain;
  }

  @Override
  public boolean fetch() {
    if (blocks == 0 || lost) {
      return true;
    }
    try {
      int record = memory.readRecord(Mlx5Constants.MLX5_SND_DBR) & COUNTER;
      int posted = (record - fetched) & COUNTER;
      if (posted > blocks) {
        return refuse(
            posted,
            "the doorbell record is %d, and the ring has only %d blocks".formatted(record, blocks));
      }
      boolean room = true;
      while (room && fetched != record) {
        room = fetchSome((record - fetched) & COUNTER);
      }
      return room;
    } catch (Memory.Absent pages) {
      pages.whenPresent(doorbell);
      return true;
    } catch (Memory.Gone e) {
      lost = refuse(0, "its ring or its doorbell record cannot be read: " + e.getMessage());
      return lost;
    }
  }

  /** Copies the WQEs that one read brings whole. False if there is no room for one. */
  private boolean fetchSome(int posted) {
    int staged = Math.min(posted, STAGED_BLOCKS);
    int first = fetched & (blocks - 1);
    int beforeEnd = Math.min(staged, blocks - first);
    stage(first, 0, beforeEnd);
    if (beforeEnd < staged) {
      stage(0, beforeEnd, staged - beforeEnd);
    }
    for (int block = 0; block < staged; ) {
      long wqe = device.staging.address() + (long) block * MLX5_SEND_WQE_BB;
      int segments = Mlx5SendWqeReader.segmentsOf(wqe);
      int size = Math.ceilDiv(segments * Mlx5Segments.SEGMENT_BYTES, MLX5_SEND_WQE_BB);
      int left = posted - block;
      opcodes[fetched & (blocks - 1)] = (byte) ControlSegment.OPMOD_IDX_OPCODE.getBigEndian(wqe);
      if (size == 0 || size * MLX5_SEND_WQE_BB > Mlx5Queues.MAX_SEND_WQE_BYTES) {
        return refuse(
            left,
            "ds is %d, and must be 1 to %d"
                .formatted(segments, Mlx5Queues.MAX_SEND_WQE_BYTES / Mlx5Segments.SEGMENT_BYTES));
      }
      if (size > left) {
        return refuse(
            left,
            "ds is %d, which takes %d blocks, and the doorbell record covers %d"
                .formatted(segments, size, left));
      }
      if (block + size > staged) {
        break;
      }
      SendWqe copy = copies.add();
      if (copy == null) {
        return false;
      }
      finish(copy, size, reader.read(wqe, number, fetched, copy), wqe);
      block += size;
    }
    return true;
  }

  private void stage(int from, int to, int count) {
    memory.read(
        start + (long) from * MLX5_SEND_WQE_BB,
        device.staging,
        (long) to * MLX5_SEND_WQE_BB,
        count * MLX5_SEND_WQE_BB);
  }

  /** Takes some blocks for one WQE, since nothing says where the next would start. */
  private boolean refuse(int size, String objection) {
    SendWqe copy = copies.add();
    if (copy != null) {
      copy.start(fetched);
      finish(copy, size, objection, 0);
    }
    return copy != null;
  }

  private void finish(SendWqe copy, int size, @Nullable String objection, long wqe) {
    if (objection != null) {
      SendCopies.spoil(
          copy,
          CompletionStatus.LOCAL_QP_OPERATION_ERROR,
          "its send WQE %d is malformed: %s.".formatted(fetched, objection));
    }
    Tap tap = device.loop.tap();
    if (tap != null) {
      tap.queueEntry(
          "SQ",
          number,
          fetched,
          objection == null ? Mlx5EntryText.ofSend(wqe, copy) : "malformed: " + objection);
    }
    if (copy.length() > DeviceModel.CONNECTX.maxMessageBytes()) {
      SendCopies.spoil(
          copy,
          CompletionStatus.LOCAL_LENGTH_ERROR,
          "its send WQE %d has %d bytes, and max_msg_sz is 1 GiB."
              .formatted(fetched, copy.length()));
    }
    fetched = (fetched + size) & COUNTER;
  }

  int opcodeAt(int counter) {
    return opcodes[counter & (blocks - 1)] & 0xFF;
  }

  /** Only a reset takes back what was posted. */
  @Override
  public void discard() {}

  void rewind() {
    fetched = 0;
    lost = false;
  }

  @Override
  public @Nullable SendWqe peek(int index) {
    return copies.peek(index);
  }

  @Override
  public void retire() {
    copies.remove();
  }

  @Override
  public UnpolledSlots unpolled() {
    return unpolled;
  }

  @Override
  public int capacity() {
    return shape.sendDepth();
  }

  @Override
  public int maxEntries() {
    return shape.sendEntries();
  }

  @Override
  public int maxInlineBytes() {
    return shape.inlineBytes();
  }

  void close() {
    copies.close();
  }
}
