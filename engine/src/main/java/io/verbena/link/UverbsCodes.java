package io.verbena.link;

import io.verbena.verbs.Access;
import io.verbena.verbs.Advice;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.WorkCompletion;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The numbers by which the kernel and libibverbs name what the API has enums for. */
public final class UverbsCodes {
  // The bits of a queue pair's attribute mask.
  public static final int QP_STATE = 1;
  public static final int QP_CUR_STATE = 1 << 1;
  public static final int QP_EN_SQD_ASYNC_NOTIFY = 1 << 2;
  public static final int QP_ACCESS_FLAGS = 1 << 3;
  public static final int QP_PKEY_INDEX = 1 << 4;
  public static final int QP_PORT = 1 << 5;
  public static final int QP_QKEY = 1 << 6;
  public static final int QP_AV = 1 << 7;
  public static final int QP_PATH_MTU = 1 << 8;
  public static final int QP_TIMEOUT = 1 << 9;
  public static final int QP_RETRY_CNT = 1 << 10;
  public static final int QP_RNR_RETRY = 1 << 11;
  public static final int QP_RQ_PSN = 1 << 12;
  public static final int QP_MAX_QP_RD_ATOMIC = 1 << 13;
  public static final int QP_MIN_RNR_TIMER = 1 << 15;
  public static final int QP_SQ_PSN = 1 << 16;
  public static final int QP_MAX_DEST_RD_ATOMIC = 1 << 17;
  public static final int QP_PATH_MIG_STATE = 1 << 18;
  public static final int QP_DEST_QPN = 1 << 20;

  /** The states, in the order of their numbers. */
  public static final List<QueuePairState> STATES =
      List.of(
          QueuePairState.RESET,
          QueuePairState.INIT,
          QueuePairState.RTR,
          QueuePairState.RTS,
          QueuePairState.SQD,
          QueuePairState.SQE,
          QueuePairState.ERROR);

  private UverbsCodes() {}

  public static int of(QueuePairState state) {
    return STATES.indexOf(state);
  }

  public static int of(Port.State state) {
    return switch (state) {
      case DOWN -> 1;
      case INIT -> 2;
      case ARMED -> 3;
      case ACTIVE -> 4;
    };
  }

  public static int of(Mtu mtu) {
    return MtuCode.of(mtu);
  }

  public static int of(Access access) {
    return switch (access) {
      case LOCAL_WRITE -> 1;
      case REMOTE_WRITE -> 1 << 1;
      case REMOTE_READ -> 1 << 2;
      case REMOTE_ATOMIC -> 1 << 3;
      case BIND_WINDOW -> 1 << 4;
      case ZERO_BASED -> 1 << 5;
      case ON_DEMAND -> 1 << 6;
      case FLUSH_GLOBAL -> 1 << 8;
      case FLUSH_PERSISTENT -> 1 << 9;
    };
  }

  public static int of(Advice advice) {
    return switch (advice) {
      case PREFETCH -> 0;
      case PREFETCH_WRITE -> 1;
      case PREFETCH_NO_FAULT -> 2;
    };
  }

  /** Decodes access flags, and leaves out the bits that the API has no name for. */
  public static Set<Access> access(long flags) {
    Set<Access> set = EnumSet.allOf(Access.class);
    set.removeIf(access -> (flags & of(access)) == 0);
    return set;
  }

  public static int of(CompletionStatus status) {
    return switch (status) {
      case SUCCESS -> 0;
      case LOCAL_LENGTH_ERROR -> 1;
      case LOCAL_QP_OPERATION_ERROR -> 2;
      case LOCAL_PROTECTION_ERROR -> 4;
      case FLUSHED -> 5;
      case WINDOW_BIND_ERROR -> 6;
      case BAD_RESPONSE -> 7;
      case REMOTE_INVALID_REQUEST -> 9;
      case REMOTE_ACCESS_ERROR -> 10;
      case REMOTE_OPERATION_ERROR -> 11;
      case RETRY_EXCEEDED -> 12;
      case RNR_RETRY_EXCEEDED -> 13;
    };
  }

  public static int of(WorkCompletion.Kind kind) {
    return switch (kind) {
      case SEND -> 0;
      case WRITE -> 1;
      case READ -> 2;
      case COMPARE_AND_SWAP -> 3;
      case FETCH_AND_ADD -> 4;
      case BIND_WINDOW -> 5;
      case LOCAL_INVALIDATE -> 6;
      case FLUSH -> 8;
      case ATOMIC_WRITE -> 9;
      case RECEIVE -> 128;
      case RECEIVE_WRITE_WITH_IMMEDIATE -> 129;
    };
  }

  public static int of(AsyncEvent.Type type) {
    return switch (type) {
      case CQ_ERROR -> 0;
      case QP_FATAL -> 1;
      case QP_REQUEST_ERROR -> 2;
      case QP_ACCESS_ERROR -> 3;
      case COMMUNICATION_ESTABLISHED -> 4;
      case SQ_DRAINED -> 5;
      case DEVICE_FATAL -> 8;
      case PORT_ACTIVE -> 9;
      case PORT_ERROR -> 10;
      case LID_CHANGE -> 11;
      case PKEY_CHANGE -> 12;
      case SM_CHANGE -> 13;
      case SRQ_LIMIT_REACHED -> 15;
      case LAST_WQE_REACHED -> 16;
      case CLIENT_REREGISTER -> 17;
      case GID_CHANGE -> 18;
    };
  }
}
