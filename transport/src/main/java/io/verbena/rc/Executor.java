package io.verbena.rc;

import io.verbena.engine.Limits;
import io.verbena.link.Arrival;
import io.verbena.memory.Dma;
import io.verbena.memory.Rights;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Reth;
import io.verbena.packet.header.Service;
import io.verbena.qp.Assembler;
import io.verbena.qp.Fault;
import io.verbena.qp.Inbox;
import io.verbena.qp.QpContext;
import io.verbena.qp.Rejection;
import io.verbena.verbs.Attribute;
import org.jspecify.annotations.Nullable;

/**
 * Carries out a request that is in sequence: a chain of small checks, then its one effect. Each
 * method returns why not, or null.
 */
final class Executor {
  private final QpContext qp;
  private final Dma dma;
  private final Assembler assembler;
  private final Responses responses;

  Executor(QpContext qp, Responses responses) {
    this.qp = qp;
    this.dma = qp.engine().dma();
    this.assembler = new Assembler(qp);
    this.responses = responses;
  }

  /** Runs a request, which if it is a whole message has the number {@code msn}. */
  @Nullable Rejection execute(Arrival arrival, int msn) {
    Packet packet = arrival.packet();
    Operation.Kind kind = packet.operation().kind();
    Rejection rejection = assembler.checkSequence(packet.operation());
    if (rejection == null && packet.opcode().service() == Service.XRC) {
      rejection = chooseInbox(packet);
    }
    if (rejection != null) {
      return rejection;
    }
    if (kind == Operation.Kind.SEND || kind == Operation.Kind.WRITE) {
      return assembler.place(arrival);
    }
    if (!responses.hasRoom()) {
      return Fault.INVALID_REQUEST.because(
          "more READs and atomics are outstanding than max_dest_rd_atomic, which is "
              + qp.attributes().get(Attribute.MAX_DEST_RD_ATOMIC));
    }
    return switch (kind) {
      case READ -> read(packet, msn);
      case FLUSH -> flush(packet, msn);
      case ATOMIC_WRITE -> atomicWrite(arrival, msn);
      default -> atomic(packet, msn);
    };
  }

  /** Commits what has been placed of an unfinished message. */
  @Nullable Rejection endOfRun() {
    return assembler.endOfRun();
  }

  @SuppressWarnings("ReferenceEquality")
  private @Nullable Rejection chooseInbox(Packet packet) {
    int number = packet.xrceth().srq();
    Inbox inbox = qp.parts().xrcInboxes().apply(number);
    if (inbox == null) {
      return Fault.INVALID_REQUEST.because(
          "its XRC domain has no shared queue 0x%06x".formatted(number));
    }
    if (packet.operation().startsMessage()) {
      qp.queues().deliverTo(inbox);
    }
    return inbox == qp.queues().inbox()
        ? null
        : Fault.INVALID_REQUEST.because("one message names two shared queues");
  }

  private @Nullable Rejection read(Packet packet, int msn) {
    Reth reth = packet.reth();
    if (!qp.grants(Rights.REMOTE_READ)) {
      return Rejection.notGranted(Rights.REMOTE_READ);
    }
    if (reth.dmaLength() > Limits.MESSAGE_BYTES) {
      return Fault.INVALID_REQUEST.because(
          "a READ of " + reth.dmaLength() + " bytes is above 2 GiB");
    }
    if (!dma.allows(
        qp.responderPrincipal(),
        reth.rkey(),
        reth.address(),
        reth.dmaLength(),
        Rights.REMOTE_READ)) {
      return denied("a READ");
    }
    responses.addRead(packet, msn);
    return null;
  }

  private @Nullable Rejection atomic(Packet packet, int msn) {
    if (!qp.grants(Rights.REMOTE_ATOMIC)) {
      return Rejection.notGranted(Rights.REMOTE_ATOMIC);
    }
    Rejection misaligned =
        checkAligned(packet.atomicEth().address(), packet.operation().atomicWidth());
    if (misaligned != null) {
      return misaligned;
    }
    if (!dma.atomic(qp.responderPrincipal(), packet)) {
      return denied("an atomic");
    }
    responses.addResult(packet, msn, dma.original());
    return null;
  }

  private @Nullable Rejection atomicWrite(Arrival arrival, int msn) {
    Packet packet = arrival.packet();
    Reth reth = packet.reth();
    if (!qp.grants(Rights.REMOTE_WRITE)) {
      return Rejection.notGranted(Rights.REMOTE_WRITE);
    }
    if (packet.payloadLength() != Long.BYTES || reth.dmaLength() != Long.BYTES) {
      return Fault.INVALID_REQUEST.because("an ATOMIC WRITE does not have exactly 8 bytes");
    }
    Rejection misaligned = checkAligned(reth.address(), Long.BYTES);
    if (misaligned != null) {
      return misaligned;
    }
    if (!dma.store(qp.responderPrincipal(), arrival.segment(), packet)) {
      return denied("an ATOMIC WRITE");
    }
    responses.addResult(packet, msn, 0);
    return null;
  }

  private @Nullable Rejection flush(Packet packet, int msn) {
    int placement = packet.feth().placement();
    int selectivity = packet.feth().selectivity();
    if (placement == 0 || placement > 3 || selectivity > 1) {
      return Fault.INVALID_REQUEST.because(
          "a FLUSH has the reserved placement %d or selectivity %d"
              .formatted(placement, selectivity));
    }
    int rights =
        ((placement & 1) != 0 ? Rights.FLUSH_GLOBAL : 0)
            | ((placement & 2) != 0 ? Rights.FLUSH_PERSISTENT : 0);
    if (!qp.grants(rights)) {
      return Rejection.notGranted(rights);
    }
    if (!dma.flush(qp.responderPrincipal(), packet.reth(), selectivity == 1, rights)) {
      return denied("a FLUSH");
    }
    responses.addResult(packet, msn, 0);
    return null;
  }

  private static @Nullable Rejection checkAligned(long address, int width) {
    return (address & (width - 1)) == 0
        ? null
        : Fault.INVALID_REQUEST.because(
            "an atomic's address 0x%x is not a multiple of %d".formatted(address, width));
  }

  private Rejection denied(String what) {
    return Fault.ACCESS_VIOLATION.because(what + " is not allowed: " + dma.fault());
  }
}
