package io.verbena.verbs;

import java.util.function.Consumer;

/**
 * One management message: a single MAD, or all that an RMPP transfer carried. The agent supplies
 * class, version, OUI and the RMPP header. Immutable: each {@code with} method returns a copy.
 */
public final class MadMessage {
  public static final int GET = 0x01;
  public static final int SET = 0x02;
  public static final int SEND = 0x03;
  public static final int GET_RESPONSE = 0x81;

  private final int method;
  private final int attributeId;
  private int attributeModifier;
  private int status;
  private int classSpecific;
  private byte[] classHeader = {};
  private byte[] data = {};
  private boolean rmpp;

  public MadMessage(int method, int attributeId) {
    this.method = Ranges.check("method", method, 0, 255);
    this.attributeId = Ranges.check("attributeId", attributeId, 0, 0xFFFF);
  }

  private MadMessage with(Consumer<MadMessage> change) {
    MadMessage copy = new MadMessage(method, attributeId);
    copy.attributeModifier = attributeModifier;
    copy.status = status;
    copy.classSpecific = classSpecific;
    copy.classHeader = classHeader;
    copy.data = data;
    copy.rmpp = rmpp;
    change.accept(copy);
    return copy;
  }

  /** With the response bit, 0x80, on a response. */
  public int method() {
    return method;
  }

  public int attributeId() {
    return attributeId;
  }

  public MadMessage withAttributeModifier(int value) {
    return with(copy -> copy.attributeModifier = value);
  }

  public int attributeModifier() {
    return attributeModifier;
  }

  public MadMessage withStatus(int value) {
    return with(copy -> copy.status = Ranges.check("status", value, 0, 0xFFFF));
  }

  public int status() {
    return status;
  }

  /** Bytes 6 and 7 of the common header: the hop pointer and count of a directed-route SMP. */
  public MadMessage withClassSpecific(int value) {
    return with(copy -> copy.classSpecific = Ranges.check("classSpecific", value, 0, 0xFFFF));
  }

  public int classSpecific() {
    return classSpecific;
  }

  /** What lies between the RMPP header and the data, such as the 20 bytes of the SA's header. */
  public MadMessage withClassHeader(byte[] bytes) {
    return with(copy -> copy.classHeader = bytes.clone());
  }

  public byte[] classHeader() {
    return classHeader.clone();
  }

  /**
   * What follows the headers: from byte 24 in a class without RMPP. A single MAD pads it with
   * zeros; data that does not fit one goes by RMPP, which keeps its length.
   */
  public MadMessage withData(byte[] bytes) {
    return with(copy -> copy.data = bytes.clone());
  }

  public byte[] data() {
    return data.clone();
  }

  /** Sends by RMPP even if the data fits one MAD, as the SA does with a table. */
  public MadMessage withRmpp(boolean on) {
    return with(copy -> copy.rmpp = on);
  }

  public boolean isRmpp() {
    return rmpp;
  }
}
