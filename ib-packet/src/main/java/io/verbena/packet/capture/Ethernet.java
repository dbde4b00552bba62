package io.verbena.packet.capture;

/** Numbers of Ethernet, and of the IP and UDP headers in it. */
final class Ethernet {
  static final int HEADER = 14;
  static final int TYPE_AT = 12;
  static final int VLAN_TAG = 4;

  static final int TYPE_IPV4 = 0x0800;
  static final int TYPE_IPV6 = 0x86DD;
  static final int TYPE_ROCE_V1 = 0x8915;
  static final int TYPE_VLAN = 0x8100;
  static final int TYPE_SERVICE_VLAN = 0x88A8;

  static final int IPV4_HEADER = 20;
  static final int UDP = 17;
  static final int UDP_HEADER = 8;

  private Ethernet() {}
}
