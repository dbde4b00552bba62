package io.verbena.packet.header;

/** The headers that carry a transport packet over a link. */
public enum Encapsulation {
  /** An LRH, and a GRH if the LRH says so. A VCRC follows the ICRC. */
  INFINIBAND,
  /** A GRH, directly in an Ethernet frame. */
  ROCE_V1,
  /** IPv4 and UDP. */
  ROCE_V2_IPV4,
  /** IPv6, with no extension header, and UDP. */
  ROCE_V2_IPV6
}
