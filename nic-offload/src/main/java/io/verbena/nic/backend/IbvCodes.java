package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_ACCESS_LOCAL_WRITE;
import static io.verbena.nic.abi.IbvConstants.IBV_ACCESS_MW_BIND;
import static io.verbena.nic.abi.IbvConstants.IBV_ACCESS_REMOTE_ATOMIC;
import static io.verbena.nic.abi.IbvConstants.IBV_ACCESS_REMOTE_READ;
import static io.verbena.nic.abi.IbvConstants.IBV_ACCESS_REMOTE_WRITE;
import static io.verbena.nic.abi.IbvConstants.IBV_ACCESS_ZERO_BASED;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_CLIENT_REREGISTER;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_COMM_EST;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_CQ_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_DEVICE_FATAL;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_GID_CHANGE;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_LID_CHANGE;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_PKEY_CHANGE;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_PORT_ACTIVE;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_PORT_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_QP_ACCESS_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_QP_FATAL;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_QP_LAST_WQE_REACHED;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_QP_REQ_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_SM_CHANGE;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_SQ_DRAINED;
import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_SRQ_LIMIT_REACHED;
import static io.verbena.nic.abi.IbvConstants.IBV_QPS_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_QPS_INIT;
import static io.verbena.nic.abi.IbvConstants.IBV_QPS_RESET;
import static io.verbena.nic.abi.IbvConstants.IBV_QPS_RTR;
import static io.verbena.nic.abi.IbvConstants.IBV_QPS_RTS;
import static io.verbena.nic.abi.IbvConstants.IBV_QPS_SQD;
import static io.verbena.nic.abi.IbvConstants.IBV_QPS_SQE;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_RC;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_UC;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_UD;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_XRC_RECV;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_XRC_SEND;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_BAD_RESP_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_LOC_ACCESS_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_LOC_LEN_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_LOC_PROT_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_MW_BIND_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_REM_ACCESS_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_REM_INV_REQ_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_REM_OP_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_RETRY_EXC_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_RNR_RETRY_EXC_ERR;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_SUCCESS;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_WR_FLUSH_ERR;

import io.verbena.link.MtuCode;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The API's values as libibverbs numbers them. */
final class IbvCodes {
  private IbvCodes() {}

  static Mtu mtu(long code) {
    return Objects.requireNonNullElse(MtuCode.decode((int) code), Mtu.MTU_256);
  }

  static int code(QueuePairType type) {
    return switch (type) {
      case RC -> IBV_QPT_RC;
      case UC -> IBV_QPT_UC;
      case UD -> IBV_QPT_UD;
      case XRC_SEND -> IBV_QPT_XRC_SEND;
      case XRC_RECEIVE -> IBV_QPT_XRC_RECV;
    };
  }

  static int code(QueuePairState state) {
    return switch (state) {
      case RESET -> IBV_QPS_RESET;
      case INIT -> IBV_QPS_INIT;
      case RTR -> IBV_QPS_RTR;
      case RTS -> IBV_QPS_RTS;
      case SQD -> IBV_QPS_SQD;
      case SQE -> IBV_QPS_SQE;
      case ERROR -> IBV_QPS_ERR;
    };
  }

  static QueuePairState state(long code) {
    return Stream.of(QueuePairState.values())
        .filter(state -> code(state) == code)
        .findFirst()
        .orElse(QueuePairState.ERROR);
  }

  private static int code(Access right) {
    return switch (right) {
      case LOCAL_WRITE -> IBV_ACCESS_LOCAL_WRITE;
      case REMOTE_WRITE -> IBV_ACCESS_REMOTE_WRITE;
      case REMOTE_READ -> IBV_ACCESS_REMOTE_READ;
      case REMOTE_ATOMIC -> IBV_ACCESS_REMOTE_ATOMIC;
      case BIND_WINDOW -> IBV_ACCESS_MW_BIND;
      case ZERO_BASED -> IBV_ACCESS_ZERO_BASED;
      case FLUSH_GLOBAL, FLUSH_PERSISTENT -> 0;
    };
  }

  static int code(Set<Access> access) {
    int flags = 0;
    for (Access right : access) {
      if (code(right) == 0) {
        throw VerbsErrors.unsupported(
            "access has " + right + ", and FLUSH needs the software device.");
      }
      flags |= code(right);
    }
    return flags;
  }

  static Set<Access> access(long flags) {
    return Stream.of(Access.values())
        .filter(right -> (code(right) & flags) != 0)
        .collect(Collectors.toUnmodifiableSet());
  }

