package io.verbena.device;

import io.verbena.engine.Limits;
import io.verbena.engine.Refusal;
import io.verbena.mad.MadService;
import io.verbena.mad.Message;
import io.verbena.packet.mad.Field;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.Vendor;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MadMessage;

/** Turns the API's management messages into the engine's, and back. */
final class MadMessages {
  private MadMessages() {}

  static Message encode(MadService.Topic agent, MadMessage message) {
    int managementClass = agent.managementClass();
    byte[] data = message.data();
    int room = Mad.LENGTH - Rmpp.dataOffset(managementClass);
    boolean rmpp = message.isRmpp() || data.length > room;
    if (rmpp && !Rmpp.isUsedBy(managementClass)) {
      throw Refusal.invalid(
          "data has %d bytes or asks for RMPP, and class 0x%02x has only single MADs, of %d."
              .formatted(data.length, managementClass, room));
    }
    Refusal.checkRange("The length of data", data.length, 0, Limits.of(Limit.RMPP_TRANSFER_BYTES));
    Field classHeader = classHeaderOf(managementClass);
    Refusal.checkRange(
        "The length of classHeader", message.classHeader().length, 0, classHeader.bytes());
    Mad header =
        agent
            .create()
            .set(Mad.METHOD, message.method())
            .set(Mad.STATUS, message.status())
            .set(Mad.CLASS_SPECIFIC, message.classSpecific())
            .set(Mad.ATTRIBUTE_ID, message.attributeId())
            .set(Mad.ATTRIBUTE_MODIFIER, message.attributeModifier())
            .set(classHeader, message.classHeader());
    return new Message(header, data, rmpp);
  }

  static MadMessage decode(Message message) {
    Mad header = message.header();
    return new MadMessage(header.get(Mad.METHOD), header.get(Mad.ATTRIBUTE_ID))
        .withStatus(header.get(Mad.STATUS))
        .withClassSpecific(header.get(Mad.CLASS_SPECIFIC))
        .withAttributeModifier(header.get(Mad.ATTRIBUTE_MODIFIER))
        .withClassHeader(header.getBytes(classHeaderOf(header.get(Mad.MGMT_CLASS))))
        .withRmpp(message.rmpp())
        .withData(message.data());
  }

  /** A vendor class's header is only its OUI, which the agent supplies. */
  private static Field classHeaderOf(int managementClass) {
    int end = Rmpp.dataOffset(managementClass);
    boolean own = Rmpp.isUsedBy(managementClass) && !Vendor.hasOui(managementClass);
    return Mad.range(own ? Rmpp.END : end, end);
  }
}
