package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_WC_GRH;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_IP_CSUM_OK;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_RECV_RDMA_WITH_IMM;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_WITH_IMM;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_WITH_INV;
import static java.util.Objects.requireNonNull;

import io.verbena.device.SegmentRegistration;
import io.verbena.linux.NativeCalls;
import io.verbena.nic.abi.IbvStructs.Context;
import io.verbena.nic.abi.IbvWorkStructs;
import io.verbena.nic.abi.IbvWorkStructs.RecvWr;
import io.verbena.nic.abi.IbvWorkStructs.Wc;
import io.verbena.packet.header.Grh;
import io.verbena.queue.Cqe;
import io.verbena.queue.HeapReceiveQueue;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A receive queue: a queue pair's own, or a shared one, whose receives may end in any order. */
final class CardReceiveQueue extends OutstandingRequests {
  private static final class Posted {
    int index;
    long id;

    // Where a datagram's GRH lands.
    long headerAddress;
    int headerKey;
    boolean hasRoomForHeader;
  }

  private final CardDevice device;
  private final MemorySegment verb;
  private final int maxEntries;
  private final MemorySegment staging;
  private final List<Posted> all = new ArrayList<>();
  private final ArrayDeque<Posted> free = new ArrayDeque<>();
  private final ArrayDeque<Posted> posted = new ArrayDeque<>();
  private volatile int depth;

  CardReceiveQueue(CardDevice device, @Nullable CardQueuePair owner, int depth, int maxEntries) {

    super(owner);
    this.device = device;
    this.verb = device.card.verb(owner == null ? Context.POST_SRQ_RECV : Context.POST_RECV);
    this.depth = depth;
    this.maxEntries = maxEntries;
    long bytes =
        Long.BYTES + RecvWr.STRUCT.size() + (long) maxEntries * IbvWorkStructs.Sge.STRUCT.size();
    staging = Arena.ofAuto().allocate(bytes, Long.BYTES);
  }

  int depth() {
    return depth;
  }

  synchronized int size() {
    return posted.size();
  }

  void resize(int entries) {
    depth = entries;
  }

  /** Posts to the queue pair or shared queue that {@code to} is, or only notes the request. */
  synchronized void post(IbvObject to, ReceiveRequest request, boolean toCard) {
    to.checkOpen();
    HeapReceiveQueue.checkFits(request, posted.size(), depth, maxEntries);
    if (free.isEmpty()) {
      all.add(new Posted());
      all.getLast().index = all.size() - 1;
      free.add(all.getLast());
    }
    Posted next = free.getFirst();
    long refused = staging.address();
    long wr = refused + Long.BYTES;
    long list = wr + RecvWr.STRUCT.size();
    RecvWr.WR_ID.set(wr, tag(next.index));
    RecvWr.SG_LIST.set(wr, list);
    RecvWr.NUM_SGE.set(wr, writeList(request, list));
    if (toCard) {
      checkPosted(NativeCalls.bare(verb, to.pointer, wr, refused, 0, 0));
    }
    next.id = request.id();
    next.hasRoomForHeader = request.entries() > 0 && request.length(0) >= Grh.LENGTH;
    if (next.hasRoomForHeader) {
      next.headerAddress = request.address(0);
      next.headerKey = request.lkey(0);
    }
    posted.add(free.removeFirst());
  }

  @Override
  synchronized boolean complete(long completion, boolean succeeded, long now, Cqe into) {
    Posted done = all.get(Wc.WR_ID.getInt(completion));
    if (!posted.removeFirstOccurrence(done)) {
      return false;
    }
    free.push(done);
    int queuePair = Wc.QP_NUM.getInt(completion);
    if (!succeeded) {
      into.set(done.id, WorkCompletion.Kind.RECEIVE, 0, queuePair, now);
      return true;
    }
    int flags = Wc.WC_FLAGS.getInt(completion);
    boolean immediate = (flags & IBV_WC_WITH_IMM) != 0;
    boolean datagram =
        owner == null ? device.queuePairs.isDatagram(queuePair) : owner.type() == QueuePairType.UD;
    // Linux rxe reports an invalidation by the kernel's bit, which libibverbs has for checksums.
    int invalidation = datagram ? 0 : IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK;
    WorkCompletion.Kind kind =
        Wc.OPCODE.get(completion) == IBV_WC_RECV_RDMA_WITH_IMM
            ? WorkCompletion.Kind.RECEIVE_WRITE_WITH_IMMEDIATE
            : WorkCompletion.Kind.RECEIVE;
    int word =
        immediate ? Wc.IMM_DATA.getBigEndian(completion) : Wc.INVALIDATED_RKEY.getInt(completion);
    into.set(done.id, kind, Wc.BYTE_LEN.get(completion), queuePair, now)
        .withCardsMessage(immediate, (flags & invalidation) != 0, word);
    if (datagram) {
      noteSender(completion, done, (flags & IBV_WC_GRH) != 0, into);
    }
    return true;
  }

  private void noteSender(long completion, Posted done, boolean global, Cqe into) {
    device.paths.noteLink(completion, global, into);
    synchronized (device.regions) {
      SegmentRegistration region =
          global && done.hasRoomForHeader
              ? device.regions.find(done.headerKey, done.headerAddress, Grh.LENGTH)
              : null;
      if (region != null) {
        device.paths.noteNetwork(region.memory(), done.headerAddress - region.address(), into);
      }
    }
  }

  @Override
  synchronized boolean abandonOne(long now, Cqe into) {
    Posted oldest = posted.poll();
    if (oldest != null) {
      free.push(oldest);
      into.set(oldest.id, WorkCompletion.Kind.RECEIVE, 0, requireNonNull(owner).number(), now);
    }
    return oldest != null;
  }
}
