package io.verbena.packet.mad;

/**
 * IP addressing for the connection manager, as librdmacm speaks it: the port goes in the service
 * ID, and the addresses go at the front of the REQ's private data. An IPv4 address is the last four
 * of its 16 bytes, after zeros.
 */
public final class IpCm {
  /** The service ID of port 0 in the TCP port space, which connected services use. */
  public static final long TCP_SERVICE_PREFIX = 0x0106_0000L;

  public static final Layout LAYOUT = new Layout("IP CM", Cm.Req.PRIVATE_DATA.bitOffset() / 8);
  public static final Field VERSION = LAYOUT.bytes("Version", 0, 1);
  public static final Field IP_VERSION = LAYOUT.bits("IPVersion", 1, 0, 4);
  public static final Field SOURCE_PORT = LAYOUT.bytes("SourcePort", 2, 2);
  public static final Field SOURCE_ADDRESS = LAYOUT.bytes("SourceIP", 4, 16);
  public static final Field DESTINATION_ADDRESS = LAYOUT.bytes("DestinationIP", 20, 16);
  public static final Field PRIVATE_DATA = LAYOUT.bytes("ConsumerPrivateData", 36, 56);

  private IpCm() {}

  public static long serviceId(int port) {
    return TCP_SERVICE_PREFIX | port;
  }

  /** The port that a service ID names, or -1 if it is outside the TCP port space. */
  public static int port(long serviceId) {
    return (serviceId & ~0xFFFFL) == TCP_SERVICE_PREFIX ? (int) serviceId & 0xFFFF : -1;
  }
}
