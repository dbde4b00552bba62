package io.verbena.device;

import io.verbena.mad.AssembledMad;
import io.verbena.mad.MadService;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.VendorMad;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MadMessage;

/** Turns the API's management messages into the engine's, and back. */
final class MadMessageCodec {
  private MadMessageCodec() {}

  static AssembledMad encode(MadService.Topic agent, MadMessage message) {
    int managementClass = agent.managementClass();
    byte[] data = message.data();
    int room = Mad.LENGTH - Rmpp.dataOffset(managementClass);
    boolean rmpp = message.isRmpp() || data.length > room;
    if (rmpp && !Rmpp.isUsedBy(managementClass)) {
      throw VerbsErrors.invalid(
          "data has %d bytes or asks for RMPP, and class 0x%02x has only single MADs, of %d."
              .formatted(data.length, managementClass, room));
    }
    VerbsErrors.checkRange(
        "The length of data", data.length, 0, DeviceLimits.of(Limit.RMPP_TRANSFER_BYTES));
    MadField classHeader = classHeaderOf(managementClass);
    VerbsErrors.checkRange(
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
    return new AssembledMad(header, data, rmpp);
  }

  static MadMessage decode(AssembledMad message) {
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
  private static MadField classHeaderOf(int managementClass) {
    int end = Rmpp.dataOffset(managementClass);
    boolean own = Rmpp.isUsedBy(managementClass) && !VendorMad.hasOui(managementClass);
    return Mad.range(own ? Rmpp.END : end, end);
  }
}
