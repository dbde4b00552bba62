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
  private static final long MAX_DEPTH = DeviceLimits.of(Limit.WORK_REQUESTS);
  private static final long MAX_ENTRIES = DeviceLimits.of(Limit.SCATTER_GATHER_ENTRIES);

  private QueuePairFactory() {}

  /** Makes a Java program's queue pair, whose work queues are on the heap. */
  static QueuePair onHeap(SoftProtectionDomain domain, QueuePairOptions options) {
    SoftDevice device = domain.device();
    SoftCompletionQueue send =
        SameDeviceCheck.own(
            device, SoftCompletionQueue.class, "sendCompletions", options.sendCompletions());
    SoftCompletionQueue receive =
        SameDeviceCheck.own(
            device, SoftCompletionQueue.class, "receiveCompletions", options.receiveCompletions());
    HeapSendQueue sends =
        new HeapSendQueue(
            VerbsErrors.checkRange("sendDepth", options.sendDepth(), 0, MAX_DEPTH),
            VerbsErrors.checkRange("maxSendEntries", options.maxSendEntries(), 0, MAX_ENTRIES),
            VerbsErrors.checkRange(
                "maxInlineBytes",
                options.maxInlineBytes(),
                0,
                DeviceLimits.of(Limit.INLINE_BYTES)));
    SoftSharedReceiveQueue shared =
        options
            .sharedReceives()
            .map(
                queue ->
                    SameDeviceCheck.own(
                        device, SoftSharedReceiveQueue.class, "sharedReceives", queue))
            .orElse(null);
    HeapReceiveQueue receives =
        shared != null || options.type() == QueuePairType.XRC_SEND
            ? null
            : new HeapReceiveQueue(
                VerbsErrors.checkRange("receiveDepth", options.receiveDepth(), 0, MAX_DEPTH),
                VerbsErrors.checkRange(
                    "maxReceiveEntries", options.maxReceiveEntries(), 0, MAX_ENTRIES));
    return create(
        domain,
        new QueuePairParts(
            options.type(), sends, send, receives, shared, receive, options.signalAll()),
        options.outlastPauses(),
        null);
  }

  static HeapReceiveQueue sharedHeapQueue(int depth, int maxEntries) {
    return new HeapReceiveQueue(
        VerbsErrors.checkRange("depth", depth, 1, MAX_DEPTH),
        VerbsErrors.checkRange("maxEntries", maxEntries, 0, MAX_ENTRIES));
  }

  static SoftQueuePair create(
      SoftProtectionDomain domain, QueuePairParts parts, QpContext.@Nullable Owner listener) {
    return create(domain, parts, false, listener);
  }

  private static SoftQueuePair create(
      SoftProtectionDomain domain,
      QueuePairParts parts,
      boolean patient,
      QpContext.@Nullable Owner listener) {
    MemoryAccessor accessor = new MemoryAccessor(domain.protection());
    List<ReferenceCount> used =
        new ArrayList<>(
            List.of(
                domain.references,
                parts.sendCompletions().references,
                parts.receiveCompletions().references));
    ReceiveTarget target = noReceiveTarget(accessor);
    if (parts.shared() != null) {
      if (parts.shared().isForXrc() || parts.type() == QueuePairType.XRC_SEND) {
        throw VerbsErrors.invalid(
            "sharedReceives is for RC, UC and UD, with a queue made by a protection domain.");
      }
      used.add(parts.shared().references);
      target = parts.shared().receiveTarget(parts.receiveCompletions());
    } else if (parts.receives() != null) {
      target = new ReceiveTarget(parts.receives(), parts.receiveCompletions(), accessor, false);
    }
    QpContext.Parts context =
        new QpContext.Parts(
            parts.type(),
            accessor,
            parts.sends(),
            parts.sendCompletions(),
            target,
            _ -> null,
            parts.signalAll(),
            patient,
            transport(parts.type()));
    return new SoftQueuePair(domain, context, parts.receives(), List.copyOf(used), listener);
  }

  /** Makes the queue pair of a blocking connection, whose completions go straight to a handler. */
  static QueuePair forConnection(
      SoftProtectionDomain domain, int depth, Consumer<WorkCompletion> handler) {
    HeapReceiveQueue receives = new HeapReceiveQueue(depth, 1);
    CompletionSink sink =
        completion -> {
          completion.release();
          handler.accept(completion);
          return true;
        };
    MemoryAccessor accessor = new MemoryAccessor(domain);
    QpContext.Parts parts =
        new QpContext.Parts(
            QueuePairType.RC,
            accessor,
            new HeapSendQueue(depth, 1, 0),
            sink,
            new ReceiveTarget(receives, sink, accessor, false),
            _ -> null,
            true,
            true,
            RcTransport::new);
    return new SoftQueuePair(domain, parts, receives, List.of(domain.references), null);
  }

  /**
   * An XRC receiver has no domain and no queues: each request names a shared queue that has both.
   */
  static SoftQueuePair xrcReceiver(
      SoftDevice device,
      ReferenceCount xrcDomain,
      IntFunction<@Nullable ReceiveTarget> targets,
      QpContext.@Nullable Owner listener) {
    MemoryAccessor nobody = new MemoryAccessor(new Object());
    QpContext.Parts parts =
        new QpContext.Parts(
            QueuePairType.XRC_RECEIVE,
            nobody,
            new HeapSendQueue(0, 0, 0),
            _ -> true,
            noReceiveTarget(nobody),
            targets,
            false,
            false,
            RcTransport::new);
    return new SoftQueuePair(device.defaultDomain(), parts, null, List.of(xrcDomain), listener);
  }

  private static ReceiveTarget noReceiveTarget(MemoryAccessor accessor) {
    return new ReceiveTarget(new HeapReceiveQueue(0, 0), _ -> true, accessor, false);
  }

  private static Function<QpContext, QpTransport> transport(QueuePairType type) {
    return switch (type) {
      case RC, XRC_SEND, XRC_RECEIVE -> RcTransport::new;
      case UC -> UcTransport::new;
      case UD -> UdTransport::new;
    };
  }
}
