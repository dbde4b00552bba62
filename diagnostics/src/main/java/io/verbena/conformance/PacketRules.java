package io.verbena.conformance;

import static io.verbena.conformance.RuleTrial.MTU;

import io.verbena.conformance.control.TesterField;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Reth;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.QueuePairState;
import java.io.IOException;
import java.util.function.UnaryOperator;

/** Rules that check which packets reach a queue pair at all. */
final class PacketRules {
  private PacketRules() {}

  /** A spoilt WRITE must have no effect or answer, and leave its PSN to the sound one behind it. */
  private static void dropped(RuleTrial t, UnaryOperator<OutgoingPacket> spoil) throws IOException {
    t.transmit(spoil.apply(t.write(0, 200, t.data(16))));
    SequenceRules.writeLands(t, 0, 100);
  }

  private static void taken(RuleTrial t, UnaryOperator<OutgoingPacket> change) throws IOException {
    byte[] data = t.data(16);
    t.transmit(change.apply(t.write(0, 100, data)));
    t.expectAck(0);
    t.far.holds(100, data);
  }

  @RuleDescription("A packet with a wrong ICRC is dropped in silence.")
  static void icrc(RuleTrial t) throws IOException {
    int payload = Bth.LENGTH + Reth.LENGTH;
    dropped(t, write -> write.afterSealing(b -> b.put(payload, (byte) (b.get(payload) ^ 1))));
  }

  @RuleDescription("The ICRC does not cover the BTH's congestion bits, which a switch may set.")
  static void icrcVariant(RuleTrial t) throws IOException {
    taken(t, write -> write.afterSealing(b -> b.put(4, (byte) (Bth.FECN >> 8))));
  }

  @RuleDescription("A packet of an unknown transport version is dropped in silence.")
  static void version(RuleTrial t) throws IOException {
    dropped(t, write -> write.header(b -> b.put(1, (byte) (b.get(1) | 1))));
  }

  @RuleDescription("A packet that ends within its headers is dropped in silence.")
  static void truncated(RuleTrial t) throws IOException {
    dropped(t, write -> write.header(b -> b.limit(Bth.LENGTH + 8 + Packet.ICRC_LENGTH)));
  }

  @RuleDescription("A UC packet to an RC queue pair is dropped in silence.")
  static void service(RuleTrial t) throws IOException {
    int opcode = Opcode.of(TransportService.UC, Operation.WRITE_ONLY).code();
    dropped(t, write -> write.header(b -> b.put(0, (byte) opcode)));
  }

  @RuleDescription("A packet of another partition is dropped in silence.")
  static void pkey(RuleTrial t) throws IOException {
    dropped(t, write -> write.pkey(0x9234));
  }

  @RuleDescription("A full member of a partition takes packets from a limited member.")
  static void pkeyLimited(RuleTrial t) throws IOException {
    taken(t, write -> write.pkey(0x7FFF));
  }

  @RuleDescription("A queue pair in INIT takes no packet.")
  static void stateInit(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.STATE, QueuePairState.INIT));
    t.far.postReceive(1, 0, MTU);
    // It has no first PSN yet, and 0 is the likeliest to be taken by mistake.
    t.transmit(t.send(0, t.data(16)).header(b -> b.putInt(8, 0)));
    t.far.completesNothing();
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("A queue pair in RTR already executes requests and answers them.")
  static void stateRtr(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.STATE, QueuePairState.RTR));
    SequenceRules.writeLands(t, 0, 100);
  }
}
