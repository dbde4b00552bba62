package io.verbena.verbs;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/**
 * An RDMA device with one port. Closing it closes everything that was made from it. All methods of
 * a device and of its objects are safe to call from any thread.
 *
 * <p>{@link #allocate}, {@link #listen} and {@link #connect(InetSocketAddress)} are the convenient
 * layer, which blocks and suits virtual threads. The rest are plain verbs.
 */
public interface Device extends AutoCloseable {
  /**
   * Opens a device on the default route's interface; without one, on the first that leads to other
   * hosts; else on a free loopback address. It is the RDMA hardware of that interface, if there is
   * any. The software device shares UDP port 4791 with this user's other programs. If another user
   * has the port, no other host can connect to the device, and {@link Port#caveats} says so.
   */
  static Device open() throws IOException {
    return open(new DeviceOptions());
  }

  /**
   * Opens the device that {@link #choose} names.
   *
   * @throws BindException if the port is taken, or an address is not this host's
   */
  static Device open(DeviceOptions options) throws IOException {
    return Providers.devices().open(options);
  }

  /**
   * Says which device some options lead to, and why, without opening it.
   *
   * @throws IOException if they ask for hardware and for what only the software device has
   */
  static DeviceChoice choose(DeviceOptions options) throws IOException {
    return Providers.devices().choose(options);
  }

  /** The addresses of this host on which a device can open. */
  static List<GidEntry> usableAddresses() throws IOException {
    return Providers.devices().usableAddresses();
  }

  /** Which device this is, and why. */
  DeviceChoice choice();

  Port port();

  long limit(Limit limit);

  /**
   * A counter's value since the device opened. Hardware counts for all programs on its port.
   *
   * @throws VerbsException if the hardware has no such counter
   */
  long counter(Counter counter);

  /** The open queue pairs, oldest first. Only the software device lists them. */
  default List<QueuePairStatus> queuePairs() {
    return List.of();
  }

  /**
   * Shows all that the device does from now on to {@code tap}, in place of any earlier one.
   *
   * @throws VerbsException unless this is the software device
   */
  default void tap(Tap tap) {
    throw new VerbsException(
        VerbsException.Reason.UNSUPPORTED,
        "Only the software device sees its packets, and can be tapped.");
  }

  /** The clock of completion timestamps: nanoseconds since the device opened. */
  long clockNanos();

  ProtectionDomain allocateProtectionDomain();

  XrcDomain openXrcDomain();

  /**
   * Makes a domain for {@link ProtectionDomain#allocateParentDomain}.
   *
   * @throws VerbsException if the device has no thread domains
   */
  default ThreadDomain allocateThreadDomain() {
    throw new VerbsException(
        VerbsException.Reason.UNSUPPORTED, "The device has no thread domains.");
  }

  /**
   * Registers an agent for management datagrams.
   *
   * @throws VerbsException if another agent serves one of its methods
   */
  MadAgent registerMadAgent(MadAgentOptions options);

  /** Makes a completion queue that holds {@code entries} completions. One more overruns it. */
  CompletionQueue createCompletionQueue(int entries);

  /** Takes the oldest asynchronous event, waiting up to {@code timeout} for one. */
  Optional<AsyncEvent> nextEvent(Duration timeout) throws InterruptedException;

  /** The domain of the convenient layer's regions and connections. It closes with the device. */
  ProtectionDomain defaultDomain();

  /**
   * Allocates zeroed, page-aligned memory and registers it in the default domain, with {@link
   * Access#LOCAL_WRITE} and the given rights. Closing the region frees the memory.
   */
  MemoryRegion allocate(long bytes, Access... access);

  /**
   * Listens for connections on every address of the device.
   *
   * @param port a port of the RDMA connection manager, which is apart from TCP's and UDP's ports; 0
   *     picks a free one
   * @throws BindException if this device already listens there
   */
  Listener listen(int port) throws IOException;

  /**
   * Listens for XRC senders. These ports are apart from those of {@link #listen}, and are
   * librdmacm's {@code RDMA_PS_IB}. Take each request with {@link Listener#nextRequest}, and accept
   * it on a queue pair of an {@link XrcDomain}.
   *
   * @throws BindException if this device already listens there
   * @throws VerbsException unless this is the software device
   */
  default Listener listenForXrc(int port) throws IOException {
    throw new VerbsException(
        VerbsException.Reason.UNSUPPORTED,
        "Only the software device connects XRC through the connection manager. Use modify().");
  }

  /** Connects with default options. */
  default Connection connect(InetSocketAddress remote) throws IOException {
    return connect(remote, new ConnectOptions());
  }

  /**
   * Connects to a listener: Verbena's, or any librdmacm program's.
   *
   * @throws RejectedException if the peer refuses
   * @throws ConnectException if the peer does not answer in time
   */
  Connection connect(InetSocketAddress remote, ConnectOptions options) throws IOException;

  /**
   * Connects an RC queue pair of the caller's own, in RESET or INIT, and takes it to RTS. If that
   * fails, the queue pair is left in ERROR. An XRC sender reaches a port of {@link #listenForXrc}.
   *
   * @throws RejectedException if the peer refuses
   * @throws ConnectException if the peer does not answer in time
   */
  Endpoint connect(QueuePair queuePair, InetSocketAddress remote, ConnectOptions options)
      throws IOException;

  /** As {@link #connect(InetSocketAddress, ConnectOptions)}, by {@link #callAsync}. */
  default CompletableFuture<Connection> connectAsync(
      InetSocketAddress remote, ConnectOptions options) {
    return callAsync(() -> connect(remote, options));
  }

  /** As {@link #connect(QueuePair, InetSocketAddress, ConnectOptions)}, by {@link #callAsync}. */
  default CompletableFuture<Endpoint> connectAsync(
      QueuePair queuePair, InetSocketAddress remote, ConnectOptions options) {
    return callAsync(() -> connect(queuePair, remote, options));
  }

  /**
   * Makes blocking calls of this device on a thread of their own: a virtual thread, or in a
   * simulation a forked task. Cancelling the future, or failing it as {@code orTimeout} does,
   * interrupts them. A result that then comes too late is closed, if it is {@link AutoCloseable}.
   */
  <T> CompletableFuture<T> callAsync(Callable<T> calls);

  /**
   * Answers look-ups of a datagram service. These ports are apart from those of {@link #listen}.
   *
   * @throws BindException if this device already answers there
   */
  ServiceListener listenForLookups(int port) throws IOException;

  /**
   * Finds the UD queue pair behind an address and port. Of the options, the private data (up to 180
   * bytes), timeout, UDP port, traffic class and hop limit apply.
   *
   * @throws RejectedException if the peer refuses
   * @throws ConnectException if the peer does not answer in time
   */
  DatagramService lookUp(InetSocketAddress remote, ConnectOptions options) throws IOException;

  /** Tells connected peers, flushes outstanding work, and releases the sockets. */
  @Override
  void close();
}
