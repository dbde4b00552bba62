package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_QPT_RC;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_UC;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_UD;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_XRC_RECV;
import static io.verbena.nic.abi.IbvConstants.IBV_QPT_XRC_SEND;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_LOC_ACCESS_ERR;

import io.verbena.link.MtuCode;
import io.verbena.link.UverbsCodes;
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
import java.util.stream.Stream;

/** Decodes the numbers that a card reports, and encodes those that only a card needs. */
final class IbvCodes {
  /** The statuses, in an array that the data path can search without allocating. */
  private static final CompletionStatus[] STATUSES = CompletionStatus.values();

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

  static QueuePairState state(long code) {
    return code < UverbsCodes.STATES.size()
        ? UverbsCodes.STATES.get((int) code)
        : QueuePairState.ERROR;
  }

  static int code(Set<Access> access) {
    int flags = 0;
    for (Access right : access) {
      if (isFlush(right)) {
        throw VerbsErrors.unsupported(
            "access has " + right + ", and FLUSH needs the software device.");
      }
      flags |= UverbsCodes.of(right);
    }
    return flags;
  }

  static Set<Access> access(long flags) {
    Set<Access> access = UverbsCodes.access(flags);
    access.removeIf(IbvCodes::isFlush);
    return Set.copyOf(access);
  }

  private static boolean isFlush(Access right) {
    return right == Access.FLUSH_GLOBAL || right == Access.FLUSH_PERSISTENT;
  }

  /** Statuses that the API has no name for are the queue pair's fault; the explanation has more. */
  static CompletionStatus status(int code) {
    for (CompletionStatus status : STATUSES) {
      if (UverbsCodes.of(status) == code) {
        return status;
      }
    }
    return code == IBV_WC_LOC_ACCESS_ERR
        ? CompletionStatus.LOCAL_PROTECTION_ERROR
        : CompletionStatus.LOCAL_QP_OPERATION_ERROR;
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

  /** Returns nothing for an event that the API does not have, such as a path's migration. */
  static Optional<AsyncEvent.Type> event(int code) {
    return Stream.of(AsyncEvent.Type.values())
        .filter(type -> UverbsCodes.of(type) == code)
        .findFirst();
  }
}
