package io.verbena.packet.mad;

import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import org.jspecify.annotations.Nullable;

/**
 * The probe of {@code verbena doctor}: a Set in Verbena's vendor class, whose answer says how it
 * arrived. Alone among MADs it may be followed by padding, which tests a path's MTU.
 */
public final class EchoMad {
  public static final int ATTRIBUTE = 0x0020;

  /** The attribute modifier of a probe that is answered even if its ICRC is wrong, as after NAT. */
  public static final int ANY_ICRC = 1;

  private static final MadLayout LAYOUT = new MadLayout("Echo", VendorMad.DATA_OFFSET);

  /** Where the sender sent it. */
  public static final MadField DESTINATION = LAYOUT.bytes("Destination", 0, 16);

  public static final MadField DESTINATION_PORT = LAYOUT.bytes("DestinationPort", 16, 2);

  // The responder fills in the rest.

  /** Whether it arrived at another address or port than it was sent to. */
  public static final MadField REDIRECTED = LAYOUT.bytes("Redirected", 18, 1);

  public static final MadField SOURCE = LAYOUT.bytes("Source", 20, 16);
  public static final MadField SOURCE_PORT = LAYOUT.bytes("SourcePort", 36, 2);
  public static final MadField ACTIVE_MTU = LAYOUT.bytes("ActiveMTU", 40, 4);
  public static final MadField RECEIVE_BUFFER = LAYOUT.bytes("ReceiveBuffer", 44, 4);

  private EchoMad() {}

  public static Mad request() {
    return Mad.of(VendorMad.VERBENA_CLASS, VendorMad.VERBENA_CLASS_VERSION, Mad.METHOD_SET)
        .set(Mad.ATTRIBUTE_ID, ATTRIBUTE)
        .set(VendorMad.OUI, VendorMad.VERBENA_OUI);
  }

  /** The MAD of a packet for QP1. Null if it has none, or no whole one. */
  public static @Nullable Mad madOf(Packet packet) {
    return packet.opcode().service() == TransportService.UD
            && packet.bth().destinationQp() == Mad.GSI_QP
            && packet.payloadLength() >= Mad.LENGTH
        ? Mad.read(packet.buffer(), packet.payloadOffset())
        : null;
  }

  /** Whether a packet is a probe. */
  public static boolean isIn(Packet packet) {
    Mad mad = madOf(packet);
    return mad != null
        && mad.get(Mad.MGMT_CLASS) == VendorMad.VERBENA_CLASS
        && mad.get(VendorMad.OUI) == VendorMad.VERBENA_OUI
        && mad.get(Mad.METHOD) == Mad.METHOD_SET
        && mad.get(Mad.ATTRIBUTE_ID) == ATTRIBUTE;
  }

  /** Whether a packet is a probe that needs no right ICRC. */
  public static boolean waivesIcrc(Packet packet) {
    Mad mad = madOf(packet);
    return mad != null && mad.get(Mad.ATTRIBUTE_MODIFIER) == ANY_ICRC && isIn(packet);
  }
}
