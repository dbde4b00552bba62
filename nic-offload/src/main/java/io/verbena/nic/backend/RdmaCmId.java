package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_EVENT_COMM_EST;
import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_ADDR_CHANGE;
import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_CONNECT_RESPONSE;
import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_DISCONNECTED;
import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_ESTABLISHED;
import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_ROUTE_RESOLVED;
import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_TIMEWAIT_EXIT;
import static io.verbena.nic.abi.IbvConstants.RDMA_OPTION_ID;
import static io.verbena.nic.abi.IbvConstants.RDMA_OPTION_ID_ACK_TIMEOUT;
import static io.verbena.nic.abi.IbvConstants.RDMA_OPTION_ID_TOS;
import static io.verbena.nic.abi.RdmaLibrary.RDMACM;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.Libc;
import io.verbena.loop.ThreadParking;
import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.RdmaCmStructs;
import io.verbena.nic.abi.RdmaCmStructs.ConnParam;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.ConnectOptions;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * An identifier of librdmacm: a listener, a look-up or one end of a connection. It is not given the
 * queue pair, which would have to be of librdmacm's own context. Used under the device's lock, but
 * for what is volatile and the methods that take the lock themselves.
 */
final class RdmaCmId {
  static final int REJECT_BYTES = 148;

  final CardDevice device;
  final long pointer;
  final boolean datagram;

  /** Raised at each event. */
  volatile WaitQueue signal;

  /** Set on a listener. */
  @Nullable CardListenBacklog backlog;

  /** Set once there is a queue pair, and cleared if that is reset or closed. */
  @Nullable CardQueuePair queuePair;

  /** The peer, for messages. */
  String peer = "the peer";

  private volatile @Nullable RdmaCmEvent latest;
  private volatile @Nullable ConnectException failure;
  private volatile boolean established;
  private volatile boolean ended;
  private volatile boolean peerDisconnected;
  private boolean destroyed;

  RdmaCmId(CardDevice device, long pointer, boolean datagram, WaitQueue signal) {
    this.device = device;
    this.pointer = pointer;
    this.datagram = datagram;
    this.signal = signal;
  }

  /** Calls a function of librdmacm on this identifier, unless that has ended. */
  CallResult call(String function, long... arguments) throws ConnectException {
    checkAlive();
    return RDMACM.call(
        function, LongStream.concat(LongStream.of(pointer), LongStream.of(arguments)).toArray());
  }

  /** Calls a function of librdmacm for a step without which there is no connection. */
  void require(String function, long... arguments) throws ConnectException {
    int error = call(function, arguments).error();
    if (error != 0) {
      throw new ConnectException(
          "Cannot reach %s from %s: %s says \"%s\"."
              .formatted(peer, device.port().name(), function, Libc.describe(error)));
    }
  }

  void checkAlive() throws ConnectException {
    ConnectException why = failure;
    if (why != null) {
      why.fillInStackTrace();
      throw why;
    }
    if (destroyed) {
      throw new ConnectException("The connection to " + peer + " has been given up.");
    }
  }

  /** Kernels have gained options over time, and none is essential. */
  void setOption(int name, int value, int bytes) throws ConnectException {
    try (Arena arena = Arena.ofConfined()) {
      long address = arena.allocateFrom(ValueLayout.JAVA_INT, value).address();
      call("rdma_set_option", RDMA_OPTION_ID, name, address, bytes);
    }
  }

  InetSocketAddress localAddress() {
    return SockaddrCodec.read(RdmaCmStructs.Id.SRC_ADDR.in(pointer));
  }

  InetSocketAddress remoteAddress() {
    return SockaddrCodec.read(RdmaCmStructs.Id.DST_ADDR.in(pointer));
  }

  static String describe(InetSocketAddress address) {
    return address.getAddress().getHostAddress() + " port " + address.getPort();
  }

  /** Whether the kernel has put this identifier on the device's own port. */
  boolean isOnOurPort() {
    long context = RdmaCmStructs.Id.VERBS.get(pointer);
    return context != 0
        && IbvStructs.Device.NAME
            .getString(IbvStructs.Context.DEVICE.get(context))
            .equals(device.card.name)
        && RdmaCmStructs.Id.PORT_NUM.get(pointer) == device.port().number;
  }

  /** Makes a {@code struct rdma_conn_param}, refusing more data than its message holds. */
  static long parameters(byte[] data, int most, int queuePair, Arena arena) {
    VerbsErrors.checkRange("The length of privateData", data.length, 0, most);
    long parameters = ConnParam.STRUCT.allocate(arena);
    ConnParam.PRIVATE_DATA.set(
        parameters, arena.allocateFrom(ValueLayout.JAVA_BYTE, data).address());
    ConnParam.PRIVATE_DATA_LEN.set(parameters, data.length);
    ConnParam.QP_NUM.set(parameters, queuePair);
    return parameters;
  }

