package io.verbena.qp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Dma;
import io.verbena.link.InboundPacket;
import io.verbena.memory.AccessMask;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Reth;
import io.verbena.queue.Wqe;
import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.WorkCompletion;
import org.jspecify.annotations.Nullable;

/** Checks the packets of incoming SENDs and WRITEs, in order, and puts their bytes in place. */
public final class MessageAssembler {
  private final QpContext qp;
  private final WorkQueues queues;
  private final Dma dma;
  private final int mtu;

  private Operation.@Nullable Kind inProgress;
  private long placed;
  private long writeAddress;
  private long writeLength;
  private int writeKey;

  public MessageAssembler(QpContext qp) {
    this.qp = qp;
    this.queues = qp.queues();
    this.dma = qp.engine().dma();
    this.mtu = qp.peer().mtu();
  }

  /** Checks that any request may come next: a message is finished before another starts. */
  public @Nullable RejectedRequest checkSequence(Operation operation) {
    if (operation.startsMessage() ? inProgress == null : inProgress == operation.kind()) {
      return null;
    }
    return ResponderFault.INVALID_REQUEST.because(
        operation + (inProgress == null ? " came with no FIRST" : " came within a " + inProgress));
  }

  /** Places a SEND or WRITE packet that is in sequence. Returns why not, or null. */
  public @Nullable RejectedRequest place(InboundPacket inbound) {
    Packet packet = inbound.packet();
    Operation operation = packet.operation();
    if (!operation.allowsPayload(packet.payloadLength(), mtu)) {
      return ResponderFault.INVALID_REQUEST.because(
          "%s has %d bytes, and path_mtu is %d; both ends must use the same"
              .formatted(operation, packet.payloadLength(), mtu));
    }
    if (operation.startsMessage()) {
      placed = 0;
    }
    RejectedRequest rejection =
        operation.kind() == Operation.Kind.SEND ? placeSend(inbound) : placeWrite(inbound);
    if (rejection != null) {
      return rejection;
    }
    placed += packet.payloadLength();
    if (operation.endsMessage()) {
      return finish(inbound);
    }
    if (operation.startsMessage()) {
      inProgress = operation.kind();
    }
    return null;
  }

  /** Whether {@code count} MIDDLE packets like this one are in sequence, and fit their message. */
  public boolean continuesMessage(Packet middle, int count) {
    if (!middle.operation().isMiddle()
        || inProgress != middle.operation().kind()
        || middle.payloadLength() != mtu) {
      return false;
    }
    long end = placed + (long) count * mtu;
    if (inProgress == Operation.Kind.WRITE) {
      return end < writeLength;
    }
    return end
        <= Math.min(requireNonNull(queues.takeReceive()).length(), DeviceLimits.MESSAGE_BYTES);
  }

  /** Places packets that {@link #continuesMessage} allows. Returns why not, or null. */
  public @Nullable RejectedRequest placeMiddles(InboundPacket first, int count, int stride) {
    boolean send = inProgress == Operation.Kind.SEND;
    boolean ok =
        send
            ? dma.scatterRun(
                queues.receiveTarget().accessor(),
                requireNonNull(queues.takeReceive()),
                placed,
                first,
                count,
                stride)
            : dma.remoteWriteRun(
                qp.responderAccessor(), writeKey, writeAddress + placed, first, count, stride);
    if (!ok) {
      return memoryFault(send);
    }
    placed += (long) count * mtu;
    return null;
  }

  /**
   * Places a run of WRITE ONLY packets with one commit, and returns how many. It stops before one
   * that {@link #place} would refuse, or that did not land, so that {@code place} gives the reason.
   */
  public int placeWrites(InboundPacket inbound, int count) {
    Packet packet = inbound.packet();
    int length = packet.payloadLength();
    if (inProgress != null
        || length > mtu
        || !qp.grants(AccessMask.REMOTE_WRITE)
        || (qp.atomicSmallWrites() && length <= Long.BYTES)
        || !dma.isCommitted()) {
      return 0;
    }
    int placedWrites = 0;
    boolean committed;
    dma.beginBatch();
    try {
      Reth reth = packet.reth();
      for (int at = packet.payloadOffset(); placedWrites < count; at += packet.length()) {
        reth.wrap(packet.buffer(), at - Reth.LENGTH);
        if (reth.dmaLength() != length
            || !dma.remoteWrite(
                qp.responderAccessor(),
                reth.rkey(),
                reth.address(),
                inbound.segment(),
                at,
                length,
                true)) {
          break;
        }
        placedWrites++;
      }
    } finally {
      committed = dma.endBatch();
    }
    return committed ? placedWrites : dma.landedBytes() / Math.max(1, length);
  }

  /** Forgets an unfinished message. Its receive serves the next. */
  public void abandon() {
    inProgress = null;
  }

