package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EINVAL;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.CmEndParameters;
import io.verbena.cm.CmId;
import io.verbena.cm.CmPathParameters;
import io.verbena.cm.CmUserParameters;
import io.verbena.device.SoftDevice;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.UcmAbi;
import io.verbena.timer.Timers;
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
 * An identifier's RC or XRC connection. librdmacm moves the queue pair by itself, with the
 * attributes that it asks for here.
 */
final class UcmConnection implements UcmExchange {
  /** A silent peer times out after this long. One that acknowledges the request gets a minute. */
  static final long ANSWER_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** This code means 655 ms, as on Linux. Programs that retry only a few times rely on it. */
  private static final int LONG_RNR_TIMER = 0;

  /** This code means 0.64 ms, so that a late receive causes no stall. */
  private static final int SHORT_RNR_TIMER = 12;

  private static final int FOR_EVER = 7;

  private static final int MOST_READS = (int) DeviceLimits.of(Limit.READS_AND_ATOMICS);

  private final UcmService cm;
  private final UcmId id;
  private final CmId connection;
  private final boolean passive;
  private final Timers.Timer timeWait;
  private final Set<UcmEvent.Type> reported = EnumSet.noneOf(UcmEvent.Type.class);
  private boolean endedHere;

  /** The peer was given this count. A listener's program gives it only after the move to RTR. */
  private int rnrRetry = FOR_EVER;

  /** A passive connection is one that the peer requested. */
  UcmConnection(UcmService cm, UcmId id, CmId connection, boolean passive) {
    this.cm = cm;
    this.id = id;
    this.connection = connection;
    this.passive = passive;
    timeWait = cm.device.timers().create(() -> report(UcmEvent.Type.TIMEWAIT_EXIT));
    connection.setOwner(id.creator);
    connection.watch(this::onChange);
  }

  static UcmConnection request(UcmService cm, UcmId id, StructValue command, int ackTimeout) {
    SoftDevice device = cm.device;
    CmPathParameters pathParams =
        new CmPathParameters(
            id.path(),
            id.resolved().pkeyIndex(),
            id.resolved().mtu(),
            ackTimeout,
            Math.min(7, command.getInt("conn_param.retry_count")));
    CmId request =
        device
            .connections()
            .connect(
                id.transport(),
                pathParams,
                id.ends(),
                proposal(command),
                ANSWER_TIMEOUT_NANOS,
                id.creator);
    UcmConnection made = new UcmConnection(cm, id, request, false);
    made.rnrRetry = command.getInt("conn_param.rnr_retry_count");
    return made;
  }

  private static CmUserParameters proposal(StructValue command) {
    return new CmUserParameters(
        command.getInt("conn_param.qp_num") & QueuePair.MULTICAST,
        command.get("conn_param.srq") != 0,
        command.getWithin("conn_param.responder_resources", 0, MOST_READS),
        command.getWithin("conn_param.initiator_depth", 0, MOST_READS),
        Math.min(7, command.getInt("conn_param.rnr_retry_count")),
        UcmCommands.privateData(command, "conn_param."));
  }

  /** Returns the peer's parameters, with its initiator depth as this end's responder resources. */
  StructValue parameters() {
    CmEndParameters theirs = requireNonNull(connection.theirs());
    return UcmEvent.withPrivateData(UcmAbi.CONN_PARAM, theirs.user().privateData())
        .set("qp_num", theirs.user().queuePairNumber())
        .set("srq", theirs.user().sharedReceives() ? 1 : 0)
        .set("responder_resources", theirs.user().initiatorDepth())
        .set("initiator_depth", theirs.user().responderResources())
        .set("retry_count", connection.pathParams().retryCount())
        .set("rnr_retry_count", theirs.user().rnrRetry());
  }