  /** Resolves the route to a peer. Called without the device's lock, like the next. */
  void resolve(InetSocketAddress remote, ConnectOptions options, long deadline) throws IOException {
    InetAddress host = remote.getAddress();
    long millis = Math.clamp(options.timeout().toMillis(), 1, Integer.MAX_VALUE);
    try (Arena arena = Arena.ofConfined()) {
      InetAddress source = device.paths.sourceFor(host);
      synchronized (device.lock) {
        peer = describe(remote);
        if (options.trafficClass() != 0) {
          setOption(RDMA_OPTION_ID_TOS, options.trafficClass(), 1);
        }
        if (!datagram) {
          setOption(RDMA_OPTION_ID_ACK_TIMEOUT, options.ackTimeout(), 1);
        }
        long from = source == null ? 0 : SockaddrCodec.write(source, 0, arena);
        long to = SockaddrCodec.write(host, remote.getPort(), arena);
        require("rdma_resolve_addr", from, to, millis);
      }
    }
    await(RDMA_CM_EVENT_ADDR_RESOLVED, deadline);
    synchronized (device.lock) {
      checkAlive();
      if (!isOnOurPort()) {
        throw new ConnectException(
            "The route to %s is not through %s.".formatted(peer, device.port().name()));
      }
      require("rdma_resolve_route", millis);
    }
    await(RDMA_CM_EVENT_ROUTE_RESOLVED, deadline);
  }

  /** Waits for an event until a time on the device's clock. */
  RdmaCmEvent await(int type, long deadline) throws IOException {
    try {
      ThreadParking.park(signal, () -> ended || has(type), deadline - device.clockNanos());
    } catch (InterruptedException e) {
      throw ThreadParking.interrupted("connecting to " + peer);
    }
    if (has(type)) {
      return requireNonNull(latest);
    }
    synchronized (device.lock) {
      checkAlive();
      throw new ConnectException(
          peer + " did not answer in time. Check that it has an RDMA device, and the network.");
    }
  }

  private boolean has(int type) {
    RdmaCmEvent event = latest;
    return event != null && event.type() == type;
  }

  long deadlineOf(ConnectOptions options) {
    return device.clockNanos()
        + Math.min(ThreadScheduler.nanos(options.timeout()), Long.MAX_VALUE / 2);
  }

  void onEvent(RdmaCmEvent event) {
    switch (event.type()) {
      case RDMA_CM_EVENT_ADDR_RESOLVED,
          RDMA_CM_EVENT_ROUTE_RESOLVED,
          RDMA_CM_EVENT_CONNECT_RESPONSE ->
          latest = event;
      case RDMA_CM_EVENT_ESTABLISHED -> {
        latest = event;
        established = !datagram;
      }
      case RDMA_CM_EVENT_ADDR_CHANGE, RDMA_CM_EVENT_TIMEWAIT_EXIT -> {}
      case RDMA_CM_EVENT_DISCONNECTED -> {
        established = true;
        if (!ended) {
          peerDisconnected = true;
          end(peer + " disconnected.");
          RDMACM.call("rdma_disconnect", pointer);
        }
        destroy();
      }
      default -> {
        ConnectException why = event.toException(peer, datagram);
        failure = why;
        end(String.valueOf(why.getMessage()));
        destroy();
      }
    }
    signal.wakeAll();
  }

  /** The peer's first request can overtake its confirmation, or stand in for one that was lost. */
  void onPeerHeard() {
    if (!established && !destroyed) {
      RDMACM.call("rdma_notify", pointer, IBV_EVENT_COMM_EST);
    }
  }

  void noteEstablished() {
    established = true;
  }

  boolean wasEstablished() {
    return established;
  }

  boolean hasEnded() {
    return ended;
  }

  boolean peerDisconnected() {
    return peerDisconnected;
  }

  private void end(String why) {
    if (queuePair != null) {
      queuePair.fail(why);
      queuePair = null;
    }
    ended = true;
    signal.wakeAll();
  }

  /** The queue pair has been reset or closed. */
  void letGo() {
    queuePair = null;
    disconnect();
  }

  /**
   * Ends the listener, look-up or connection. A connection's identifier stays until the peer has
   * confirmed.
   */
  void disconnect() {
    if (!ended) {
      end("The connection to " + peer + " was closed.");
      if (backlog != null) {
        backlog.rejectAll();
      }
      if (!established || RDMACM.call("rdma_disconnect", pointer).error() != 0) {
        destroy();
      }
    }
  }

  /** Refuses a request. */
  void reject(byte... data) {
    synchronized (device.lock) {
      if (!destroyed) {
        try (Arena arena = Arena.ofConfined()) {
          long address = arena.allocateFrom(ValueLayout.JAVA_BYTE, data).address();
          RDMACM.call("rdma_reject", pointer, address, data.length);
        }
        destroy();
      }
    }
  }

  void destroy() {
    synchronized (device.lock) {
      if (!destroyed) {
        destroyed = true;
        end("The connection to " + peer + " was given up.");
        device.connections.forget(this);
        RDMACM.call("rdma_destroy_id", pointer);
      }
    }
  }
}
