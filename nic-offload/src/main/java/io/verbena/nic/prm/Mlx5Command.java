package io.verbena.nic.prm;

import io.verbena.packet.mad.MadField;

/** The commands of a card's firmware. A command and its reply each start with a header. */
public final class Mlx5Command {
  public static final int HEADER_BYTES = 16;

  public static final MadField OPCODE = new MadField("opcode", 0, 16);
  public static final MadField OP_MOD = new MadField("op_mod", 0x30, 16);
  public static final MadField STATUS = new MadField("status", 0, 8);
  public static final MadField SYNDROME = new MadField("syndrome", 0x20, 32);

  /** Its op_mod is a type of page, above a bit that asks for the current values. */
  public static final int QUERY_HCA_CAP = 0x100;

  public static final int QUERY_ADAPTER = 0x101;
  public static final int NOP = 0x80d;

  // The statuses of a reply.
  public static final int BAD_OP = 0x02;
  public static final int BAD_PARAM = 0x03;
  public static final int BAD_INPUT_LEN = 0x50;
  public static final int BAD_OUTPUT_LEN = 0x51;

  // The reply to QUERY_ADAPTER.
  public static final int ADAPTER_BYTES = HEADER_BYTES + 256;
  public static final MadField IEEE_VENDOR_ID = new MadField("ieee_vendor_id", 0x148, 24);
  public static final MadField VSD_VENDOR_ID = new MadField("vsd_vendor_id", 0x170, 16);
  public static final MadField VSD = new MadField("vsd", 0x180, 208 * Byte.SIZE);
  public static final MadField PSID = new MadField("vsd_contd_psid", 0x800, 16 * Byte.SIZE);

  private Mlx5Command() {}
}
