package io.verbena.packet.mad;

import java.nio.ByteBuffer;

/** One 256-byte management datagram, and the fields of the header that all classes share. */
public final class Mad {
  public static final int LENGTH = 256;
  public static final int HEADER_LENGTH = 24;

  /** The general services queue pair, QP1, and the only Q_Key that it takes. */
  public static final int GSI_QP = 1;

  public static final int GSI_QKEY = 0x80010000;

  public static final int CURRENT_BASE_VERSION = 1;
  public static final int METHOD_GET = 0x01;
  public static final int METHOD_SET = 0x02;
  public static final int METHOD_SEND = 0x03;
  public static final int METHOD_TRAP_REPRESS = 0x07;
  public static final int METHOD_GET_RESPONSE = 0x81;

  /** The bit of a method that marks a response. */
  public static final int RESPONSE = 0x80;

  // Values of STATUS.

  public static final int UNSUPPORTED_ATTRIBUTE = 0x0C;
  public static final int INVALID_FIELD = 0x1C;

  public static final MadLayout HEADER = new MadLayout("MAD header", 0);
  public static final MadField BASE_VERSION = HEADER.bytes("BaseVersion", 0, 1);
  public static final MadField MGMT_CLASS = HEADER.bytes("MgmtClass", 1, 1);
  public static final MadField CLASS_VERSION = HEADER.bytes("ClassVersion", 2, 1);
  public static final MadField METHOD = HEADER.bytes("Method", 3, 1);
  public static final MadField STATUS = HEADER.bytes("Status", 4, 2);
  public static final MadField CLASS_SPECIFIC = HEADER.bytes("ClassSpecific", 6, 2);
  public static final MadField TRANSACTION_ID = HEADER.bytes("TransactionID", 8, 8);
  public static final MadField ATTRIBUTE_ID = HEADER.bytes("AttributeID", 16, 2);
  public static final MadField ATTRIBUTE_MODIFIER = HEADER.bytes("AttributeModifier", 20, 4);

  private final byte[] data = new byte[LENGTH];

  /** A MAD that has this header, and zeros elsewhere. */
  public static Mad of(int managementClass, int classVersion, int method) {
    return new Mad()
        .set(BASE_VERSION, CURRENT_BASE_VERSION)
        .set(MGMT_CLASS, managementClass)
        .set(CLASS_VERSION, classVersion)
        .set(METHOD, method);
  }

  /** The bytes of a MAD that has this header, and zeros elsewhere. */
  public static byte[] bytesOf(int managementClass, int classVersion, int method, int attribute) {
    return of(managementClass, classVersion, method).set(ATTRIBUTE_ID, attribute).data;
  }

  /** A copy of the 256 bytes at {@code offset}. */
  public static Mad read(ByteBuffer buffer, int offset) {
    Mad mad = new Mad();
    buffer.get(offset, mad.data);
    return mad;
  }

  public void write(ByteBuffer buffer, int offset) {
    buffer.put(offset, data);
  }

  public Mad copy() {
    return read(ByteBuffer.wrap(data), 0);
  }

  /** Whether this answers a request. A TrapRepress does, though it lacks the bit. */
  public boolean isResponse() {
    return (get(METHOD) & RESPONSE) != 0 || get(METHOD) == METHOD_TRAP_REPRESS;
  }

  /** The bytes from {@code from} to before {@code to}, as a field. */
  public static MadField range(int from, int to) {
    return new MadField("bytes " + from + " to " + (to - 1), from * 8, (to - from) * 8);
  }

  /** A field of up to 32 bits. */
  public int get(MadField field) {
    return (int) getLong(field);
  }

  /** A field of up to 64 bits. */
  public long getLong(MadField field) {
    return field.getLong(data);
  }

  /** Stores the low bits of {@code value} in a field of up to 64 bits. */
  public Mad set(MadField field, long value) {
    field.set(data, value);
    return this;
  }

  public byte[] getBytes(MadField field) {
    return field.getBytes(data);
  }

  /** Stores {@code value} at the start of a field, and zeros after it. */
  public Mad set(MadField field, byte[] value) {
    field.set(data, value);
    return this;
  }
}
