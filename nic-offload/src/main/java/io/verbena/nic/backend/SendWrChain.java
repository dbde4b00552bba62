package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_SEND_INLINE;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_ATOMIC_CMP_AND_SWP;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_BIND_MW;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_LOCAL_INV;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_RDMA_READ;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_RDMA_WRITE;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_RDMA_WRITE_WITH_IMM;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_SEND;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_SEND_WITH_IMM;
import static io.verbena.nic.abi.IbvConstants.IBV_WR_SEND_WITH_INV;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.NativeCalls;
import io.verbena.memory.WindowBinding;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvWorkStructs;
import io.verbena.nic.abi.IbvWorkStructs.SendWr;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** A chain of {@code struct ibv_send_wr} in the making. Used under its send queue's lock. */
final class SendWrChain {
  private final CardQueuePair queuePair;
  private final MemorySegment verb;

  /** The room of one request: its structure, its list, and its inline data. */
  private final long stride;

  private final long inlineOffset;

  /** Starts with the pointer in which the provider names a request that it refuses. */
  private MemorySegment memory = MemorySegment.NULL;

  private int size;

  SendWrChain(CardQueuePair queuePair, QueuePairOptions options) {
    this.queuePair = queuePair;
    verb = queuePair.device.card.verb(IbvStructs.Context.POST_SEND);
    inlineOffset =
        SendWr.STRUCT.size()
            + (long) Math.max(1, options.maxSendEntries()) * IbvWorkStructs.Sge.STRUCT.size();
    stride = inlineOffset + (options.maxInlineBytes() + Long.BYTES - 1 & -Long.BYTES);
  }

  /** Checks the objects that a request names. */
  void check(SendRequest request) {
    if (request.kind() == SendRequest.Kind.BIND_WINDOW) {
      SendRequest.Binding binding = requireNonNull(request.binding());
      IbvObject.own(queuePair.device, CardMemoryWindow.class, "the window", binding.window());
      IbvObject.own(
          queuePair.device, CardMemoryRegion.class, "the region", binding.slice().region());
      WindowBinding.check(binding);
    } else if (queuePair.type() == QueuePairType.UD
        && !(request.destination() instanceof CardProtectionDomain.Handle handle
            && !handle.closed().get()
            && queuePair.domain instanceof CardProtectionDomain domain
            && handle.domain().protection.equals(domain.protection))) {
      throw VerbsErrors.invalid(
          "its destination is missing, closed, or of another protection domain. Give it one with to().");
    }
  }

  /** Starts a list of up to {@code count}. It allocates only for one longer than any before. */
  void reserve(int count) {
    size = 0;
    if (memory.byteSize() < offsetOf(count)) {
      memory = Arena.ofAuto().allocate(offsetOf(2 * count - 1), Long.BYTES);
    }
  }

  private long offsetOf(int index) {
    return Long.BYTES + index * stride;
  }

  int size() {
    return size;
  }

  void add(SendRequest request, long tag, int flags) {
    long offset = offsetOf(size++);
    long wr = memory.address() + offset;
    long list = wr + SendWr.STRUCT.size();
    SendRequest.Kind kind = request.kind();
    boolean local =
        kind == SendRequest.Kind.BIND_WINDOW || kind == SendRequest.Kind.LOCAL_INVALIDATE;
    MemorySegment inline = local ? null : request.inline();
    SendWr.WR_ID.set(wr, tag);
    SendWr.NEXT.set(wr, wr + stride);
    SendWr.SG_LIST.set(wr, list);
    SendWr.SEND_FLAGS.set(wr, inline == null ? flags : flags | IBV_SEND_INLINE);
    if (inline == null) {
      SendWr.NUM_SGE.set(wr, local ? 0 : OutstandingRequests.writeList(request, list));
    } else {
      MemorySegment.copy(inline, 0, memory, offset + inlineOffset, inline.byteSize());
      SendWr.NUM_SGE.set(wr, inline.byteSize() == 0 ? 0 : 1);
      IbvWorkStructs.Sge.ADDR.set(list, wr + inlineOffset);
      IbvWorkStructs.Sge.LENGTH.set(list, inline.byteSize());
    }
    SendWr.IMM_DATA.set(wr, 0);
    SendWr.REMOTE_SRQN.set(wr, request.remoteNumber());
    SendWr.OPCODE.set(wr, writeOperands(request, wr));
    if (queuePair.type() == QueuePairType.UD) {
      SendWr.AH.set(
          wr, ((CardProtectionDomain.Handle) requireNonNull(request.destination())).pointer());
      SendWr.REMOTE_QPN.set(wr, request.remoteNumber());
      SendWr.REMOTE_QKEY.set(wr, request.qkey());
    }
  }

