package io.verbena.verbs;

/** What a look-up found: all that {@link SendRequest#to} needs. */
public interface DatagramService {
  /** The Q_Key of librdmacm's UD queue pairs and multicast groups. */
  int RDMA_CM_QKEY = 0x01234567;

  AddressVector path();

  int queuePairNumber();

  int qkey();

  /** The peer's 136 bytes, padded with zeros. */
  byte[] privateData();
}
