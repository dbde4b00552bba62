package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_ATOMIC_NONE;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_XRC_RECV;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_EX_WITH_ATOMIC_WRITE;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_EX_WITH_BIND_MW;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_EX_WITH_RDMA_READ;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_EX_WITH_RDMA_WRITE;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_EX_WITH_SEND;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_INIT_ATTR_PD;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
import static io.verbena.nic.abi.IbvConstants.IBV_QP_INIT_ATTR_XRCD;
import static io.verbena.nic.abi.IbvConstants.MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE;
import static io.verbena.nic.abi.IbvConstants.MLX5DV_QP_EX_WITH_RAW_WQE;
import static io.verbena.nic.abi.IbvConstants.MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS;
import static io.verbena.nic.abi.IbvConstants.MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS;
import static io.verbena.nic.abi.RdmaLibrary.MLX5;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;
import static io.verbena.nic.backend.IbvObject.own;
import static io.verbena.spi.VerbsErrors.checkRange;

import io.netty.util.collection.IntObjectHashMap;
import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvStructs.ExtendedContext;
import io.verbena.nic.abi.IbvStructs.QpInitAttr;
import io.verbena.nic.abi.Mlx5dvStructs;
import io.verbena.nic.mlx5.MaskedAtomics;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/** Makes a device's queue pairs, with as many kinds of request as the card has. */
final class CardQueuePairFactory {
  /** libmlx5 sizes a queue's entries by these, and a bind's are the largest. */
  private static final int STANDARD_REQUESTS =
      IBV_QP_EX_WITH_SEND
          | IBV_QP_EX_WITH_RDMA_WRITE
          | IBV_QP_EX_WITH_RDMA_READ
          | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP
          | IBV_QP_EX_WITH_BIND_MW;

  private static final int INLINE_BYTES = (int) DeviceLimits.of(Limit.INLINE_BYTES);

  final MaskedAtomics maskedAtomics;

  private final CardDevice device;

  private final IntObjectHashMap<CardQueuePair> datagram = new IntObjectHashMap<>();
  private boolean mayHaveAtomicWrite = true;
  private int mostInlineBytes = -1;

  CardQueuePairFactory(CardDevice device) {
    this.device = device;
    maskedAtomics = MaskedAtomics.of(device.card.name);
  }

  /** Whether a number is a UD queue pair's, which a shared queue's completion does not say. */
  synchronized boolean isDatagram(int number) {
    return datagram.containsKey(number);
  }

  synchronized void forget(CardQueuePair queuePair) {
    datagram.remove(queuePair.number());
  }

  /** This method and the next are called under the device's lock. */
  CardQueuePair create(CardProtectionDomain domain, QueuePairOptions options) {
    domain.checkOpen();
    CardCompletionQueue send =
        own(device, CardCompletionQueue.class, "sendCompletions", options.sendCompletions());
    CardCompletionQueue receive =
        own(device, CardCompletionQueue.class, "receiveCompletions", options.receiveCompletions());
    SharedReceiveQueue given = options.sharedReceives().orElse(null);
    CardSharedReceiveQueue shared =
        given == null ? null : own(device, CardSharedReceiveQueue.class, "sharedReceives", given);
    if (options.type() == QueuePairType.XRC_SEND) {
      CardXrcDomain.checkOffered(device.card);
    }
    if (shared != null && (shared.number() != 0 || options.type() == QueuePairType.XRC_SEND)) {
      throw VerbsErrors.invalid(
          "sharedReceives is for RC, UC and UD, with a queue made by a protection domain.");
    }
    try (Arena arena = Arena.ofConfined()) {
      long init = QpInitAttr.STRUCT.allocate(arena);
      QpInitAttr.SEND_CQ.set(init, send.pointer);
      QpInitAttr.RECV_CQ.set(init, receive.pointer);
      QpInitAttr.SRQ.set(init, shared == null ? 0 : shared.pointer);
      QpInitAttr.PD.set(init, domain.pointer);
      writeShape(options, init);
      Made made = make(domain, options, init, arena);
      CardQueuePair queuePair =
          new CardQueuePair(domain, made.pointer(), options, send, receive, shared, made.raw());
      if (options.type() == QueuePairType.UD) {
        synchronized (this) {
          datagram.put(queuePair.number(), queuePair);
        }
      }
      return queuePair;
    }
  }

