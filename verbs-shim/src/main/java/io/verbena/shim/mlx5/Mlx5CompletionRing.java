package io.verbena.shim.mlx5;

import static io.verbena.linux.Errno.EBUSY;
import static io.verbena.linux.Errno.EFAULT;
import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.memory.Memory;
import io.verbena.nic.prm.CqeOpcode;
import io.verbena.nic.prm.CqeSyndrome;
import io.verbena.nic.prm.Mlx5Constants;
import io.verbena.nic.prm.Mlx5Segments.Cqe64;
import io.verbena.nic.prm.Mlx5Segments.ErrorCqe;
import io.verbena.queue.Cqe;
import io.verbena.shim.abi.Mlx5Abi;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.QueueMemory;
import io.verbena.shim.ring.CompletionRing;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Tap;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Predicate;

/**
 * A ring of CQEs. The owner bit in each one's last byte flips with every lap. The doorbell record
 * has how many the program has consumed, and its latest arming.
 */
final class Mlx5CompletionRing implements CompletionRing {
  private static final int CQE_BYTES = Cqe64.STRUCT.size();
  private static final int CONSUMED_WORD = 0;
  private static final int ARMING_WORD = 1;
  private static final int COUNTER = 0xFF_FFFF;
  private static final int GRH_IN_DATA = 1 << 28;

  /** A first arming can be all zeros, so the record starts with a sequence number that none has. */
  private static final int NEVER_ARMED = 2 << 28;

  private static final int HELD_BYTES = 128;
  private static final int WRITTEN_AT_ONCE = 256;

  private record Held(int queuePair, MemorySegment cqe) {}

  private final Mlx5Queues device;
  private final Shape shape;

  /** The CQEs whose place in the ring is not resident. They have no owner bit yet. */
  private final Queue<Held> held = new ArrayDeque<>();

  private final Runnable writeHeld = this::writeHeld;
  private QueueMemory memory;
  private int entries;
  private int stride;
  private long produced;
  private int consumed;
  private long producedAtUrgent = -COUNTER;
  private int answeredArming = NEVER_ARMED;
  private boolean closed;

  Mlx5CompletionRing(Mlx5Queues device, Shape shape, LibraryRequest request) {
    this.device = device;
    this.shape = shape;
    StructValue own = Mlx5Queues.providersPart(Mlx5Abi.CREATE_CQ, request);
    if (own.get("cqe_comp_en") != 0) {
      throw new ErrnoException(EOPNOTSUPP, "The device does not compress CQEs.");
    }
    entries = Mlx5Queues.powerOfTwo("cqe + 1", shape.entries() + 1);
    stride = strideOf(own);
    memory =
        new QueueMemory(request, own.get("buf_addr"), (long) entries * stride, own.get("db_addr"));
    if (shape.noticeMissed() != null) {
      try {
        memory.writeRecord(ARMING_WORD, NEVER_ARMED);
      } catch (Memory.Fault e) {
        memory.close();
        throw unusable(e);
      }
      device.doorbells.completionQueues.add(number(), shape.noticeMissed());
    }
  }

  private static int strideOf(StructValue own) {
    return Mlx5Queues.powerOfTwo("cqe_size", own.getWithin("cqe_size", CQE_BYTES, 2L * CQE_BYTES));
  }

  private static ErrnoException unusable(Memory.Fault cause) {
    return new ErrnoException(
        EFAULT, "The queue's memory cannot be used: %s.", String.valueOf(cause.getMessage()));
  }

  private int number() {
    return shape.handle() + 1;
  }

  @Override
  public boolean add(Cqe completion) {
    // The record is read only when what is known of it says that the ring is full.
    if (held.size() == entries
        || (!shape.ignoresOverrun() && unconsumed() >= entries && size() >= entries)) {
      return false;
    }
    long counter = produced + held.size();
    encode(completion);
    Tap tap = device.loop.tap();
    if (tap != null) {
      tap.queueEntry(
          "CQ",
          completion.queuePairNumber(),
          (int) counter & COUNTER,
          Mlx5EntryText.ofCompletion(
              number(), device.staging.address(), opcodeOf(completion), completion.status()));
    }
    producedAtUrgent = completion.isUrgent() ? counter + 1 : producedAtUrgent;
    device.doorbells.expect();
    try {
      if (held.isEmpty()) {
        write();
        return true;
      }
    } catch (Memory.Absent pages) {
      pages.whenPresent(writeHeld);
    } catch (Memory.Gone e) {
      device.notes.add("CQ %d cannot be written: %s.".formatted(number(), e.getMessage()));
      return false;
    }
    return hold(completion.queuePairNumber());
  }

