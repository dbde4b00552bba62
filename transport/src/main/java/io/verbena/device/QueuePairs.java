package io.verbena.device;

import io.verbena.engine.Limits;
import io.verbena.engine.Refusal;
import io.verbena.memory.Principal;
import io.verbena.qp.Inbox;
import io.verbena.qp.QpContext;
import io.verbena.qp.Transport;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.ReceiveRing;
import io.verbena.queue.SendRing;
import io.verbena.rc.RcTransport;
import io.verbena.uc.UcTransport;
import io.verbena.ud.UdTransport;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.WorkCompletion;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Puts queue pairs together from their parts. Called inside the first engine. */
final class QueuePairs {

  private QueuePairs() {}

  static QueuePair create(SoftDomain domain, QueuePairOptions options) {
    SoftDevice device = domain.device();
    SoftCompletionQueue send =
        Handles.own(
            device, SoftCompletionQueue.class, "sendCompletions", options.sendCompletions());
    SoftCompletionQueue receive =
        Handles.own(
            device, SoftCompletionQueue.class, "receiveCompletions", options.receiveCompletions());
    long depth = Limits.of(Limit.WORK_REQUESTS);
    long entries = Limits.of(Limit.SCATTER_GATHER_ENTRIES);
    SendRing sends =
        new SendRing(
            Refusal.checkRange("sendDepth", options.sendDepth(), 0, depth),
            Refusal.checkRange("maxSendEntries", options.maxSendEntries(), 0, entries),
            Refusal.checkRange(
                "maxInlineBytes", options.maxInlineBytes(), 0, Limits.of(Limit.INLINE_BYTES)));
    Principal principal = new Principal(domain);
    List<Users> used = new ArrayList<>(List.of(domain.users, send.users, receive.users));
    ReceiveRing receives = null;
    Inbox inbox;
    if (options.sharedReceives().isPresent()) {
      SoftSharedQueue shared =
          Handles.own(
              device, SoftSharedQueue.class, "sharedReceives", options.sharedReceives().get());
      if (shared.isForXrc() || options.type() == QueuePairType.XRC_SEND) {
        throw Refusal.invalid(
            "sharedReceives is for RC, UC and UD, with a queue made by a protection domain.");
      }
      used.add(shared.users);
      inbox = shared.inbox(receive);
    } else if (options.type() == QueuePairType.XRC_SEND) {
      inbox = noInbox(principal);
    } else {
      receives =
          new ReceiveRing(
              Refusal.checkRange("receiveDepth", options.receiveDepth(), 0, depth),
              Refusal.checkRange("maxReceiveEntries", options.maxReceiveEntries(), 0, entries));
      inbox = new Inbox(receives, receive, principal, false);
    }
    QpContext.Parts parts =
        new QpContext.Parts(
            options.type(),
            principal,
            sends,
            send,
            inbox,
            _ -> null,
            options.signalAll(),
            false,
            transport(options.type()));
    return new SoftQueuePair(
        device, parts, new PostedWork(domain, sends, receives), List.copyOf(used));
  }

  /** A queue pair for the convenient layer, whose completions go straight to a handler. */
  static QueuePair createFor(SoftDomain domain, int depth, Consumer<WorkCompletion> handler) {
    SendRing sends = new SendRing(depth, 1, 0);
    ReceiveRing receives = new ReceiveRing(depth, 1);
    CompletionSink sink =
        completion -> {
          completion.release();
          handler.accept(completion);
          return true;
        };
    Principal principal = new Principal(domain);
    Inbox inbox = new Inbox(receives, sink, principal, false);
    QpContext.Parts parts =
        new QpContext.Parts(
            QueuePairType.RC,
            principal,
            sends,
            sink,
            inbox,
            _ -> null,
            true,
            true,
            RcTransport::new);
    return new SoftQueuePair(
        domain.device(), parts, new PostedWork(domain, sends, receives), List.of(domain.users));
  }

  /** It has no protection domain and no queues: each request names a shared queue that has both. */
  static QueuePair createXrcReceiver(
      SoftDevice device, Users xrcDomain, IntFunction<@Nullable Inbox> inboxes) {
    Principal nobody = new Principal(new Object());
    SendRing sends = new SendRing(0, 0, 0);
    QpContext.Parts parts =
        new QpContext.Parts(
            QueuePairType.XRC_RECEIVE,
            nobody,
            sends,
            _ -> true,
            noInbox(nobody),
            inboxes,
            false,
            false,
            RcTransport::new);
    return new SoftQueuePair(
        device, parts, new PostedWork(device.defaultDomain(), sends, null), List.of(xrcDomain));
  }

  private static Inbox noInbox(Principal principal) {
    return new Inbox(new ReceiveRing(0, 0), _ -> true, principal, false);
  }

  static Function<QpContext, Transport> transport(QueuePairType type) {
    return switch (type) {
      case RC, XRC_SEND, XRC_RECEIVE -> RcTransport::new;
      case UC -> UcTransport::new;
      case UD -> UdTransport::new;
    };
  }
}
