package io.verbena.packet.mad;

/**
 * IP addressing for the connection manager, as librdmacm speaks it: the port goes in the service
 * ID, and the addresses go at the front of the REQ's private data. An IPv4 address is the last four
 * of its 16 bytes, after zeros.
 */
public final class IpCmHeader {
  /** The service ID of port 0 in the TCP port space, which connected services use. */
  public static final long TCP_SERVICE_PREFIX = 0x0106_0000L;

  /** The same for the UDP port space, which datagram services use. */
  public static final long UDP_SERVICE_PREFIX = 0x0111_0000L;

  /** The same for the IB port space, which XRC uses. */
  public static final long IB_SERVICE_PREFIX = 0x013F_0000L;

  /** Where the header lies in a REQ. */
  public static final IpCmHeader REQ =
      new IpCmHeader(CmFields.Req.PRIVATE_DATA, TCP_SERVICE_PREFIX);

  /** The same in a REQ for XRC. */
  public static final IpCmHeader XRC_REQ =
      new IpCmHeader(CmFields.Req.PRIVATE_DATA, IB_SERVICE_PREFIX);

  /** Where the header lies in a SIDR_REQ. */
  public static final IpCmHeader SIDR_REQ =
      new IpCmHeader(CmFields.SidrReq.PRIVATE_DATA, UDP_SERVICE_PREFIX);

  private static final int HEADER_LENGTH = 36;

  public final MadLayout layout;
  public final MadField version;
  public final MadField ipVersion;
  public final MadField sourcePort;
  public final MadField sourceAddress;
  public final MadField destinationAddress;
  public final MadField privateData;

  private final long prefix;

  private IpCmHeader(MadField within, long prefix) {
    this.prefix = prefix;
    layout = new MadLayout("IP CM", within.bitOffset() / 8);
    version = layout.bytes("Version", 0, 1);
    ipVersion = layout.bits("IPVersion", 1, 0, 4);
    sourcePort = layout.bytes("SourcePort", 2, 2);
    sourceAddress = layout.bytes("SourceIP", 4, 16);
    destinationAddress = layout.bytes("DestinationIP", 20, 16);
    privateData =
        layout.bytes("ConsumerPrivateData", HEADER_LENGTH, within.bytes() - HEADER_LENGTH);
  }

  public long serviceId(int port) {
    return prefix | port;
  }

  /** The port that a service ID names, or -1 if it is outside this port space. */
  public int port(long serviceId) {
    return (serviceId & ~0xFFFFL) == prefix ? (int) serviceId & 0xFFFF : -1;
  }
}
