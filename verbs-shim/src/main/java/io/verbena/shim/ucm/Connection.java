package io.verbena.shim.ucm;

import static io.verbena.shim.os.Errno.EINVAL;
import static io.verbena.shim.os.Errno.ETIMEDOUT;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.CmId;
import io.verbena.cm.Offer;
import io.verbena.cm.Proposal;
import io.verbena.cm.Terms;
import io.verbena.device.Host;
import io.verbena.engine.Limits;
import io.verbena.engine.Timers;
import io.verbena.shim.abi.Codes;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;
import io.verbena.verbs.Access;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.RejectedException;
import java.net.ConnectException;
import java.util.EnumSet;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * An identifier's RC connection. librdmacm moves the queue pair by itself, with the attributes that
 * it asks for here.
 */
final class Connection implements Exchange {
  /** For a peer that says nothing at all. One that has the request gets a minute. */
  static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** 655 ms, as on Linux. Programs that retry only a few times rely on it. */
  private static final int LONG_RNR_TIMER = 0;

  /** 0.64 ms, so that a late receive is no stall. */
  private static final int SHORT_RNR_TIMER = 12;

  private static final int FOR_EVER = 7;

  private static final int MOST_READS = (int) Limits.of(Limit.READS_AND_ATOMICS);

  private final RdmaCm cm;
  private final Identifier id;
  private final CmId connection;
  private final boolean passive;
  private final Timers.Timer timeWait;
  private final Set<Event.Type> reported = EnumSet.noneOf(Event.Type.class);
  private boolean endedHere;

  /** What we told the peer. A listener's program says it too late, after the move to RTR. */
  private int rnrRetry = FOR_EVER;

  /** Takes a peer's request. */
  Connection(RdmaCm cm, Identifier id, CmId request) {
    this(cm, id, request, true);
  }

  private Connection(RdmaCm cm, Identifier id, CmId connection, boolean passive) {
    this.cm = cm;
    this.id = id;
    this.connection = connection;
    this.passive = passive;
    timeWait = cm.adapter.host().timers().create(() -> report(Event.Type.TIMEWAIT_EXIT));
    connection.watch(this::onChange);
  }

  static Connection request(RdmaCm cm, Identifier id, Values command, int ackTimeout) {
    Host host = cm.adapter.host();
    Terms terms =
        new Terms(
            id.path(),
            id.way().pkeyIndex(),
            id.way().mtu(),
            ackTimeout,
            Math.min(7, command.getInt("conn_param.retry_count")));
    CmId request = host.connections().connect(terms, id.ends(), proposal(command), PATIENCE_NANOS);
    Connection made = new Connection(cm, id, request, false);
    made.rnrRetry = command.getInt("conn_param.rnr_retry_count");
    return made;
  }

  private static Proposal proposal(Values command) {
    return new Proposal(
        command.getInt("conn_param.qp_num") & QueuePair.MULTICAST,
        command.get("conn_param.srq") != 0,
        command.getWithin("conn_param.responder_resources", 0, MOST_READS),
        command.getWithin("conn_param.initiator_depth", 0, MOST_READS),
        Math.min(7, command.getInt("conn_param.rnr_retry_count")),
        Commands.privateData(command, "conn_param."));
  }

  /** What the peer said, from our side: its depth is the resources that we need. */
  Values parameters() {
    Offer theirs = requireNonNull(connection.theirs());
    return Event.withPrivateData(Ucm.CONN_PARAM, theirs.privateData())
        .set("qp_num", theirs.queuePairNumber())
        .set("srq", theirs.sharedReceives() ? 1 : 0)
        .set("responder_resources", theirs.initiatorDepth())
        .set("initiator_depth", theirs.responderResources())
        .set("retry_count", connection.terms().retryCount())
        .set("rnr_retry_count", theirs.rnrRetry());
  }