  private void onChange() {
    ConnectException failure = connection.failure();
    if (connection.awaitsConfirmation() && reported.add(UcmEvent.Type.CONNECT_RESPONSE)) {
      id.report(UcmEvent.Type.CONNECT_RESPONSE, 0, parameters());
    }
    if (connection.wasEstablished()) {
      if (passive) {
        report(UcmEvent.Type.ESTABLISHED); // At the other end librdmacm makes this of the response.
      }
      if (connection.hasEnded()) {
        report(UcmEvent.Type.DISCONNECTED);
        timeWait.startIn(CmId.TIME_WAIT_NANOS);
      }
    } else if (failure != null && (!endedHere || failure instanceof RejectedException)) {
      id.failToConnect(UcmEvent.Type.REJECTED, failure);
    }
  }

  private void report(UcmEvent.Type type) {
    if (reported.add(type)) {
      id.report(type, 0, UcmAbi.CONN_PARAM.create());
    }
  }

  /** A peer may use READs and atomics only if it asked for resources for them. */
  int accessFlags() {
    CmEndParameters theirs = connection.theirs();
    int reads =
        UverbsCodes.of(Access.REMOTE_READ)
            | UverbsCodes.of(Access.REMOTE_ATOMIC)
            | UverbsCodes.of(Access.FLUSH_GLOBAL)
            | UverbsCodes.of(Access.FLUSH_PERSISTENT);
    return UverbsCodes.of(Access.REMOTE_WRITE)
        | (theirs != null && theirs.user().initiatorDepth() > 0 ? reads : 0);
  }

  /** Fills in what the move to RTR or RTS needs. */
  StructValue attributes(StructValue into, QueuePairState to, OptionalInt ackTimeout) {
    CmEndParameters theirs = connection.theirs();
    CmPathParameters pathParams = connection.pathParams();
    if (theirs == null) {
      throw new ErrnoException(
          EINVAL, "The peer has not answered yet, so %s has no attributes.", to);
    }
    if (to == QueuePairState.RTR) {
      boolean retriesForEver = Math.min(rnrRetry, theirs.user().rnrRetry()) == FOR_EVER;
      return into.set(
              "qp_attr_mask",
              UverbsCodes.QP_STATE
                  | UverbsCodes.QP_AV
                  | UverbsCodes.QP_PATH_MTU
                  | UverbsCodes.QP_DEST_QPN
                  | UverbsCodes.QP_RQ_PSN
                  | UverbsCodes.QP_MAX_DEST_RD_ATOMIC
                  | UverbsCodes.QP_MIN_RNR_TIMER)
          .set("ah_attr", id.resolver.requireLinkOf(pathParams.path()).describe(pathParams.path()))
          .set("path_mtu", UverbsCodes.of(pathParams.mtu()))
          .set("dest_qp_num", theirs.user().queuePairNumber())
          .set("rq_psn", connection.startingPsn())
          .set("max_dest_rd_atomic", Math.min(MOST_READS, theirs.user().initiatorDepth()))
          .set("min_rnr_timer", retriesForEver ? SHORT_RNR_TIMER : LONG_RNR_TIMER);
    }
    return into.set(
            "qp_attr_mask",
            UverbsCodes.QP_STATE
                | UverbsCodes.QP_SQ_PSN
                | UverbsCodes.QP_TIMEOUT
                | UverbsCodes.QP_RETRY_CNT
                | UverbsCodes.QP_RNR_RETRY
                | UverbsCodes.QP_MAX_QP_RD_ATOMIC)
        .set("sq_psn", theirs.startingPsn())
        .set("timeout", ackTimeout.orElse(pathParams.ackTimeout()))
        .set("retry_cnt", pathParams.retryCount())
        .set("rnr_retry", theirs.user().rnrRetry())
        .set("max_rd_atomic", Math.min(MOST_READS, theirs.user().responderResources()));
  }

  @Override
  public void accept(StructValue command) {
    ConnectException failure = connection.failure();
    if (failure != null) {
      throw new ErrnoException(EINVAL, "%s", String.valueOf(failure.getMessage()));
    }
    if (connection.awaitsConfirmation()) {
      connection.confirm();
    } else {
      connection.accept(proposal(command), cm.now() + ANSWER_TIMEOUT_NANOS);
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