  /** Statuses that the API has no name for are the queue pair's fault; the explanation has more. */
  static CompletionStatus status(int code) {
    return switch (code) {
      case IBV_WC_SUCCESS -> CompletionStatus.SUCCESS;
      case IBV_WC_LOC_LEN_ERR -> CompletionStatus.LOCAL_LENGTH_ERROR;
      case IBV_WC_LOC_PROT_ERR, IBV_WC_LOC_ACCESS_ERR -> CompletionStatus.LOCAL_PROTECTION_ERROR;
      case IBV_WC_WR_FLUSH_ERR -> CompletionStatus.FLUSHED;
      case IBV_WC_MW_BIND_ERR -> CompletionStatus.WINDOW_BIND_ERROR;
      case IBV_WC_BAD_RESP_ERR -> CompletionStatus.BAD_RESPONSE;
      case IBV_WC_REM_INV_REQ_ERR -> CompletionStatus.REMOTE_INVALID_REQUEST;
      case IBV_WC_REM_ACCESS_ERR -> CompletionStatus.REMOTE_ACCESS_ERROR;
      case IBV_WC_REM_OP_ERR -> CompletionStatus.REMOTE_OPERATION_ERROR;
      case IBV_WC_RETRY_EXC_ERR -> CompletionStatus.RETRY_EXCEEDED;
      case IBV_WC_RNR_RETRY_EXC_ERR -> CompletionStatus.RNR_RETRY_EXCEEDED;
      default -> CompletionStatus.LOCAL_QP_OPERATION_ERROR;
    };
  }

  /** What usually lies behind a status. A card says no more than the status. */
  static String advice(CompletionStatus status) {
    return switch (status) {
      case SUCCESS, FLUSHED -> "The queue pair was in ERROR.";
      case LOCAL_LENGTH_ERROR -> "The message is longer than the receive, or than the port allows.";
      case LOCAL_QP_OPERATION_ERROR -> "The queue pair could not do it.";
      case LOCAL_PROTECTION_ERROR ->
          "Check each entry's lkey and range, and its region's domain and rights.";
      case WINDOW_BIND_ERROR ->
          "Check that the region has BIND_WINDOW, and a type 2 window is not still bound.";
      case BAD_RESPONSE -> "The peer answered with the wrong kind of response.";
      case REMOTE_INVALID_REQUEST ->
          "Check the peer's ACCESS_FLAGS and MAX_DEST_RD_ATOMIC, the size of its receive, and an atomic's alignment.";
      case REMOTE_ACCESS_ERROR ->
          "Check the rkey and range, and the rights of the peer's region and queue pair.";
      case REMOTE_OPERATION_ERROR ->
          "The peer failed for a reason of its own, such as a bad receive.";
      case RETRY_EXCEEDED ->
          "The peer does not answer: check that it is alive, and the path, DEST_QPN and PSNs.";
      case RNR_RETRY_EXCEEDED -> "The peer posted no receive in time.";
    };
  }

  /** Nothing for an event about something that the API does not have, such as path migration. */
  static Optional<AsyncEvent.Type> event(int code) {
    return Optional.ofNullable(
        switch (code) {
          case IBV_EVENT_CQ_ERR -> AsyncEvent.Type.CQ_ERROR;
          case IBV_EVENT_QP_FATAL -> AsyncEvent.Type.QP_FATAL;
          case IBV_EVENT_QP_REQ_ERR -> AsyncEvent.Type.QP_REQUEST_ERROR;
          case IBV_EVENT_QP_ACCESS_ERR -> AsyncEvent.Type.QP_ACCESS_ERROR;
          case IBV_EVENT_COMM_EST -> AsyncEvent.Type.COMMUNICATION_ESTABLISHED;
          case IBV_EVENT_SQ_DRAINED -> AsyncEvent.Type.SQ_DRAINED;
          case IBV_EVENT_DEVICE_FATAL -> AsyncEvent.Type.DEVICE_FATAL;
          case IBV_EVENT_SRQ_LIMIT_REACHED -> AsyncEvent.Type.SRQ_LIMIT_REACHED;
          case IBV_EVENT_QP_LAST_WQE_REACHED -> AsyncEvent.Type.LAST_WQE_REACHED;
          case IBV_EVENT_PORT_ACTIVE -> AsyncEvent.Type.PORT_ACTIVE;
          case IBV_EVENT_PORT_ERR -> AsyncEvent.Type.PORT_ERROR;
          case IBV_EVENT_LID_CHANGE -> AsyncEvent.Type.LID_CHANGE;
          case IBV_EVENT_PKEY_CHANGE -> AsyncEvent.Type.PKEY_CHANGE;
          case IBV_EVENT_GID_CHANGE -> AsyncEvent.Type.GID_CHANGE;
          case IBV_EVENT_SM_CHANGE -> AsyncEvent.Type.SM_CHANGE;
          case IBV_EVENT_CLIENT_REREGISTER -> AsyncEvent.Type.CLIENT_REREGISTER;
          default -> null;
        });
  }
}