  private void onChange() {
    ConnectException failure = connection.failure();
    if (connection.awaitsConfirmation() && reported.add(Event.Type.CONNECT_RESPONSE)) {
      id.report(Event.Type.CONNECT_RESPONSE, 0, parameters());
    }
    if (connection.wasEstablished()) {
      if (passive) {
        report(Event.Type.ESTABLISHED); // At the other end librdmacm makes this of the response.
      }
      if (connection.hasEnded()) {
        report(Event.Type.DISCONNECTED);
        timeWait.startIn(CmId.TIME_WAIT_NANOS);
      }
    } else if (failure instanceof RejectedException rejected) {
      id.fail(
          Event.Type.REJECTED,
          rejected.reason(),
          Event.withPrivateData(Ucm.CONN_PARAM, rejected.privateData()),
          rejected);
    } else if (failure != null && !endedHere) {
      id.fail(Event.Type.UNREACHABLE, -ETIMEDOUT, Ucm.CONN_PARAM.create(), failure);
    }
  }

  private void report(Event.Type type) {
    if (reported.add(type)) {
      id.report(type, 0, Ucm.CONN_PARAM.create());
    }
  }

  /** The rights that a peer gets: READs and atomics only if it asked for resources for them. */
  int accessFlags() {
    Offer theirs = connection.theirs();
    int reads =
        Codes.of(Access.REMOTE_READ)
            | Codes.of(Access.REMOTE_ATOMIC)
            | Codes.of(Access.FLUSH_GLOBAL);
    return Codes.of(Access.REMOTE_WRITE)
        | (theirs != null && theirs.initiatorDepth() > 0 ? reads : 0);
  }

  /** Fills in what the move to RTR or RTS needs. */
  Values attributes(Values into, QueuePairState to, OptionalInt ackTimeout) {
    Offer theirs = connection.theirs();
    Terms terms = connection.terms();
    if (theirs == null) {
      throw new Refused(EINVAL, "The peer has not answered yet, so %s has no attributes.", to);
    }
    if (to == QueuePairState.RTR) {
      boolean tireless = Math.min(rnrRetry, theirs.rnrRetry()) == FOR_EVER;
      return into.set(
              "qp_attr_mask",
              Codes.QP_STATE
                  | Codes.QP_AV
                  | Codes.QP_PATH_MTU
                  | Codes.QP_DEST_QPN
                  | Codes.QP_RQ_PSN
                  | Codes.QP_MAX_DEST_RD_ATOMIC
                  | Codes.QP_MIN_RNR_TIMER)
          .set("ah_attr", cm.adapter.link().describe(terms.path()))
          .set("path_mtu", Codes.of(terms.mtu()))
          .set("dest_qp_num", theirs.queuePairNumber())
          .set("rq_psn", connection.startingPsn())
          .set("max_dest_rd_atomic", Math.min(MOST_READS, theirs.initiatorDepth()))
          .set("min_rnr_timer", tireless ? SHORT_RNR_TIMER : LONG_RNR_TIMER);
    }
    return into.set(
            "qp_attr_mask",
            Codes.QP_STATE
                | Codes.QP_SQ_PSN
                | Codes.QP_TIMEOUT
                | Codes.QP_RETRY_CNT
                | Codes.QP_RNR_RETRY
                | Codes.QP_MAX_QP_RD_ATOMIC)
        .set("sq_psn", theirs.startingPsn())
        .set("timeout", ackTimeout.orElse(terms.ackTimeout()))
        .set("retry_cnt", terms.retryCount())
        .set("rnr_retry", theirs.rnrRetry())
        .set("max_rd_atomic", Math.min(MOST_READS, theirs.responderResources()));
  }

  @Override
  public void accept(Values command) {
    ConnectException failure = connection.failure();
    if (failure != null) {
      throw new Refused(EINVAL, "%s", String.valueOf(failure.getMessage()));
    }
    if (connection.awaitsConfirmation()) {
      connection.confirm();
    } else {
      connection.accept(proposal(command), cm.now() + PATIENCE_NANOS);
    }
  }

  @Override
  public void reject(byte[] privateData) {
    connection.reject(privateData);
  }

  @Override
  public void disconnect() {
    // The program may have had all its data although the RTU was lost.
    connection.onPeerHeard();
    endedHere = true;
    connection.disconnect();
  }

  @Override
  public void onPeerHeard() {
    connection.onPeerHeard();
  }

  @Override
  public void close() {
    connection.watch(() -> {});
    timeWait.release();
    connection.disconnect();
  }
}
