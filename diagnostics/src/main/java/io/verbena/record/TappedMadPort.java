package io.verbena.record;

import io.verbena.packet.crc.Icrc;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import io.verbena.verbs.Tap;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Shows a subnet manager's MADs to a tap. The kernel keeps their packets' headers to itself, so
 * those are made up from the addresses, and of a long RMPP message only the first MAD is shown.
 */
public final class TappedMadPort implements MadPort {
  private static final Opcode SEND_ONLY = Opcode.of(TransportService.UD, Operation.SEND_ONLY);
  private static final int TO_ICRC = Lrh.LENGTH + Packet.length(SEND_ONLY, Mad.LENGTH);
  private static final int MANAGEMENT_LANE = 15;
  private static final int DEFAULT_PKEY = 0xFFFF;

  private final MadPort port;
  private final IntSupplier ownLid;
  private final Tap tap;

  public TappedMadPort(MadPort port, IntSupplier ownLid, Tap tap) {
    this.port = port;
    this.ownLid = ownLid;
    this.tap = tap;
  }

  @Override
  public long guid() {
    return port.guid();
  }

  @Override
  public void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException {
    show(message, to, true);
    port.send(message, to, timeoutMillis);
  }

  @Override
  public @Nullable Received receive(int timeoutMillis) throws IOException {
    Received received = port.receive(timeoutMillis);
    if (received != null && !received.unanswered()) {
      show(received.message(), received.from(), false);
    }
    return received;
  }

  private void show(byte[] message, MadPeer other, boolean sent) {
    boolean smp = other.queuePair() == 0;
    int lid =
        other.lid() == SmpFields.PERMISSIVE_LID ? SmpFields.PERMISSIVE_LID : ownLid.getAsInt();
    int queuePair = smp ? 0 : Mad.GSI_QP;
    ByteBuffer frame = ByteBuffer.allocate(TO_ICRC + Vcrc.LENGTH);
    new Lrh()
        .wrap(frame, 0)
        .set(
            smp ? MANAGEMENT_LANE : 0,
            other.sl(),
            Lrh.NEXT_BTH,
            sent ? other.lid() : lid,
            TO_ICRC,
            sent ? lid : other.lid());
    int destination = sent ? other.queuePair() : queuePair;
    Packet packet =
        new Packet()
            .start(frame, Lrh.LENGTH, SEND_ONLY, Mad.LENGTH, 0, DEFAULT_PKEY, destination, 0);
    packet.deth().set(smp ? 0 : Mad.GSI_QKEY, sent ? queuePair : other.queuePair());
    frame.put(packet.payloadOffset(), message, 0, Math.min(message.length, Mad.LENGTH));
    Icrc.seal(Encapsulation.INFINIBAND, frame, 0, TO_ICRC);
    Vcrc.seal(frame, 0, frame.capacity());
    tap.frame(frame, 0, frame.capacity());
  }

  @Override
  public void close() {
    port.close();
  }
}
