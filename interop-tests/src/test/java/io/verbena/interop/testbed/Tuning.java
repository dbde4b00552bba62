package io.verbena.interop.testbed;

import io.verbena.interop.peer.Message;

/** The attributes of a connection that tests vary. Both ends get the same. */
public record Tuning(int rnrRetry, int trafficClass, int hopLimit) {
  public static final Tuning DEFAULT = new Tuning(7, 0, 64);

  /** The path MTU that a 1500-byte link allows. */
  public static final int MTU = 1024;

  /** 268 ms, so that seven retries outlast a stall of the emulated guest. */
  private static final int ACK_TIMEOUT = 16;

  /** 10.24 ms, so that a sender that retries for ever leaves the guest time for other work. */
  private static final int RNR_TIMER = 20;

  public Tuning withRnrRetry(int retries) {
    return new Tuning(retries, trafficClass, hopLimit);
  }

  public Tuning withIpHeader(int trafficClass, int hopLimit) {
    return new Tuning(rnrRetry, trafficClass, hopLimit);
  }

  Message addTo(Message command) {
    return command
        .with("mtu", MTU)
        .with("ack_timeout", ACK_TIMEOUT)
        .with("rnr_timer", RNR_TIMER)
        .with("rnr_retry", rnrRetry)
        .with("traffic_class", trafficClass)
        .with("hop_limit", hopLimit);
  }
}
