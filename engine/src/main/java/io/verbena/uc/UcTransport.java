package io.verbena.uc;

import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.qp.MessageAssembler;
import io.verbena.qp.MessageSegmenter;
import io.verbena.qp.QpContext;
import io.verbena.qp.RejectedRequest;
import io.verbena.qp.ResponderFault;
import io.verbena.qp.UnreliableTransport;
import io.verbena.queue.SendWqe;
import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairState;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * One unreliable connection. Whatever goes wrong with a message, the rest of it is dropped, the
 * next FIRST or ONLY starts afresh, and the receive that it had is used again.
 */
public final class UcTransport extends UnreliableTransport {
  private final MessageSegmenter segmenter;
  private final MessageAssembler assembler;
  private int expectedPsn;

  public UcTransport(QpContext qp) {
    super(qp);
    segmenter = new MessageSegmenter(qp);
    assembler = new MessageAssembler(qp);
    expectedPsn = qp.attributes().get(Attribute.RQ_PSN);
  }

  @Override
  protected Route routeOf(SendWqe wqe) {
    return qp.peer().route();
  }

  @Override
  protected int admit(SendWqe wqe) {
    return Psn.packets(Math.min(wqe.length(), DeviceLimits.MESSAGE_BYTES), qp.peer().mtu());
  }

  @Override
  protected int write(OutboundBatch out, SendWqe wqe, long psn, int most) {
    return segmenter.write(out, wqe, psn, most);
  }

  @Override
  public void receive(InboundPacket inbound) {
    Packet packet = inbound.packet();
    boolean inSequence = packet.bth().psn() == expectedPsn;
    expectedPsn = Psn.add(packet.bth().psn(), 1);
    if (!inSequence || packet.operation().startsMessage()) {
      abandon();
    }
    if (qp.state() == QueuePairState.ERROR) {
      return;
    }
    if (assembler.checkSequence(packet.operation()) != null) {
      qp.engine().counters().increment(Counter.DROPPED_OUT_OF_SEQUENCE);
      abandon();
    } else {
      onRejection(assembler.place(inbound));
    }
  }

  @Override
  public int receiveRun(InboundPacket inbound, int count, int stride) {
    if (inbound.packet().bth().psn() != expectedPsn
        || !assembler.continuesMessage(inbound.packet(), count)) {
      return 0;
    }
    RejectedRequest rejection = assembler.placeMiddles(inbound, count, stride);
    int taken = rejection == null ? count : 1;
    expectedPsn = Psn.add(expectedPsn, taken);
    onRejection(rejection);
    return taken;
  }

  @Override
  public OptionalInt expectedPsn() {
    return OptionalInt.of(expectedPsn);
  }

  @Override
  public void endOfRun() {
    onRejection(assembler.endOfRun());
  }

  private void abandon() {
    endOfRun();
    assembler.abandon();
  }

  private void onRejection(@Nullable RejectedRequest rejection) {
    if (rejection == null) {
      return;
    }
    qp.engine().dma().commit();
    assembler.abandon();
    if (rejection.fault() == ResponderFault.BAD_RECEIVE) {
      qp.failRequest(rejection.fault(), rejection.why() + ".");
    } else {
      qp.engine().counters().increment(rejection.fault().drop());
    }
  }
}
