package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;
import static io.verbena.linux.Errno.EPERM;

import io.verbena.device.QueuePairParts;
import io.verbena.device.SoftDevice;
import io.verbena.device.SoftProtectionDomain;
import io.verbena.device.SoftQueuePair;
import io.verbena.device.SoftSharedReceiveQueue;
import io.verbena.link.IbPort;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.qp.QpContext;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.ShimAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.ring.ReceiveRing;
import io.verbena.shim.ring.SendRing;
import io.verbena.shim.ring.WorkRings;
import io.verbena.shim.strict.StrictQueuePair;
import io.verbena.timer.Timers;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Port;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import org.jspecify.annotations.Nullable;

/** The storage of a C program's queue pair: its rings, and the doorbell that they answer to. */
final class UverbsQueuePair implements QueuePairHandle, QpContext.Owner {
  private static final int XRC_SEND = 9;
  private static final int DRIVER = 0xFF;
  private static final long FIRST_LOOK_NANOS = 200_000;
  private static final long RAREST_LOOK_NANOS = 100_000_000;
  private static final long HELD_BACK_NANOS = 1_000_000;

  final WorkRings rings;
  boolean blocksOwnMulticast;
  private final int typeCode;
  private final boolean signalAll;

  private final UverbsContext context;
  private final ClientProcess creator;
  private final int handle;

  private final EventPipe.Source events;
  private final SendRing sends;
  private final @Nullable ReceiveRing receives;
  private final SoftQueuePair queuePair;
  private final ModifyQpDecoder attributes;
  private final MulticastAttachments groups;
  private final @Nullable StrictQueuePair strict;

  /** Nothing tells of a receive that is posted in ERROR, so this looks for ones to flush. */
  private final Timers.Timer lateReceives;

  /** Comes back for requests that there was no room to copy. */
  private final Timers.Timer heldBack;

  private final Runnable doorbell;
  private long lookNanos;

  UverbsQueuePair(UverbsContext context, int handle, StructValue command, LibraryRequest request) {
    this.context = context;
    this.handle = handle;
    creator = request.program();
    typeCode =
        command.getInt("max_recv_wr") == ShimAbi.XRC_SEND_AS_RC
            ? XRC_SEND
            : command.getInt("qp_type");
    if (typeCode == DRIVER && command.get("is_srq") != 0) {
      throw ErrnoException.quietly(EOPNOTSUPP); // UCX makes a DC target to learn whether it can.
    }
    QueuePairType type = typeOf(typeCode);
    SoftProtectionDomain domain = context.memory.named(command);
    UverbsCompletionQueue sendCompletions =
        context.completionQueues.get(command.get("send_cq_handle"));
    boolean sendsOnly = type == QueuePairType.XRC_SEND;
    UverbsCompletionQueue receiveCompletions =
        sendsOnly ? sendCompletions : context.completionQueues.get(command.get("recv_cq_handle"));
    SoftSharedReceiveQueue shared =
        command.get("is_srq") == 0 ? null : context.sharedQueues.named(command);
    long most = DeviceLimits.of(Limit.SCATTER_GATHER_ENTRIES);
    int receiveDepth =
        shared != null || sendsOnly
            ? 0
            : command.getWithin("max_recv_wr", 0, DeviceQueries.MAX_REQUESTS);
    int receiveEntries =
        shared != null || sendsOnly ? 0 : command.getWithin("max_recv_sge", 0, most);
    if (command.get("max_send_wr") <= 1
        && command.get("max_inline_data") > DeviceLimits.of(Limit.INLINE_BYTES)) {
      throw ErrnoException.quietly(
          EINVAL); // No query gives that limit, so libfabric finds it this way.
    }
    events = context.eventsOf(command);
    int sendDepth = command.getWithin("max_send_wr", 0, DeviceQueries.MAX_REQUESTS);
    int sendEntries = command.getWithin("max_send_sge", 0, most);
    int inlineBytes = command.getWithin("max_inline_data", 0, DeviceLimits.of(Limit.INLINE_BYTES));
    SoftDevice device = context.adapter.device();
    signalAll = command.get("sq_sig_all") != 0;
    rings =
        context.provider.createWorkRings(
            new WorkRings.Shape(
                type,
                sendDepth,
                sendEntries,
                inlineBytes,
                shared != null,
                receiveDepth,
                receiveEntries),
            context.memory.namesIn(domain),
            request);
    sends = rings.sends();
    receives = rings.receives();
    try {
      // A ConnectX heeds only the flag of each WQE, which libmlx5 sets.
      queuePair =
          domain.createQueuePair(
              new QueuePairParts(
                  type,
                  sends,
                  sendCompletions,
                  receives,
                  shared,
                  receiveCompletions,
                  signalAll && !isConnectx()),
              this);
    } catch (RuntimeException e) {
      rings.close();
      throw e;
    }
    strict = context.strict == null ? null : context.strict.addQueuePair(queuePair.context());
    groups = new MulticastAttachments(queuePair, context.heap.user());
    doorbell = queuePair.context().guarded(this::fetch);
    rings.attach(queuePair.number(), doorbell);
    heldBack = queuePair.context().createTimer(this::ring);
    attributes = new ModifyQpDecoder(context.adapter.link(), queuePair);
    lateReceives = queuePair.context().createTimer(this::flushLateReceives);

    if (device.port() instanceof IbPort port && port.state() != Port.State.ACTIVE) {
      context.notes().add(port.explainInactive());
    }
  }

