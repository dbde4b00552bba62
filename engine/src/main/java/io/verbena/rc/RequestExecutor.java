package io.verbena.rc;

import io.verbena.engine.Dma;
import io.verbena.link.InboundPacket;
import io.verbena.memory.AccessMask;
import io.verbena.memory.Memory;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Reth;
import io.verbena.packet.header.TransportService;
import io.verbena.qp.MessageAssembler;
import io.verbena.qp.QpContext;
import io.verbena.qp.ReceiveTarget;
import io.verbena.qp.RejectedRequest;
import io.verbena.qp.ResponderFault;
import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.SendRequest;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries out a request that is in sequence: a chain of small checks, then its one effect. Each
 * method returns why not, or null.
 */
final class RequestExecutor {
  final MessageAssembler assembler;

  private final QpContext qp;
  private final Dma dma;

  private final ResponderResources responses;

  private final Runnable onReady;

  /** How the storage has answered for the persistent FLUSH that is next, once it has. */
  private @Nullable Supplier<Runnable> persisted;

  /** Makes an executor that runs {@code onReady} when a request that was not ready may be. */
  RequestExecutor(QpContext qp, ResponderResources responses, Runnable onReady) {
    this.onReady = onReady;
    this.qp = qp;
    this.dma = qp.engine().dma();
    this.assembler = new MessageAssembler(qp);
    this.responses = responses;
  }

  /** Runs a request, which if it is a whole message has the number {@code msn}. */
  @Nullable RejectedRequest execute(InboundPacket inbound, int msn) {
    Packet packet = inbound.packet();
    Operation.Kind kind = packet.operation().kind();
    RejectedRequest rejection = assembler.checkSequence(packet.operation());
    if (rejection == null && packet.opcode().service() == TransportService.XRC) {
      rejection = chooseTarget(packet);
    }
    if (rejection != null) {
      return rejection;
    }
    if (kind == Operation.Kind.SEND || kind == Operation.Kind.WRITE) {
      rejection = assembler.place(inbound);
      if (rejection != null && rejection.fault() == ResponderFault.NOT_READY) {
        dma.whenPresent(onReady);
      }
      return rejection;
    }
    if (!responses.hasRoom()) {
      return ResponderFault.INVALID_REQUEST.because(
          "more READs and atomics are outstanding than max_dest_rd_atomic, which is "
              + qp.attributes().get(Attribute.MAX_DEST_RD_ATOMIC));
    }
    return switch (kind) {
      case READ -> read(packet, msn);
      case FLUSH -> flush(packet, msn);
      case ATOMIC_WRITE -> atomicWrite(inbound, msn);
      default -> atomic(packet, msn);
    };
  }

  /** Commits what has been placed of an unfinished message. */
  @Nullable RejectedRequest endOfRun() {
    return assembler.endOfRun();
  }

  @SuppressWarnings("ReferenceEquality")
  private @Nullable RejectedRequest chooseTarget(Packet packet) {
    int number = packet.xrceth().srq();
    ReceiveTarget receiveTarget = qp.parts().xrcTargets().apply(number);
    if (receiveTarget == null) {
      return ResponderFault.INVALID_REQUEST.because(
          "its XRC domain has no shared queue 0x%06x".formatted(number));
    }
    if (packet.operation().startsMessage()) {
      qp.queues().deliverTo(receiveTarget);
    }
    return receiveTarget == qp.queues().receiveTarget()
        ? null
        : ResponderFault.INVALID_REQUEST.because("one message names two shared queues");
  }

  private @Nullable RejectedRequest read(Packet packet, int msn) {
    Reth reth = packet.reth();
    if (!qp.grants(AccessMask.REMOTE_READ)) {
      return RejectedRequest.notGranted(AccessMask.REMOTE_READ);
    }
    if (reth.dmaLength() > DeviceLimits.MESSAGE_BYTES) {
      return ResponderFault.INVALID_REQUEST.because(
          "a READ of " + reth.dmaLength() + " bytes is above 2 GiB");
    }
    if (!dma.allows(
        qp.responderAccessor(),
        reth.rkey(),
        reth.address(),
        reth.dmaLength(),
        AccessMask.REMOTE_READ)) {
      return denied("a READ");
    }
    String objection = qp.peer().objectionTo(SendRequest.Kind.READ, reth.dmaLength());
    if (objection != null) {
      return ResponderFault.INVALID_REQUEST.because(objection);
    }
    responses.addRead(packet, msn);
    return null;
  }

