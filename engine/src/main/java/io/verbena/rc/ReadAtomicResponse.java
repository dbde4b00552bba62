package io.verbena.rc;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Dma;
import io.verbena.link.OutboundBatch;
import io.verbena.memory.MemoryAccessor;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Reth;
import io.verbena.qp.QpContext;
import org.jspecify.annotations.Nullable;

/** The answer to one READ or atomic. A FLUSH or an ATOMIC WRITE is answered like an empty READ. */
final class ReadAtomicResponse {
  Operation request = Operation.READ_REQUEST;
  @Nullable MemoryAccessor accessor;
  int psn;
  int msn;
  int packets;
  long address;
  int key;
  long length;
  long original;

  /** Its place in the order of arrival. */
  long arrivalOrder;

  // What is being sent, in packets from the first; and how many have ever been.
  private int first;
  int next;
  int end;
  int everSent;

  void copyOf(ReadAtomicResponse other) {
    request = other.request;
    accessor = other.accessor;
    psn = other.psn;
    msn = other.msn;
    packets = other.packets;
    address = other.address;
    key = other.key;
    length = other.length;
    original = other.original;
  }

  /** Chooses the packets to send. */
  void select(int from, int count) {
    first = from;
    next = from;
    end = from + count;
  }

  boolean isSent() {
    return next == end;
  }

  /** How many packets a duplicate asks for from {@code from} on; 0 if it is not of this request. */
  int packetsToReplay(int from, Packet duplicate, int mtu) {
    if (duplicate.operation() != request) {
      return 0;
    }
    if (request != Operation.READ_REQUEST) {
      return 1;
    }
    Reth reth = duplicate.reth();
    long offset = (long) from * mtu;
    boolean within =
        reth.rkey() == key
            && reth.address() == address + offset
            && reth.dmaLength() <= length - offset;
    return within ? Psn.packets(reth.dmaLength(), mtu) : 0;
  }

  /** Writes up to {@code most} packets. If the memory fails, it writes none and returns false. */
  boolean write(QpContext qp, OutboundBatch out, int most) {
    if (request.kind() == Operation.Kind.ATOMIC) {
      start(qp, out, Operation.ATOMIC_ACKNOWLEDGE, 0).atomicAckEth().set(original);
      return true;
    }
    Dma dma = qp.engine().dma();
    int mtu = qp.peer().mtu();
    int until = Math.min(end, next + most);
    int mark = out.position();
    boolean ok = true;
    while (ok && next < until && out.hasRoom()) {
      long offset = (long) next * mtu;
      int payload = (int) Math.min(mtu, length - offset);
      Operation operation = Operation.readResponse(next == first, next == end - 1);
      Packet packet = start(qp, out, operation, payload);
      int middles =
          operation == Operation.READ_RESPONSE_MIDDLE ? Math.min(until, end - 1) - next : 0;
      int more = middles > 0 ? qp.peer().repeat(out, middles) : 0;
      next += more;
      ok =
          dma.remoteReadRun(requireNonNull(accessor), key, address + offset, out, packet, 1 + more);
    }
    if (ok && dma.commit()) {
      return true;
    }
    out.rewind(mark);
    return false;
  }

  private Packet start(QpContext qp, OutboundBatch out, Operation operation, int payload) {
    Packet packet = qp.peer().add(out, operation, payload, 0, (long) psn + next++);
    if (operation != Operation.READ_RESPONSE_MIDDLE) {
      packet.aeth().set(AethSyndrome.ack(qp.queues().credits()), msn);
    }
    return packet;
  }
}
