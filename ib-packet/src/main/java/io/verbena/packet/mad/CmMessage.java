package io.verbena.packet.mad;

import org.jspecify.annotations.Nullable;

/** The messages of the connection manager's class, by attribute ID. */
@SuppressWarnings("ImmutableEnumChecker") // A layout is complete once its class is loaded.
public enum CmMessage {
  REQ(0x10, CmFields.Req.LAYOUT),
  MRA(0x11, CmFields.Mra.LAYOUT),
  REJ(0x12, CmFields.Rej.LAYOUT),
  REP(0x13, CmFields.Rep.LAYOUT),
  RTU(0x14, CmFields.Rtu.LAYOUT),
  DREQ(0x15, CmFields.Dreq.LAYOUT),
  DREP(0x16, CmFields.Drep.LAYOUT),
  SIDR_REQ(0x17, CmFields.SidrReq.LAYOUT),
  SIDR_REP(0x18, CmFields.SidrRep.LAYOUT);

  public static final int MGMT_CLASS = 0x07;
  public static final int CLASS_VERSION = 2;

  private final int attributeId;
  private final MadLayout layout;

  CmMessage(int attributeId, MadLayout layout) {
    this.attributeId = attributeId;
    this.layout = layout;
  }

  /** The message that a MAD holds, or null if it is not one of these. */
  public static @Nullable CmMessage of(Mad mad) {
    if (mad.get(Mad.BASE_VERSION) == Mad.CURRENT_BASE_VERSION
        && mad.get(Mad.MGMT_CLASS) == MGMT_CLASS
        && mad.get(Mad.CLASS_VERSION) == CLASS_VERSION
        && mad.get(Mad.METHOD) == Mad.METHOD_SEND) {
      for (CmMessage message : values()) {
        if (message.attributeId == mad.get(Mad.ATTRIBUTE_ID)) {
          return message;
        }
      }
    }
    return null;
  }

  /** A MAD with this message's header and an empty body. */
  public Mad create(long transactionId) {
    return Mad.of(MGMT_CLASS, CLASS_VERSION, Mad.METHOD_SEND)
        .set(Mad.TRANSACTION_ID, transactionId)
        .set(Mad.ATTRIBUTE_ID, attributeId);
  }

  public MadLayout layout() {
    return layout;
  }
}