  private boolean hold(int queuePair) {
    if (!device.budget.request(HELD_BYTES)) {
      return false;
    }
    byte[] staged = device.staging.asSlice(0, CQE_BYTES).toArray(JAVA_BYTE);
    held.add(new Held(queuePair, MemorySegment.ofArray(staged)));
    device.holding.add(this);
    return true;
  }

  /** libmlx5 removes a queue pair's CQEs from the ring, and cannot see these. */
  void forgetHeld(int queuePair) {
    forgetHeld(each -> each.queuePair == queuePair);
  }

  private void forgetHeld(Predicate<Held> which) {
    int before = held.size();
    held.removeIf(which);
    device.budget.giveBack((long) (before - held.size()) * HELD_BYTES);
  }

  private static CqeOpcode opcodeOf(Cqe completion) {
    if (completion.status() != CompletionStatus.SUCCESS) {
      return completion.isReceive() ? CqeOpcode.RESP_ERR : CqeOpcode.REQ_ERR;
    }
    return switch (completion.kind()) {
      case RECEIVE_WRITE_WITH_IMMEDIATE -> CqeOpcode.RESP_WR_IMM;
      case RECEIVE ->
          completion.hasImmediate()
              ? CqeOpcode.RESP_SEND_IMM
              : completion.hasInvalidatedKey() ? CqeOpcode.RESP_SEND_INV : CqeOpcode.RESP_SEND;
      default -> CqeOpcode.REQ;
    };
  }

  private long stage(CqeOpcode opcode) {
    long cqe = device.staging.address();
    for (int at = 0; at < CQE_BYTES; at += Long.BYTES) {
      device.staging.set(ValueLayout.JAVA_LONG, at, 0);
    }
    Cqe64.OP_OWN.set(cqe, opcode.code() << 4);
    return cqe;
  }

  private void encode(Cqe completion) {
    long cqe = stage(opcodeOf(completion));
    int counter = (int) completion.id();
    int userIndex = Mlx5ReceiveQueue.userIndexOf(completion.id());
    int sendOpcode = 0;
    if (userIndex == Mlx5ReceiveQueue.NO_USER_INDEX) {
      Mlx5WorkRings rings = device.queuePairs.get(completion.queuePairNumber());
      userIndex = rings.userIndex;
      sendOpcode = completion.isReceive() ? 0 : rings.sends().opcodeAt(counter);
    }
    Cqe64.SRQN_UIDX.setBigEndian(cqe, userIndex & COUNTER);
    Cqe64.SOP_DROP_QPN.setBigEndian(cqe, sendOpcode << 24 | completion.queuePairNumber());
    Cqe64.WQE_COUNTER.setBigEndian(cqe, counter);
    if (completion.status() != CompletionStatus.SUCCESS) {
      ErrorCqe.SYNDROME.set(cqe, CqeSyndrome.of(completion.status()).code());
      return;
    }
    Cqe64.BYTE_CNT.setBigEndian(cqe, completion.length());
    Cqe64.IMM_INVAL_PKEY.setBigEndian(cqe, completion.immediate() | completion.invalidatedKey());
    Cqe64.TIMESTAMP.setBigEndian(cqe, System.nanoTime());
    if (completion.isDatagram()) {
      Cqe64.SLID.setBigEndian(cqe, completion.sourceLid());
      Cqe64.ML_PATH.set(cqe, completion.pathBits());
      Cqe64.FLAGS_RQPN.setBigEndian(
          cqe,
          (completion.isGlobal() ? GRH_IN_DATA : 0)
              | completion.serviceLevelOrIpVersion() << 24
              | completion.sourceQueuePairNumber());
    }
  }

