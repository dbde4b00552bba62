package io.verbena.device;

import io.verbena.memory.MemoryAccessor;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpTransport;
import io.verbena.qp.ReceiveTarget;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.HeapReceiveQueue;
import io.verbena.queue.HeapSendQueue;
import io.verbena.rc.RcTransport;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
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
final class QueuePairFactory {

  private QueuePairFactory() {}

  static QueuePair create(SoftProtectionDomain domain, QueuePairOptions options) {
    SoftDevice device = domain.device();
    SoftCompletionQueue send =
        Ownership.own(
            device, SoftCompletionQueue.class, "sendCompletions", options.sendCompletions());
    SoftCompletionQueue receive =
        Ownership.own(
            device, SoftCompletionQueue.class, "receiveCompletions", options.receiveCompletions());
    long depth = DeviceLimits.of(Limit.WORK_REQUESTS);
    long entries = DeviceLimits.of(Limit.SCATTER_GATHER_ENTRIES);
    HeapSendQueue sends =
        new HeapSendQueue(
            VerbsErrors.checkRange("sendDepth", options.sendDepth(), 0, depth),
            VerbsErrors.checkRange("maxSendEntries", options.maxSendEntries(), 0, entries),
            VerbsErrors.checkRange(
                "maxInlineBytes",
                options.maxInlineBytes(),
                0,
                DeviceLimits.of(Limit.INLINE_BYTES)));
    MemoryAccessor accessor = new MemoryAccessor(domain);
    List<ReferenceCount> used = new ArrayList<>(List.of(domain.references, send.references, receive.references));
    HeapReceiveQueue receives = null;
    ReceiveTarget receiveTarget;
    if (options.sharedReceives().isPresent()) {
      SoftSharedReceiveQueue shared =
          Ownership.own(
              device,
              SoftSharedReceiveQueue.class,
              "sharedReceives",
              options.sharedReceives().get());
      if (shared.isForXrc() || options.type() == QueuePairType.XRC_SEND) {
        throw VerbsErrors.invalid(
            "sharedReceives is for RC, UC and UD, with a queue made by a protection domain.");
      }
      used.add(shared.references);
      receiveTarget = shared.receiveTarget(receive);
    } else if (options.type() == QueuePairType.XRC_SEND) {
      receiveTarget = noReceiveTarget(accessor);
    } else {
      receives =
          new HeapReceiveQueue(
              VerbsErrors.checkRange("receiveDepth", options.receiveDepth(), 0, depth),
              VerbsErrors.checkRange("maxReceiveEntries", options.maxReceiveEntries(), 0, entries));
      receiveTarget = new ReceiveTarget(receives, receive, accessor, false);
    }
    QpContext.Parts parts =
        new QpContext.Parts(
            options.type(),
            accessor,
            sends,
            send,
            receiveTarget,
            _ -> null,
            options.signalAll(),
            false,
            transport(options.type()));
    return new SoftQueuePair(
        device, parts, new WorkRequestPoster(domain, sends, receives), List.copyOf(used));
  }

  /** A queue pair for the convenient layer, whose completions go straight to a handler. */
  static QueuePair createFor(
      SoftProtectionDomain domain, int depth, Consumer<WorkCompletion> handler) {
    HeapSendQueue sends = new HeapSendQueue(depth, 1, 0);
    HeapReceiveQueue receives = new HeapReceiveQueue(depth, 1);
    CompletionSink sink =
        completion -> {
          completion.release();
          handler.accept(completion);
          return true;
        };
    MemoryAccessor accessor = new MemoryAccessor(domain);
    ReceiveTarget receiveTarget = new ReceiveTarget(receives, sink, accessor, false);
    QpContext.Parts parts =
        new QpContext.Parts(
            QueuePairType.RC,
            accessor,
            sends,
            sink,
            receiveTarget,
            _ -> null,
            true,
            true,
            RcTransport::new);
    return new SoftQueuePair(
        domain.device(), parts, new WorkRequestPoster(domain, sends, receives), List.of(domain.references));
  }

  /** It has no protection domain and no queues: each request names a shared queue that has both. */
  static QueuePair createXrcReceiver(
      SoftDevice device,
      ReferenceCount xrcDomain,
      IntFunction<@Nullable ReceiveTarget> receiveTargets) {
    MemoryAccessor nobody = new MemoryAccessor(new Object());
    HeapSendQueue sends = new HeapSendQueue(0, 0, 0);
    QpContext.Parts parts =
        new QpContext.Parts(
            QueuePairType.XRC_RECEIVE,
            nobody,
            sends,
            _ -> true,
            noReceiveTarget(nobody),
            receiveTargets,
            false,
            false,
            RcTransport::new);
    return new SoftQueuePair(
        device, parts, new WorkRequestPoster(device.defaultDomain(), sends, null), List.of(xrcDomain));
  }

  private static ReceiveTarget noReceiveTarget(MemoryAccessor accessor) {
    return new ReceiveTarget(new HeapReceiveQueue(0, 0), _ -> true, accessor, false);
  }

  static Function<QpContext, QpTransport> transport(QueuePairType type) {
    return switch (type) {
      case RC, XRC_SEND, XRC_RECEIVE -> RcTransport::new;
      case UC -> UcTransport::new;
      case UD -> UdTransport::new;
    };
  }
}
