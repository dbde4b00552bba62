package io.verbena.verbs;

import static java.util.Objects.requireNonNull;

import java.util.Set;

/**
 * An attribute of a queue pair, named as in libibverbs.
 *
 * <table>
 *   <caption>What each transition of an RC queue pair needs</caption>
 *   <tr><th>To<th>Required
 *   <tr><td>INIT<td>{@link #PKEY_INDEX}, {@link #PORT}, {@link #ACCESS_FLAGS}
 *   <tr><td>RTR<td>{@link #ADDRESS_VECTOR}, {@link #PATH_MTU}, {@link #DEST_QPN}, {@link #RQ_PSN},
 *       {@link #MAX_DEST_RD_ATOMIC}, {@link #MIN_RNR_TIMER}
 *   <tr><td>RTS<td>{@link #SQ_PSN}, {@link #TIMEOUT}, {@link #RETRY_COUNT}, {@link #RNR_RETRY},
 *       {@link #MAX_RD_ATOMIC}
 * </table>
 *
 * <p>Other types need only those that mean something to them, and UD needs {@link #QKEY} for INIT.
 * A refused move lists what it needs and allows.
 *
 * @param <T> the type of its value
 */
public final class Attribute<T> {
  /** The entry of the port's P_Key table to use. */
  public static final Attribute<Integer> PKEY_INDEX = new Attribute<>("pkey_index");

  /** Always 1. */
  public static final Attribute<Integer> PORT = new Attribute<>("port_num");

  /** The remote operations that the peer may ask for. */
  public static final Attribute<Set<Access>> ACCESS_FLAGS = new Attribute<>("qp_access_flags");

  public static final Attribute<AddressVector> ADDRESS_VECTOR = new Attribute<>("ah_attr");

  /** Both ends must use the same. */
  public static final Attribute<Mtu> PATH_MTU = new Attribute<>("path_mtu");

  public static final Attribute<Integer> DEST_QPN = new Attribute<>("dest_qp_num");

  /** The first PSN to expect: the peer's {@link #SQ_PSN}. */
  public static final Attribute<Integer> RQ_PSN = new Attribute<>("rq_psn");

  /** The first PSN to send. */
  public static final Attribute<Integer> SQ_PSN = new Attribute<>("sq_psn");

  /** How many READs and atomics the peer may have outstanding here. */
  public static final Attribute<Integer> MAX_DEST_RD_ATOMIC = new Attribute<>("max_dest_rd_atomic");

  /** How many READs and atomics this end has outstanding: at most what the peer allows. */
  public static final Attribute<Integer> MAX_RD_ATOMIC = new Attribute<>("max_rd_atomic");

  /** The wait that RNR NAKs ask for: 1 is 10 µs, 12 is 0.64 ms, 31 is 492 ms and 0 is 655 ms. */
  public static final Attribute<Integer> MIN_RNR_TIMER = new Attribute<>("min_rnr_timer");

  /** The ACK timeout, 4.096 µs × 2^n. 0 turns it off; 1 to 9 count as 10, which is 4.2 ms. */
  public static final Attribute<Integer> TIMEOUT = new Attribute<>("timeout");

  /** How often to send again, 0 to 7, before {@link CompletionStatus#RETRY_EXCEEDED}. */
  public static final Attribute<Integer> RETRY_COUNT = new Attribute<>("retry_cnt");

  /** How often to send again after an RNR NAK, 0 to 6; 7 means for ever. */
  public static final Attribute<Integer> RNR_RETRY = new Attribute<>("rnr_retry");

  /**
   * At most 2^n packets are outstanding, n from 0 to 23. Optional on the way to RTS; the default is
   * 13. Within that bound the window follows the path and the peer's socket buffer.
   */
  public static final Attribute<Integer> LOG_TX_PSN_WINDOW = new Attribute<>("log_tx_psn_window");

  /** The key that datagrams for a UD queue pair must carry. */
  public static final Attribute<Integer> QKEY = new Attribute<>("qkey");

  /** Makes a move to RTS fail unless the queue pair is in this state. It is not kept. */
  public static final Attribute<QueuePairState> CURRENT_STATE = new Attribute<>("cur_qp_state");

  /** Whether this move to SQD ends in an {@link AsyncEvent.Type#SQ_DRAINED}. */
  public static final Attribute<Boolean> NOTIFY_DRAINED = new Attribute<>("en_sqd_async_notify");

  /**
   * Whether incoming WRITEs of 1, 2, 4 or 8 bytes, at a multiple of their length, are stored in one
   * piece, and so are atomic with respect to atomics. Verbena's own; it can be set with {@link
   * #ACCESS_FLAGS}.
   */
  public static final Attribute<Boolean> ATOMIC_SMALL_WRITES =
      new Attribute<>("atomic_small_writes");

  /**
   * Whether FLUSH requests carry the ICRC that Linux rxe demands, which is not the standard one.
   * rxe drops a FLUSH without it, and a standard peer would drop one with it; Verbena takes both.
   * Verbena's own; it can be set on the way to RTS, and in RTS.
   */
  public static final Attribute<Boolean> RXE_FLUSH_ICRC = new Attribute<>("rxe_flush_icrc");

  /** An attribute with a value for it. */
  public record Value<T>(Attribute<T> attribute, T value) {
    public Value {
      requireNonNull(value, attribute.name);
    }
  }

  private final String name;

  private Attribute(String name) {
    this.name = name;
  }

  public Value<T> is(T value) {
    return new Value<>(this, value);
  }

  /** The name of the field in {@code struct ibv_qp_attr}. */
  @Override
  public String toString() {
    return name;
  }
}