  /** Hands the staged CQE to the program. */
  private void write() {
    long cqe = device.staging.address();
    Cqe64.OP_OWN.set(cqe, (Cqe64.OP_OWN.get(cqe) & ~1) | ((produced & entries) == 0 ? 0 : 1));
    memory.write(
        (produced & (entries - 1)) * stride + stride - CQE_BYTES, device.staging, CQE_BYTES);
    produced++;
  }

  private void writeHeld() {
    try {
      for (int left = WRITTEN_AT_ONCE; left > 0 && !held.isEmpty(); left--) {
        device.staging.copyFrom(held.element().cqe);
        write();
        held.remove();
        device.budget.giveBack(HELD_BYTES);
      }
      if (!held.isEmpty()) {
        device.loop.timers().create(writeHeld).startIn(1);
      }
    } catch (Memory.Absent pages) {
      pages.whenPresent(writeHeld);
    } catch (Memory.Gone _) {
      forgetHeld(_ -> true);
    }
    if (held.isEmpty()) {
      device.holding.remove(this);
    }
    if (!closed) {
      device.control.completed();
      if (shape.noticeMissed() != null) {
        shape.noticeMissed().run();
      }
    }
  }

  @Override
  public boolean disarm(boolean urgent) {
    return disarmForMissed();
  }

  /** An arming names the first CQE that it is for, and differs from the one before. */
  @Override
  public boolean disarmForMissed() {
    int arming;
    try {
      arming = memory.readRecord(ARMING_WORD);
    } catch (Memory.Absent pages) {
      pages.whenPresent(writeHeld);
      return false;
    } catch (Memory.Gone _) {
      return false;
    }
    long since = (produced - arming) & COUNTER;
    boolean solicitedOnly = (arming & Mlx5Constants.MLX5_CQ_DB_REQ_NOT_SOL) != 0;
    if (arming == answeredArming
        || since == 0
        || (solicitedOnly && produced - producedAtUrgent >= since)) {
      return false;
    }
    answeredArming = arming;
    var _ = device.control.disarm(shape.handle(), true); // The library notes a wide arming there.
    return true;
  }

  private int unconsumed() {
    return (int) (produced + held.size() - consumed) & COUNTER;
  }

  /** While the record cannot be read, the program cannot be held to it. */
  @Override
  public int size() {
    try {
      consumed = memory.readRecord(CONSUMED_WORD);
      return unconsumed();
    } catch (Memory.Fault _) {
      return 0;
    }
  }

  @Override
  public int capacity() {
    return entries - 1;
  }

  /** A last CQE in the old ring tells libmlx5 how far to copy. */
  @Override
  public void resize(int wanted, LibraryRequest request) {
    StructValue own = Mlx5Queues.providersPart(Mlx5Abi.RESIZE_CQ, request);
    int count = Mlx5Queues.powerOfTwo("cqe + 1", wanted + 1);
    int bytes = strideOf(own);
    int waiting = size();
    if (waiting > wanted) {
      throw new ErrnoException(
          EINVAL, "cqe is %d, and the queue holds %d entries. Use at least that.", wanted, waiting);
    }
    if (waiting >= entries || !held.isEmpty()) {
      throw new ErrnoException(EBUSY, "The queue is full. Poll it first.");
    }
    QueueMemory larger =
        new QueueMemory(request, own.get("buf_addr"), (long) count * bytes, memory.recordAddress());
    try {
      var _ = stage(CqeOpcode.RESIZE_CQ);
      write();
    } catch (Memory.Fault e) {
      larger.close();
      throw unusable(e);
    }
    memory.close();
    memory = larger;
    entries = count;
    stride = bytes;
  }

  /** Every CQE has its time. */
  @Override
  public void stampCompletions() {}

  @Override
  public StructValue response() {
    return Mlx5Abi.CREATE_CQ_RESP.create().set("cqn", number());
  }

  @Override
  public void close() {
    closed = true;
    forgetHeld(_ -> true);
    device.holding.remove(this);
    device.doorbells.completionQueues.remove(number());
    memory.close();
  }
}
