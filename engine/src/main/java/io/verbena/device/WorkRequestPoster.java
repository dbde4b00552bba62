package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.link.Route;
import io.verbena.qp.AgreedExtensions;
import io.verbena.qp.QpContext;
import io.verbena.queue.HeapReceiveQueue;
import io.verbena.queue.HeapSendQueue;
import io.verbena.queue.ReceiveQueue;
import io.verbena.queue.SendWqe;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import org.jspecify.annotations.Nullable;

/** Copies a Java program's work requests into a queue pair's heap queues, inside its engine. */
final class WorkRequestPoster {
  private WorkRequestPoster() {}

  /** Checks and copies the request that is {@code index} in a list, without yet posting it. */
  static void stage(SoftProtectionDomain domain, QpContext qp, int index, SendRequest request) {
    try {
      HeapSendQueue.checkTakes(qp.parts().type(), qp.state(), request.kind());
      SendWqe wqe = ((HeapSendQueue) qp.parts().sends()).stage(index, request);
      if (request.kind() == SendRequest.Kind.BIND_WINDOW) {
        wqe.binding = SoftMemoryWindow.resolve(domain.device(), requireNonNull(request.binding()));
      } else if (qp.parts().type() == QueuePairType.UD) {
        wqe.route = routeOf(domain, request);
      } else if (wqe.isMasked()) {
        checkAgreed(qp, wqe);
      }
    } catch (VerbsException e) {
      throw refused(qp, "send request " + request.id(), e);
    }
  }

  /** Posts the first {@code count} staged requests. */
  static void publish(QpContext qp, int count) {
    ((HeapSendQueue) qp.parts().sends()).publish(count);
  }

  private static Route routeOf(SoftProtectionDomain domain, SendRequest request) {
    if (!(request.destination() instanceof SoftAddressHandle handle && handle.serves(domain))) {
      throw VerbsErrors.invalid(
          "its destination is missing, or of another protection domain. Give it one with to().");
    }
    if (handle.path().destination().isMulticast()
        != (request.remoteNumber() == QueuePair.MULTICAST)) {
      throw VerbsErrors.invalid(
          "queuePairNumber is 0x%06x for %s. A group, and nothing else, takes QueuePair.MULTICAST."
              .formatted(request.remoteNumber(), handle.path()));
    }
    return handle.route();
  }

  private static void checkAgreed(QpContext qp, SendWqe wqe) {
    AgreedExtensions agreement = qp.agreement();
    String objection = agreement == null ? null : agreement.objectionTo(wqe, qp.peer());
    if (objection != null) {
      throw VerbsErrors.invalid(objection);
    }
  }

  static void post(QpContext qp, @Nullable ReceiveQueue receives, ReceiveRequest request) {
    try {
      if (!(receives instanceof HeapReceiveQueue queue)) {
        throw VerbsErrors.invalid(
            "it has no receive queue of its own. Post to a shared receive queue.");
      }
      if (qp.state() == QueuePairState.RESET) {
        throw VerbsErrors.invalid("it is in RESET. Move it to INIT first.");
      }
      queue.post(request);
    } catch (VerbsException e) {
      throw refused(qp, "receive " + request.id(), e);
    }
  }

  private static VerbsException refused(QpContext qp, String what, VerbsException cause) {
    return new VerbsException(
        cause.reason(), qp + " cannot take " + what + ": " + cause.getMessage());
  }
}
