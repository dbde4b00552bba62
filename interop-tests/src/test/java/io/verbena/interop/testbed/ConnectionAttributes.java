package io.verbena.interop.testbed;

import io.verbena.interop.peer.PeerMessage;

/** The attributes of a connection that tests vary. Both ends get the same. */
public record ConnectionAttributes(int rnrRetry, int trafficClass, int hopLimit, int mtu) {
  public static final ConnectionAttributes DEFAULT =
      new ConnectionAttributes(7, 0, 64, ConnectionAttributes.MTU);

  /** The path MTU that a 1500-byte link allows. */
  public static final int MTU = 1024;

  /** 268 ms, so that seven retries outlast a stall of the emulated guest. */
  private static final int ACK_TIMEOUT = 16;

  /** 10.24 ms, so that a sender that retries for ever leaves the guest time for other work. */
  private static final int RNR_TIMER = 20;

  public ConnectionAttributes withRnrRetry(int retries) {
    return new ConnectionAttributes(retries, trafficClass, hopLimit, mtu);
  }

  public ConnectionAttributes withIpHeader(int trafficClass, int hopLimit) {
    return new ConnectionAttributes(rnrRetry, trafficClass, hopLimit, mtu);
  }

  public ConnectionAttributes withMtu(int mtu) {
    return new ConnectionAttributes(rnrRetry, trafficClass, hopLimit, mtu);
  }

  PeerMessage addTo(PeerMessage command) {
    return command
        .with("mtu", mtu)
        .with("ack_timeout", ACK_TIMEOUT)
        .with("rnr_timer", RNR_TIMER)
        .with("rnr_retry", rnrRetry)
        .with("traffic_class", trafficClass)
        .with("hop_limit", hopLimit);
  }
}
