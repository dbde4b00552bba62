package io.verbena.packet.header;

/** The extended transport headers, in the order in which they follow the BTH. */
public enum ExtendedHeader {
  DETH(Deth.LENGTH),
  XRCETH(Xrceth.LENGTH),
  FETH(Feth.LENGTH),
  RETH(Reth.LENGTH),
  ATOMIC_ETH(AtomicEth.LENGTH),
  MASK_ETH(MaskEth.LENGTH),
  AETH(Aeth.LENGTH),
  REPORT_ETH(ReportEth.LENGTH),
  ATOMIC_ACK_ETH(AtomicAckEth.LENGTH),
  IMM_DT(ImmDt.LENGTH),
  IETH(Ieth.LENGTH),
  /** The 16 reserved bytes that are the whole body of a congestion notification. */
  CNP_RESERVED(16);

  private final int length;

  ExtendedHeader(int length) {
    this.length = length;
  }

  public int length() {
    return length;
  }
}