  /** Commits what has been placed of an unfinished message. */
  public @Nullable RejectedRequest endOfRun() {
    return dma.commit() ? null : memoryFault(inProgress == Operation.Kind.SEND);
  }

  private @Nullable RejectedRequest placeSend(InboundPacket inbound) {
    Packet packet = inbound.packet();
    Wqe receive = queues.takeReceive();
    if (receive == null) {
      return RejectedRequest.NO_RECEIVE;
    }
    int length = packet.payloadLength();
    long room = Math.min(receive.length(), DeviceLimits.MESSAGE_BYTES);
    if (placed + length > room) {
      return ResponderFault.RECEIVE_TOO_SHORT.because(
          "a SEND of %s%d bytes does not fit the receive of %d bytes"
              .formatted(packet.operation().endsMessage() ? "" : "over ", placed + length, room));
    }
    return dma.scatter(
            queues.receiveTarget().accessor(),
            receive,
            placed,
            inbound.segment(),
            packet.payloadOffset(),
            length)
        ? null
        : memoryFault(true);
  }

  private @Nullable RejectedRequest placeWrite(InboundPacket inbound) {
    Packet packet = inbound.packet();
    RejectedRequest rejection = packet.operation().startsMessage() ? startWrite(packet) : null;
    if (rejection != null) {
      return rejection;
    }
    int length = packet.payloadLength();
    boolean last = packet.operation().endsMessage();
    if (last ? placed + length != writeLength : placed + length >= writeLength) {
      return ResponderFault.INVALID_REQUEST.because(
          "%s brings a WRITE to %d bytes, and its RETH says %d"
              .formatted(packet.operation(), placed + length, writeLength));
    }
    if (packet.opcode().has(ExtendedHeader.IMM_DT) && queues.takeReceive() == null) {
      return RejectedRequest.NO_RECEIVE;
    }
    if (qp.atomicSmallWrites() && isOneAlignedWord()) {
      return dma.store(qp.responderAccessor(), inbound.segment(), packet)
          ? null
          : memoryFault(false);
    }
    int at = packet.payloadOffset();
    return dma.remoteWrite(
            qp.responderAccessor(),
            writeKey,
            writeAddress + placed,
            inbound.segment(),
            at,
            length,
            last)
        ? null
        : memoryFault(false);
  }

  private boolean isOneAlignedWord() {
    return writeLength <= Long.BYTES
        && Long.bitCount(writeLength) == 1
        && (writeAddress & (writeLength - 1)) == 0
        && dma.isAligned(writeKey, writeAddress, (int) writeLength);
  }

  /** The whole range is checked first, so that a WRITE that is too long changes nothing. */
  private @Nullable RejectedRequest startWrite(Packet first) {
    Reth reth = first.reth();
    writeAddress = reth.address();
    writeLength = reth.dmaLength();
    writeKey = reth.rkey();
    // An empty WRITE with no immediate does nothing at all, and is how a peer probes for life.
    boolean probe = writeLength == 0 && !first.opcode().has(ExtendedHeader.IMM_DT);
    if (!probe && !qp.grants(AccessMask.REMOTE_WRITE)) {
      return RejectedRequest.notGranted(AccessMask.REMOTE_WRITE);
    }
    if (writeLength > DeviceLimits.MESSAGE_BYTES) {
      return ResponderFault.INVALID_REQUEST.because(
          "a WRITE of " + writeLength + " bytes is above 2 GiB");
    }
    return dma.allows(
            qp.responderAccessor(), writeKey, writeAddress, writeLength, AccessMask.REMOTE_WRITE)
        ? null
        : memoryFault(false);
  }

  private @Nullable RejectedRequest finish(InboundPacket inbound) {
    Packet last = inbound.packet();
    boolean send = last.operation().kind() == Operation.Kind.SEND;
    if (!dma.commit()) {
      return memoryFault(send);
    }
    if (last.opcode().has(ExtendedHeader.IETH)) {
      String failure = dma.regions().invalidate(qp.responderAccessor(), last.ieth().rkey());
      if (failure != null) {
        return ResponderFault.ACCESS_VIOLATION.because("a SEND cannot invalidate: " + failure);
      }
    }
    inProgress = null;
    if (send) {
      queues.completeReceive(WorkCompletion.Kind.RECEIVE, placed, inbound);
    } else if (last.opcode().has(ExtendedHeader.IMM_DT)) {
      queues.completeReceive(WorkCompletion.Kind.RECEIVE_WRITE_WITH_IMMEDIATE, placed, inbound);
    }
    return null;
  }

  private RejectedRequest memoryFault(boolean send) {
    if (dma.isAbsent()) {
      return RejectedRequest.NOT_READY;
    }
    return send
        ? ResponderFault.BAD_RECEIVE.because("a receive cannot use its memory: " + dma.fault())
        : ResponderFault.ACCESS_VIOLATION.because("a WRITE is not allowed: " + dma.fault());
  }
}
