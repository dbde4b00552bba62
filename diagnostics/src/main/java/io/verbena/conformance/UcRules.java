package io.verbena.conformance;

import static io.verbena.conformance.RuleTrial.MTU;
import static io.verbena.conformance.RuleTrial.part;
import static io.verbena.packet.header.Operation.SEND_FIRST;
import static io.verbena.packet.header.Operation.SEND_LAST;
import static io.verbena.packet.header.Operation.WRITE_LAST;

import io.verbena.conformance.control.TesterField;
import io.verbena.verbs.Access;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import java.io.IOException;

/**
 * Rules that check that an unreliable connection delivers whole messages or nothing, and never
 * answers.
 */
final class UcRules {
  private static final int RECEIVE = 4 * MTU;

  private UcRules() {}

  private static void open(RuleTrial t) throws IOException {
    t.openOptional(
        t.setup()
            .with(TesterField.TYPE, QueuePairType.UC)
            .with(TesterField.QP_ACCESS, Access.REMOTE_WRITE));
    t.far.postReceive(1, RECEIVE, 3 * MTU);
  }

  /** Sends a message that has to be the first to complete the receive. */
  private static byte[] sendLands(RuleTrial t, int psn) throws IOException {
    byte[] data = t.data(24);
    t.transmit(t.send(psn, data).ackRequest(true));
    t.far.receives(1, data.length);
    return data;
  }

  @RuleDescription("A UC SEND is delivered, and gets no ACK even if it asks for one.")
  static void send(RuleTrial t) throws IOException {
    open(t);
    t.far.holds(RECEIVE, sendLands(t, 0));
    t.expectSilence("in answer");
  }

  @RuleDescription("A UC WRITE of several packets is stored.")
  static void write(RuleTrial t) throws IOException {
    open(t);
    byte[] data = t.data(MTU + 12);
    t.transmit(t.writeFirst(0, 0, data), t.packet(WRITE_LAST, 1, part(data, 1)));
    t.far.changed(0, data).holds(RECEIVE, sendLands(t, 2));
  }

  @RuleDescription("A UC message may start at any PSN.")
  static void lostMessage(RuleTrial t) throws IOException {
    open(t);
    t.far.holds(RECEIVE, sendLands(t, 50));
  }

  @RuleDescription("A UC message with a gap is dropped, and the next one takes its receive.")
  static void gap(RuleTrial t) throws IOException {
    open(t);
    t.transmit(t.packet(SEND_FIRST, 0, t.data(MTU)), t.packet(SEND_LAST, 2, t.data(16)));
    byte[] data = sendLands(t, 3);
    t.far.allowAnyBytes(RECEIVE, 3 * MTU);
    t.far.holds(RECEIVE, data);
  }

  @RuleDescription("A UC WRITE with a wrong key is dropped, and the queue pair goes on.")
  static void writeKey(RuleTrial t) throws IOException {
    open(t);
    t.transmit(t.write(0, 0, t.data(16)).reth(t.address(0), AccessRules.wrongKey(t), 16));
    t.far.holds(RECEIVE, sendLands(t, 1));
  }

  @RuleDescription("A UC request goes out with UC opcodes, and completes with no answer.")
  static void requester(RuleTrial t) throws IOException {
    open(t);
    byte[] data = t.far.bytes(0, MTU + 5);
    t.far.post(DeviceUnderTest.work(SendRequest.Kind.SEND, 2, data.length));
    t.expectMessage(0, data, SEND_FIRST, SEND_LAST);
    t.far.completes(2);
  }
}