  private void writeShape(QueuePairOptions options, long init) {
    long depth = device.limit(Limit.WORK_REQUESTS);
    long entries = device.limit(Limit.SCATTER_GATHER_ENTRIES);
    QpInitAttr.QP_TYPE.set(init, IbvCodes.code(options.type()));
    QpInitAttr.MAX_SEND_WR.set(init, checkRange("sendDepth", options.sendDepth(), 0, depth));
    int sendEntries = checkRange("maxSendEntries", options.maxSendEntries(), 0, entries);
    QpInitAttr.MAX_SEND_SGE.set(init, Math.max(1, sendEntries)); // Inline data is one entry.
    QpInitAttr.MAX_INLINE_DATA.set(
        init, checkRange("maxInlineBytes", options.maxInlineBytes(), 0, INLINE_BYTES));
    if (CardWorkQueues.hasOwnReceives(options)) {
      QpInitAttr.MAX_RECV_WR.set(
          init, checkRange("receiveDepth", options.receiveDepth(), 0, depth));
      QpInitAttr.MAX_RECV_SGE.set(
          init, checkRange("maxReceiveEntries", options.maxReceiveEntries(), 0, entries));
    }
  }

  private record Made(long pointer, @Nullable ExtendedSendPoster raw) {}

  private Made make(CardProtectionDomain domain, QueuePairOptions options, long init, Arena arena) {
    String what =
        "make a queue pair with sendDepth %d, maxSendEntries %d and maxInlineBytes %d"
            .formatted(options.sendDepth(), options.maxSendEntries(), options.maxInlineBytes());
    boolean reliable = options.type() == QueuePairType.RC && options.sendDepth() > 0;
    QpInitAttr.COMP_MASK.set(init, IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS);
    if (reliable
        && maskedAtomics.hasAny()
        && device.card.get(IbvStructs.DeviceAttr.ATOMIC_CAP) != IBV_ATOMIC_NONE) {
      return makeMlx5(domain, options.sendDepth(), init, arena, what);
    }
    MemorySegment extended = device.card.extendedVerb(ExtendedContext.CREATE_QP_EX);
    if (reliable && mayHaveAtomicWrite && extended.address() != 0) {
      QpInitAttr.SEND_OPS_FLAGS.set(init, STANDARD_REQUESTS | IBV_QP_EX_WITH_ATOMIC_WRITE);
      long made = CallResult.of(extended, device.card.context, init).value();
      if (made != 0) {
        return new Made(made, new ExtendedSendPoster(device, made, null));
      }
    }
    long made = VERBS.call("ibv_create_qp", domain.pointer, init).pointer(what);
    mayHaveAtomicWrite &= !reliable;
    return new Made(made, null);
  }

  private Made makeMlx5(
      CardProtectionDomain domain, int depth, long init, Arena arena, String what) {
    QpInitAttr.SEND_OPS_FLAGS.set(init, STANDARD_REQUESTS);
    long own = Mlx5dvStructs.QpInitAttr.STRUCT.allocate(arena);
    Mlx5dvStructs.QpInitAttr.COMP_MASK.set(
        own, MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS | MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS);
    Mlx5dvStructs.QpInitAttr.SEND_OPS_FLAGS.set(own, MLX5DV_QP_EX_WITH_RAW_WQE);
    // libmlx5 cannot copy an old value out of the completion of an opcode that it does not know.
    Mlx5dvStructs.QpInitAttr.CREATE_FLAGS.set(own, MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE);
    CardMemoryRegion oldValues =
        domain.register(Arena.ofAuto().allocate(ValueLayout.JAVA_LONG, depth), Access.LOCAL_WRITE);
    try {
      long made = MLX5.call("mlx5dv_create_qp", device.card.context, init, own).pointer(what);
      return new Made(made, new ExtendedSendPoster(device, made, oldValues));
    } catch (VerbsException e) {
      oldValues.close();
      throw e;
    }
  }

  CardQueuePair createXrcReceiver(CardXrcDomain domain) {
    domain.checkOpen();
    try (Arena arena = Arena.ofConfined()) {
      long init = QpInitAttr.STRUCT.allocate(arena);
      QpInitAttr.QP_TYPE.set(init, IBV_QPT_XRC_RECV);
      QpInitAttr.COMP_MASK.set(init, IBV_QP_INIT_ATTR_XRCD);
      QpInitAttr.XRCD.set(init, domain.pointer);
      CallResult made =
          device.card.callExtended(ExtendedContext.CREATE_QP_EX, device.card.context, init);
      return new CardQueuePair(domain, made.pointer("make an XRC receiving queue pair"));
    }
  }

  /**
   * libibverbs has no number for it, so this tries: the largest power of two that the card takes.
   */
  int mostInlineBytes() {
    synchronized (device.lock) {
      if (mostInlineBytes < 0) {
        try (CompletionQueue queue = device.createCompletionQueue(1)) {
          int bytes = INLINE_BYTES;
          while (bytes > 0 && !takes(QueuePairOptions.rc(queue, queue).maxInlineBytes(bytes))) {
            bytes /= 2;
          }
          mostInlineBytes = bytes;
        }
      }
      return mostInlineBytes;
    }
  }

  private boolean takes(QueuePairOptions options) {
    try {
      device.defaultDomain().createQueuePair(options).close();
      return true;
    } catch (VerbsException _) {
      return false;
    }
  }
}