  /** Returns the opcode. */
  private static int writeOperands(SendRequest request, long wr) {
    SendWr.RDMA_ADDR.set(wr, request.remoteAddress());
    SendWr.RDMA_RKEY.set(wr, request.rkey());
    return switch (request.kind()) {
      case SEND -> IBV_WR_SEND;
      case WRITE -> IBV_WR_RDMA_WRITE;
      case READ -> IBV_WR_RDMA_READ;
      case SEND_WITH_IMMEDIATE -> withImmediate(request, wr, IBV_WR_SEND_WITH_IMM);
      case WRITE_WITH_IMMEDIATE -> withImmediate(request, wr, IBV_WR_RDMA_WRITE_WITH_IMM);
      case SEND_WITH_INVALIDATE -> withKey(request, wr, IBV_WR_SEND_WITH_INV);
      case LOCAL_INVALIDATE -> withKey(request, wr, IBV_WR_LOCAL_INV);
      case COMPARE_AND_SWAP -> atomic(request, wr, request.compare(), IBV_WR_ATOMIC_CMP_AND_SWP);
      case FETCH_AND_ADD -> atomic(request, wr, request.swapOrAdd(), IBV_WR_ATOMIC_FETCH_AND_ADD);
      case BIND_WINDOW -> bind(requireNonNull(request.binding()), wr);
      case FLUSH, ATOMIC_WRITE, MASKED_COMPARE_AND_SWAP, MASKED_FETCH_AND_ADD ->
          throw new IllegalArgumentException("ibv_post_send does not take " + request.kind());
    };
  }

  private static int withImmediate(SendRequest request, long wr, int opcode) {
    SendWr.IMM_DATA.setBigEndian(wr, request.immediate());
    return opcode;
  }

  private static int withKey(SendRequest request, long wr, int opcode) {
    SendWr.INVALIDATE_RKEY.set(wr, request.rkey());
    return opcode;
  }

  private static int atomic(SendRequest request, long wr, long compareOrAdd, int opcode) {
    SendWr.ATOMIC_ADDR.set(wr, request.remoteAddress());
    SendWr.COMPARE_ADD.set(wr, compareOrAdd);
    SendWr.SWAP.set(wr, request.swapOrAdd());
    SendWr.ATOMIC_RKEY.set(wr, request.rkey());
    return opcode;
  }

  private static int bind(SendRequest.Binding binding, long wr) {
    Slice slice = binding.slice();
    SendWr.MW.set(wr, ((CardMemoryWindow) binding.window()).pointer);
    SendWr.BIND_RKEY.set(wr, binding.key());
    SendWr.BIND_MR.set(wr, ((CardMemoryRegion) slice.region()).pointer);
    SendWr.BIND_ADDR.set(wr, slice.region().address() + slice.offset());
    SendWr.BIND_LENGTH.set(wr, slice.length());
    SendWr.BIND_ACCESS.set(wr, IbvCodes.code(binding.access()));
    return IBV_WR_BIND_MW;
  }

  /** Posts the list, which is then empty. Returns the provider's errno, or 0. */
  int post() {
    long refused = memory.address();
    SendWr.NEXT.set(refused + offsetOf(size - 1), 0);
    size = 0;
    memory.set(ValueLayout.JAVA_LONG, 0, 0);
    return NativeCalls.bare(verb, queuePair.pointer, refused + offsetOf(0), refused, 0, 0);
  }

  /** How many requests a post that failed got into the queue. */
  int accepted() {
    long refused = memory.get(ValueLayout.JAVA_LONG, 0);
    return refused == 0 ? 0 : (int) ((refused - memory.address()) / stride);
  }
}
