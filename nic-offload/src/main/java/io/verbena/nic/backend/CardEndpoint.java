package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_CONNECT_RESPONSE;
import static io.verbena.nic.abi.IbvConstants.RDMA_PS_TCP;

import io.verbena.connection.BlockingConnection;
import io.verbena.device.BlockingPathResolver;
import io.verbena.link.UverbsCodes;
import io.verbena.loop.ThreadParking;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvStructs.QpAttr;
import io.verbena.nic.abi.RdmaCmStructs;
import io.verbena.nic.abi.RdmaCmStructs.ConnParam;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One end of a connection that the kernel's connection manager made. */
@SuppressWarnings("ArrayRecordComponent") // The private data is handed out only as a copy.
record CardEndpoint(
    RdmaCmId id,
    CardQueuePair queuePair,
    InetSocketAddress localAddress,
    InetSocketAddress remoteAddress,
    Mtu pathMtu,
    byte[] data,
    long deadline)
    implements BlockingConnection.Established {
  static final int REQUEST_BYTES = 56;
  private static final int REPLY_BYTES = 196;

  /** 0.64 ms, as on the software device. The kernel would have 655 ms. */
  private static final int RNR_TIMER = 12;

  /** A queue pair can go to ERROR with no event, so a long wait asks the card now and then. */
  private static final long ASK_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static CardEndpoint of(RdmaCmId id, CardQueuePair queuePair, byte[] data, long deadline) {
    Mtu mtu = queuePair.query(Attribute.PATH_MTU).orElseThrow();
    return new CardEndpoint(
        id, queuePair, id.localAddress(), id.remoteAddress(), mtu, data, deadline);
  }

  static void checkReachable(InetSocketAddress remote, ConnectOptions options)
      throws UnknownHostException {
    BlockingPathResolver.hostOf(remote);
    AhAttrCodec.checkUdpPort(options.udpPort());
  }

  /** Called under the device's lock. */
  private static CardQueuePair connectable(
      CardDevice device, QueuePair handle, ConnectOptions options) {
    CardQueuePair queuePair = IbvObject.own(device, CardQueuePair.class, "queuePair", handle);
    QueuePairState state = queuePair.state();
    if (queuePair.type() != QueuePairType.RC) {
      throw VerbsErrors.invalid(
          "%s is %s, and the connection manager connects only RC. Use modify()."
              .formatted(queuePair, queuePair.type()));
    }
    if (state != QueuePairState.RESET && state != QueuePairState.INIT) {
      throw VerbsErrors.invalid(
          "%s is in %s, and only one in RESET or INIT can be connected. Move it to RESET first."
              .formatted(queuePair, state));
    }
    if (options.logTxPsnWindow().isPresent()) {
      throw VerbsErrors.unsupported(
          "logTxPsnWindow is a setting of a card's firmware: see `verbena nic config`.");
    }
    return queuePair;
  }

  /** Takes the queue pair to INIT. One that is there already keeps its access flags. */
  private static void join(RdmaCmId id, CardQueuePair queuePair) {
    if (queuePair.lastState() == QueuePairState.RESET) {
      Set<Access> all = EnumSet.of(Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
      queuePair.modify(
          QueuePairState.INIT,
          Attribute.PKEY_INDEX.is(0),
          Attribute.PORT.is(1),
          Attribute.ACCESS_FLAGS.is(all));
    }
    queuePair.join(id);
    id.queuePair = queuePair;
    id.signal = queuePair.changed;
  }

  private static long parameters(
      CardQueuePair queuePair, ConnectOptions options, int most, Arena arena) {
    long parameters = RdmaCmId.parameters(options.privateData(), most, queuePair.number(), arena);
    long outstanding =
        Math.min(options.readsAndAtomics(), queuePair.device.limit(Limit.READS_AND_ATOMICS));
    ConnParam.RESPONDER_RESOURCES.set(parameters, outstanding);
    ConnParam.INITIATOR_DEPTH.set(parameters, outstanding);
    ConnParam.FLOW_CONTROL.set(parameters, 1);
    ConnParam.RETRY_COUNT.set(parameters, options.retryCount());
    ConnParam.RNR_RETRY_COUNT.set(parameters, options.rnrRetry());
    ConnParam.SRQ.set(parameters, queuePair.hasSharedReceives() ? 1 : 0);
    return parameters;
  }

  static CardEndpoint connect(
      CardDevice device, QueuePair handle, InetSocketAddress remote, ConnectOptions options)
      throws IOException {
    checkReachable(remote, options);
    RdmaCmId id = device.connections.create(RDMA_PS_TCP, new WaitQueue());
    try (Arena arena = Arena.ofConfined()) {
      long deadline = id.deadlineOf(options);
      CardQueuePair queuePair;
      long parameters;
      synchronized (device.lock) {
        queuePair = connectable(device, handle, options);
        parameters = parameters(queuePair, options, REQUEST_BYTES, arena);
        join(id, queuePair);
      }
      id.resolve(remote, options, deadline);
      synchronized (device.lock) {
        checkPathMtu(id, options);
        id.require("rdma_connect", parameters);
      }
      RdmaCmEvent reply = id.await(RDMA_CM_EVENT_CONNECT_RESPONSE, deadline);
      synchronized (device.lock) {
        toRts(id, queuePair, reply, parameters, options);
        id.require("rdma_establish");
        id.noteEstablished();
        return of(id, queuePair, reply.privateData(REPLY_BYTES), deadline);
      }
    } catch (IOException | RuntimeException e) {
      id.destroy();
      throw e;
    }
  }

  private static void checkPathMtu(RdmaCmId id, ConnectOptions options) throws ConnectException {
    id.checkAlive();
    long path = RdmaCmStructs.Id.PATH_REC.get(id.pointer);
    Mtu mtu = path == 0 ? Mtu.MTU_256 : IbvCodes.mtu(RdmaCmStructs.PathRecord.MTU.get(path));
    if (mtu.bytes() > options.maxPathMtu().bytes()) {
      throw VerbsErrors.unsupported(
          "maxPathMtu is %s, and librdmacm insists on the route's %s. Lower the interface's MTU, or connect with modify()."
              .formatted(options.maxPathMtu(), mtu));
    }
  }

  static CardEndpoint accept(
      CardListenBacklog.Request request, QueuePair handle, ConnectOptions options)
      throws ConnectException {
    RdmaCmId id = request.id;
    synchronized (id.device.lock) {
      try (Arena arena = Arena.ofConfined()) {
        request.checkUnanswered();
        CardQueuePair queuePair = connectable(id.device, handle, options);
        long parameters = parameters(queuePair, options, REPLY_BYTES, arena);
        request.noteAnswered();
        try {
          join(id, queuePair);
          toRts(id, queuePair, request.event, parameters, null);
          id.require("rdma_accept", parameters);
        } catch (ConnectException | RuntimeException e) {
          id.reject();
          queuePair.fail(String.valueOf(e.getMessage()));
          throw e;
        }
        return of(id, queuePair, request.event.privateData(REQUEST_BYTES), id.deadlineOf(options));
      }
    }
  }

  /**
   * Takes the queue pair to RTS with what the kernel has agreed, and lowers the READs and atomics
   * of {@code parameters} to the peer's.
   *
   * @param connecting the options of the connecting end; null at the accepting one
   */
  private static void toRts(
      RdmaCmId id,
      CardQueuePair queuePair,
      RdmaCmEvent peer,
      long parameters,
      @Nullable ConnectOptions connecting)
      throws ConnectException {
    long serves =
        Math.min(ConnParam.RESPONDER_RESOURCES.get(parameters), peer.responderResources());
    long asks = Math.min(ConnParam.INITIATOR_DEPTH.get(parameters), peer.initiatorDepth());
    ConnParam.RESPONDER_RESOURCES.set(parameters, serves);
    ConnParam.INITIATOR_DEPTH.set(parameters, asks);
    for (QueuePairState to : List.of(QueuePairState.INIT, QueuePairState.RTR, QueuePairState.RTS)) {
      try (Arena arena = Arena.ofConfined()) {
        long changes = QpAttr.STRUCT.allocate(arena);
        MemorySegment mask = arena.allocate(ValueLayout.JAVA_INT);
        QpAttr.QP_STATE.set(changes, UverbsCodes.of(to));
        id.require("rdma_init_qp_attr", changes, mask.address());
        QpAttr.MAX_DEST_RD_ATOMIC.set(changes, serves);
        QpAttr.MAX_RD_ATOMIC.set(changes, asks);
        QpAttr.MIN_RNR_TIMER.set(changes, RNR_TIMER);
        if (connecting != null) {
          QpAttr.TIMEOUT.set(changes, connecting.ackTimeout());
          if (id.device.port().isEthernet()) {
            IbvStructs.AhAttr.HOP_LIMIT.set(
                QpAttr.AH_ATTR.in(changes), Math.max(1, connecting.hopLimit()));
          }
        }
        queuePair.move(
            to, changes, mask.get(ValueLayout.JAVA_INT, 0) & ~UverbsCodes.QP_ACCESS_FLAGS);
      }
    }
  }

  @Override
  public void awaitConfirmed(long nanos) throws IOException {
    if (id.wasEstablished()) {
      return;
    }
    long left = deadline - id.device.clockNanos();
    try {
      ThreadParking.park(
          id.signal, () -> id.wasEstablished() || id.hasEnded(), Math.min(nanos, left));
    } catch (InterruptedException e) {
      close();
      throw ThreadParking.interrupted("connecting to " + id.peer);
    }
    synchronized (id.device.lock) {
      if (!id.wasEstablished()) {
        id.checkAlive();
        if (left <= nanos) {
          id.destroy();
          throw new ConnectException(id.peer + " did not confirm the connection in time.");
        }
      }
    }
  }

  @Override
  public byte[] privateData() {
    return data.clone();
  }

  @Override
  public boolean isOpen() {
    return !id.hasEnded() && queuePair.state() != QueuePairState.ERROR;
  }

  @Override
  public boolean peerDisconnected() {
    return id.peerDisconnected();
  }

  @Override
  public boolean awaitDisconnect(Duration timeout) throws InterruptedException {
    for (long left = ThreadScheduler.nanos(timeout); ; left -= ASK_NANOS) {
      boolean ended = ThreadParking.park(id.signal, () -> !isOpen(), Math.min(left, ASK_NANOS));
      if (ended || left <= ASK_NANOS) {
        return ended;
      }
    }
  }

  @Override
  public void close() {
    synchronized (id.device.lock) {
      id.disconnect();
    }
  }
}
