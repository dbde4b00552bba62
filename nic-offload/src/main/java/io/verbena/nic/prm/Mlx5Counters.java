package io.verbena.nic.prm;

import io.verbena.verbs.Counter;
import java.util.Map;

/** The files that Linux's mlx5 driver has in a port's {@code hw_counters}. */
public final class Mlx5Counters {
  /** Those that count the same as one of the software device's counters. */
  public static final Map<Counter, String> FILES =
      Map.of(
          Counter.DUPLICATE_REQUESTS, "duplicate_request",
          Counter.ACK_TIMEOUTS, "local_ack_timeout_err",
          Counter.SEQUENCE_NAKS_SENT, "out_of_sequence",
          Counter.SEQUENCE_NAKS_RECEIVED, "packet_seq_err",
          Counter.RNR_NAKS_SENT, "out_of_buffer",
          Counter.RNR_NAKS_RECEIVED, "rnr_nak_retry_err",
          Counter.MARKED_PACKETS, "np_ecn_marked_roce_packets",
          Counter.CNPS_SENT, "np_cnp_sent",
          Counter.CNPS_RECEIVED, "rp_cnp_handled",
          Counter.DROPPED_BAD_ICRC, "rx_icrc_encapsulated");

  private Mlx5Counters() {}
}
