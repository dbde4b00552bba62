package io.verbena.socket;

import io.verbena.linux.Libc;
import io.verbena.verbs.Gid;

/** The numbers of the socket options that differ between IPv4 and IPv6 on Linux. */
public record IpFamily(
    int domain,
    int level,
    int mtuDiscover,
    int unicastHops,
    int multicastHops,
    int hops,
    int trafficClass,
    int receiveHops,
    int receiveTrafficClass,
    int joinGroup,
    int receiveErrors) {
  public static final int DEFAULT_HOP_LIMIT = 64;

  private static final IpFamily IPV4 =
      new IpFamily(Libc.AF_INET, 0, 10, 2, 33, 2, 1, 12, 13, 35, 11);
  private static final IpFamily IPV6 =
      new IpFamily(Libc.AF_INET6, 41, 23, 16, 18, 52, 67, 51, 66, 20, 25);

  public static IpFamily of(Gid gid) {
    return gid.isIpv4() ? IPV4 : IPV6;
  }
}