  private static QueuePairType typeOf(int code) {
    return switch (code) {
      case 2 -> QueuePairType.RC;
      case 3 -> QueuePairType.UC;
      case 4 -> QueuePairType.UD;
      case XRC_SEND -> QueuePairType.XRC_SEND;
      default ->
          throw new ErrnoException(
              EOPNOTSUPP, "qp_type is %d, and the device has RC, UC, UD and XRC.", code);
    };
  }

  private boolean isConnectx() {
    return context.adapter.model() == DeviceModel.CONNECTX;
  }

  @Override
  public int typeCode() {
    return typeCode;
  }

  @Override
  public SoftQueuePair verbs() {
    return queuePair;
  }

  StructValue capacities(Struct response) {
    return response
        .create()
        .set("max_send_wr", sends.capacity())
        .set("max_send_sge", sends.maxEntries())
        .set("max_inline_data", sends.maxInlineBytes())
        .set("max_recv_wr", receives == null ? 0 : receives.capacity())
        .set("max_recv_sge", receives == null ? 0 : receives.maxEntries());
  }

  @Override
  public StructValue query() {
    return attributes
        .describe(capacities(UverbsAbi.QUERY_QP_RESP))
        .set("sq_sig_all", signalAll ? 1 : 0);
  }

  @Override
  public void modify(StructValue command) {
    if (isConnectx()) {
      ring(); // Another queue pair's doorbell may have overwritten this one's.
    }
    attributes.modify(command);
    if (strict != null) {
      strict.onModified();
    }
    if (verbs().state() == QueuePairState.RESET) {
      rings.reset();
    }
    changed();
  }

  void attach(Gid group) {
    groups.attach(group, context.adapter.link().gidIndexFor(group));
  }

  void detach(Gid group) {
    groups.detach(group);
  }

  private boolean maySend() {
    return switch (verbs().state()) {
      case RESET, INIT, RTR -> false;
      case RTS, SQD, SQE, ERROR -> true;
    };
  }

  /** A doorbell in shared memory, which can return no error. */
  void ring() {
    doorbell.run();
  }

  private void fetch() {
    if (maySend()) {
      if (!(strict == null ? sends.fetch() : strict.fetch(sends::fetch))) {
        heldBack.startIn(HELD_BACK_NANOS);
      }
      queuePair.context().sendPosted();
    }
  }

  /** A doorbell as a command. */
  LibraryReply post(StructValue command, LibraryRequest request) {
    command.getWithin("wr_count", 0, 0);
    if (isConnectx() && !creator.equals(request.program())) {
      throw new ErrnoException(
          EPERM,
          "%s was made by another process, and a ConnectX's queues stay in their maker's memory. Make it after fork.",
          verbs());
    }
    if (!maySend()) {
      sends.discard();
      throw new ErrnoException(
          EINVAL, "%s is in %s. Connect it, or move it to RTS, first.", verbs(), verbs().state());
    }
    ring();
    return LibraryReply.of();
  }

  @Override
  public void event(AsyncEvent.Type type, String explanation) {
    switch (type) {
      case QP_FATAL, QP_REQUEST_ERROR, QP_ACCESS_ERROR -> context.notes().add(explanation);
      default -> {}
    }
    events.send(UverbsCodes.of(type));
  }

  @Override
  public void changed() {
    context.control.setMaySend(handle, maySend());
    if (verbs().state() != QueuePairState.ERROR || receives == null) {
      lateReceives.release();
    } else if (!lateReceives.isRunning()) {
      lookNanos = FIRST_LOOK_NANOS;
      lateReceives.startIn(lookNanos);
    }
  }

  @Override
  public boolean allowsDrop(String explanation) {
    if (isConnectx()) {
      return false;
    }
    context.notes().add(explanation);
    return true;
  }

  @Override
  public boolean blocksOwnMulticast() {
    return blocksOwnMulticast;
  }

  private void flushLateReceives() {
    queuePair.context().receivePosted();
    lookNanos = Math.min(2 * lookNanos, RAREST_LOOK_NANOS);
    lateReceives.startIn(lookNanos);
  }

  @Override
  public int close() {
    verbs().close();
    groups.close();
    if (strict != null && context.strict != null) {
      context.strict.removeQueuePair(strict);
    }
    heldBack.release();
    lateReceives.release();
    rings.close();

    return events.retire();
  }
}
