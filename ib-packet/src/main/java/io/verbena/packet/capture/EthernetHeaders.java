package io.verbena.packet.capture;

import java.nio.ByteBuffer;

/** The Ethernet header and its VLAN tags. */
final class EthernetHeaders {
  static final int HEADER = 14;
  static final int TYPE_AT = 12;

  /** The shortest frame that a link carries, without its FCS. */
  static final int MIN_FRAME = 60;

  private static final int VLAN_TAG = 4;

  static final int TYPE_IPV4 = 0x0800;
  static final int TYPE_IPV6 = 0x86DD;
  static final int TYPE_ROCE_V1 = 0x8915;
  private static final int TYPE_VLAN = 0x8100;
  private static final int TYPE_SERVICE_VLAN = 0x88A8;

  /** The outer tag of switches from before 802.1ad. */
  private static final int TYPE_OLD_SERVICE_VLAN = 0x9100;

  private EthernetHeaders() {}

  /** Where a frame's payload starts, behind its VLAN tags and EtherType; 0 if it ends before. */
  static int payloadOffset(ByteBuffer frame) {
    for (int at = TYPE_AT; at + 2 <= frame.limit(); at += VLAN_TAG) {
      int type = u16(frame, at);
      if (type != TYPE_VLAN && type != TYPE_SERVICE_VLAN && type != TYPE_OLD_SERVICE_VLAN) {
        return at + 2;
      }
    }
    return 0;
  }

  static int u16(ByteBuffer frame, int at) {
    return frame.getShort(at) & 0xFFFF;
  }
}