  private @Nullable RejectedRequest atomic(Packet packet, int msn) {
    if (!qp.grants(AccessMask.REMOTE_ATOMIC)) {
      return RejectedRequest.notGranted(AccessMask.REMOTE_ATOMIC);
    }
    RejectedRequest misaligned =
        checkAligned(packet.atomicEth().address(), packet.operation().atomicWidth());
    if (misaligned != null) {
      return misaligned;
    }
    if (!dma.atomic(qp.responderAccessor(), packet)) {
      return denied("an atomic");
    }
    responses.addResult(packet, msn, dma.original());
    return null;
  }

  private @Nullable RejectedRequest atomicWrite(InboundPacket inbound, int msn) {
    Packet packet = inbound.packet();
    Reth reth = packet.reth();
    if (!qp.grants(AccessMask.REMOTE_WRITE)) {
      return RejectedRequest.notGranted(AccessMask.REMOTE_WRITE);
    }
    if (packet.payloadLength() != Long.BYTES || reth.dmaLength() != Long.BYTES) {
      return ResponderFault.INVALID_REQUEST.because(
          "an ATOMIC WRITE does not have exactly 8 bytes");
    }
    RejectedRequest misaligned = checkAligned(reth.address(), Long.BYTES);
    if (misaligned != null) {
      return misaligned;
    }
    if (!dma.store(qp.responderAccessor(), inbound.segment(), packet)) {
      return denied("an ATOMIC WRITE");
    }
    responses.addResult(packet, msn, 0);
    return null;
  }

  private @Nullable RejectedRequest flush(Packet packet, int msn) {
    int placement = packet.feth().placement();
    int selectivity = packet.feth().selectivity();
    if (placement == 0 || placement > 3 || selectivity > 1) {
      return ResponderFault.INVALID_REQUEST.because(
          "a FLUSH has the reserved placement %d or selectivity %d"
              .formatted(placement, selectivity));
    }
    int rights =
        ((placement & 1) != 0 ? AccessMask.FLUSH_GLOBAL : 0)
            | ((placement & 2) != 0 ? AccessMask.FLUSH_PERSISTENT : 0);
    if (!qp.grants(rights)) {
      return RejectedRequest.notGranted(rights);
    }
    Runnable persist = dma.flush(qp.responderAccessor(), packet.reth(), selectivity == 1, rights);
    if (persist == null) {
      return denied("a FLUSH");
    }
    RejectedRequest rejection = (placement & 2) == 0 ? null : persist(persist);
    if (rejection == null) {
      responses.addResult(packet, msn, 0);
    }
    return rejection;
  }

  /** The conductor waits for the storage, and the FLUSH is then executed a second time. */
  private @Nullable RejectedRequest persist(Runnable work) {
    Supplier<Runnable> outcome = persisted;
    persisted = null;
    if (outcome == null) {
      qp.engine()
          .conductor()
          .offload(
              () -> {
                work.run();
                return work;
              },
              done -> {
                persisted = done;
                onReady.run();
              });
      return RejectedRequest.NOT_READY;
    }
    try {
      var _ = outcome.get();
      return null;
    } catch (Memory.Fault e) {
      return ResponderFault.ACCESS_VIOLATION.because(
          "a FLUSH is not allowed: the region's memory cannot be used: " + e.getMessage());
    }
  }

  private static @Nullable RejectedRequest checkAligned(long address, int width) {
    return (address & (width - 1)) == 0
        ? null
        : ResponderFault.INVALID_REQUEST.because(
            "an atomic's address 0x%x is not a multiple of %d".formatted(address, width));
  }

  private RejectedRequest denied(String what) {
    if (dma.isAbsent()) {
      dma.whenPresent(onReady);
      return RejectedRequest.NOT_READY;
    }
    return ResponderFault.ACCESS_VIOLATION.because(what + " is not allowed: " + dma.fault());
  }
}
