package io.verbena.fuzz;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.sim.ScriptedPeer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The peer's answers to what the device has asked. */
final class RespondingPeer {
  private static final List<Operation> RESPONSES =
      Stream.of(Operation.values()).filter(operation -> operation.kind().isResponse()).toList();

  private final Scene scene;
  private final Input input;
  private final int qpn;
  private final ArrayDeque<Packet> unanswered = new ArrayDeque<>();
  private Packet last;
  private Mad question;

  RespondingPeer(Scene scene, Input input, int qpn) {
    this.scene = scene;
    this.input = input;
    this.qpn = qpn;
  }

  void hear(Packet packet) {
    TransportService service = packet.opcode().service();
    if (ScriptedPeer.isAboutExtensions(packet)) {
      question = ScriptedPeer.madOf(packet);
    } else if ((service == TransportService.RC || service == TransportService.XRC)
        && !packet.operation().kind().isResponse()) {
      unanswered.add(packet);
    }
  }

  /** Forgets the old connection's requests, and mostly agrees to masked atomics on the new one. */
  void restart() throws InterruptedException {
    unanswered.clear();
    if (question != null && !input.rarely()) {
      scene.send(question.set(Mad.METHOD, Mad.METHOD_GET_RESPONSE));
    }
  }

  /** Answers the oldest request, or passes some over, or answers the last one again. */
  void respond() throws InterruptedException {
    for (int take = input.oneOf(1, 1, 1, 1, 2, 4, 0, 1000); take > 0; take--) {
      if (unanswered.isEmpty()) {
        break;
      }
      last = unanswered.remove();
    }
    if (last == null) {
      return;
    }
    int psn = last.bth().psn();
    switch (input.below(8) == 7 ? Operation.Kind.SEND : last.operation().kind()) {
      case READ -> readResponses(psn, (int) last.reth().dmaLength());
      case FLUSH, ATOMIC_WRITE -> send(Operation.READ_RESPONSE_ONLY, psn, 0);
      case ATOMIC -> send(Operation.ATOMIC_ACKNOWLEDGE, psn, 0);
      default -> send(Operation.ACKNOWLEDGE, psn, 0);
    }
  }

  private void readResponses(int psn, int length) throws InterruptedException {
    int count = Psn.packets(length, Program.MTU);
    for (int index = 0; index < count; index++) {
      if (!input.rarely()) {
        send(
            Operation.readResponse(index == 0, index == count - 1),
            psn + index,
            Math.min(Program.MTU, length - index * Program.MTU));
      }
    }
  }

  private void send(Operation right, int psn, int length) throws InterruptedException {
    Operation operation = input.rarely() ? input.pick(RESPONSES) : right;
    byte[] payload =
        new byte[operation.kind().carriesPayload() ? Math.clamp(input.mostly(length), 0, 600) : 0];
    Arrays.fill(payload, (byte) 9);
    Packet packet =
        ScriptedPeer.packet(last.opcode().service(), operation, qpn, input.mostlyInt(psn), payload);
    if (packet.opcode().has(ExtendedHeader.AETH)) {
      packet.aeth().set(syndrome(), input.u8());
    }
    scene.send(packet);
  }

  private int syndrome() {
    return switch (input.below(12)) {
      case 8 -> AethSyndrome.ack(input.below(4));
      case 9 -> AethSyndrome.NAK_PSN_SEQUENCE;
      case 10 -> AethSyndrome.rnrNak(input.below(32));
      case 11 -> input.flag() ? AethSyndrome.NAK + input.below(5) : input.u8();
      default -> AethSyndrome.ack(AethSyndrome.NO_CREDITS);
    };
  }
}
