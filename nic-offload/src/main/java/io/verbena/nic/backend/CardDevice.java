package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_DEVICE_XRC;
import static io.verbena.nic.abi.IbvConstants.RDMA_PS_TCP;
import static io.verbena.nic.abi.IbvConstants.RDMA_PS_UDP;

import io.verbena.connection.BlockingConnection;
import io.verbena.device.AsyncEventQueue;
import io.verbena.device.SegmentRegistration;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvStructs.DeviceAttr;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceChoice;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.ServiceListener;
import io.verbena.verbs.ThreadDomain;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.XrcDomain;
import io.verbena.wait.AsyncCall;
import io.verbena.wait.ThreadScheduler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One port of a card, as a device. */
final class CardDevice implements Device {

  /** Guards every verb but posting and polling, and the posting of a bind. */
  final Object lock = new Object();

  final CardContext card;
  final AhAttrCodec paths;
  final AsyncEventQueue events = new AsyncEventQueue();
  final CardThreadScheduler waiting = new CardThreadScheduler();
  final CardRegionIndex regions = new CardRegionIndex();

  /** All open objects, by their pointers. */
  final Map<Long, IbvObject> resources = new ConcurrentHashMap<>();

  final CardEventThread watcher;
  final CardQueuePairFactory queuePairs;
  final CardConnectionManager connections;
  private final CardPort port;
  private final DeviceChoice choice;
  private final CardPortCounters counters;
  private final CardProtectionDomain defaultDomain;
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile @Nullable String unusable;

  CardDevice(CardContext card, CardPort port, DeviceChoice choice) {
    this.card = card;
    this.port = port;
    this.choice = choice;
    paths = new AhAttrCodec(port);
    counters = new CardPortCounters(card.name, port.number);
    queuePairs = new CardQueuePairFactory(this);
    connections = new CardConnectionManager(this);
    defaultDomain = allocateProtectionDomain();
    watcher = new CardEventThread(this);
    watcher.start();
  }

  /** Makes an object under the lock, and keeps it until it or the device closes. */
  <T extends IbvObject> T make(Supplier<T> maker) {
    synchronized (lock) {
      checkUsable();
      T made = maker.get();
      resources.put(made.pointer, made);
      return made;
    }
  }

  boolean isUsable() {
    return unusable == null;
  }

  /** Empty while the device works. */
  String whyUnusable() {
    return Objects.requireNonNullElse(unusable, "");
  }

  void checkUsable() {
    String why = unusable;
    if (why != null) {
      throw VerbsErrors.closed(why);
    }
  }

  @Override
  public DeviceChoice choice() {
    return choice;
  }

  @Override
  public CardPort port() {
    return port;
  }

  @Override
  public long limit(Limit limit) {
    return switch (limit) {
      case PROTECTION_DOMAINS -> card.get(DeviceAttr.MAX_PD);
      case MEMORY_REGIONS -> card.get(DeviceAttr.MAX_MR);
      case MEMORY_WINDOWS -> card.get(DeviceAttr.MAX_MW);
      case SHARED_RECEIVE_QUEUES -> card.get(DeviceAttr.MAX_SRQ);
      case MULTICAST_GROUPS -> card.get(DeviceAttr.MAX_MCAST_GRP);
      case MULTICAST_GROUP_MEMBERS -> card.get(DeviceAttr.MAX_MCAST_QP_ATTACH);
      case COMPLETION_QUEUES -> card.get(DeviceAttr.MAX_CQ);
      case COMPLETION_QUEUE_ENTRIES -> card.get(DeviceAttr.MAX_CQE);
      case QUEUE_PAIRS -> card.get(DeviceAttr.MAX_QP);
      case WORK_REQUESTS -> card.get(DeviceAttr.MAX_QP_WR);
      case SCATTER_GATHER_ENTRIES -> card.get(DeviceAttr.MAX_SGE);
      case INLINE_BYTES -> queuePairs.mostInlineBytes();
      case MESSAGE_BYTES -> port.query(IbvStructs.PortAttr.MAX_MSG_SZ);
      case READS_AND_ATOMICS ->
          Math.min(card.get(DeviceAttr.MAX_QP_RD_ATOM), card.get(DeviceAttr.MAX_QP_INIT_RD_ATOM));
      case LISTENER_BACKLOG, PENDING_EVENTS -> DeviceLimits.of(limit);
      case MAD_AGENTS, RMPP_TRANSFER_BYTES, PENDING_MADS, PENDING_MAD_BYTES -> 0;
      // libibverbs has no number for these.
      case XRC_DOMAINS -> card.has(IBV_DEVICE_XRC) ? Long.MAX_VALUE : 0;
      case PENDING_CONNECTION_REQUESTS -> Long.MAX_VALUE;
    };
  }

  @Override
  public long counter(Counter counter) {
    return counter == Counter.EVENTS_LOST ? events.lost() : counters.get(counter);
  }

  @Override
  public long clockNanos() {
    return waiting.now();
  }

  @Override
  public CardProtectionDomain allocateProtectionDomain() {
    return make(() -> new CardProtectionDomain(this));
  }

  @Override
  public XrcDomain openXrcDomain() {
    return make(() -> new CardXrcDomain(this));
  }

  @Override
  public ThreadDomain allocateThreadDomain() {
    return make(() -> new CardThreadDomain(this));
  }

  @Override
  public MadAgent registerMadAgent(MadAgentOptions options) {
    throw VerbsErrors.unsupported(
        "libibverbs has no management datagrams, so %s has no MAD agents. Use the software device."
            .formatted(port.name()));
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries) {
    return make(() -> new CardCompletionQueue(this, entries, null));
  }

  @Override
  public Optional<AsyncEvent> nextEvent(Duration timeout) throws InterruptedException {
    return events.next(waiting, ThreadScheduler.nanos(timeout));
  }

  @Override
  public CardProtectionDomain defaultDomain() {
    return defaultDomain;
  }

  @Override
  public MemoryRegion allocate(long bytes, Access... access) {
    return SegmentRegistration.allocate(
        bytes,
        access,
        (what, arena) -> make(() -> new CardMemoryRegion(defaultDomain, what, arena)));
  }

  @Override
  public Listener listen(int number) throws IOException {
    return new CardListener(connections.listen(RDMA_PS_TCP, number));
  }

  @Override
  public ServiceListener listenForLookups(int number) throws IOException {
    return new CardServiceListener(connections.listen(RDMA_PS_UDP, number));
  }

  @Override
  public Connection connect(InetSocketAddress remote, ConnectOptions options) throws IOException {
    return connection(queuePair -> connect(queuePair, remote, options));
  }

  @Override
  public CardEndpoint connect(QueuePair queuePair, InetSocketAddress remote, ConnectOptions options)
      throws IOException {
    return CardEndpoint.connect(this, queuePair, remote, options);
  }

  @Override
  public DatagramService lookUp(InetSocketAddress remote, ConnectOptions options)
      throws IOException {
    return CardServiceListener.lookUp(this, remote, options);
  }

  @Override
  public <T> CompletableFuture<T> callAsync(Callable<T> calls) {
    return AsyncCall.start(waiting, calls);
  }

  /** Makes a connection of the convenient layer, on queues of its own. */
  Connection connection(BlockingConnection.Handshake handshake) throws IOException {
    CardThreadScheduler own = new CardThreadScheduler();
    return BlockingConnection.open(
        own,
        defaultDomain,
        (depth, handler) -> {
          CardCompletionQueue queue = make(() -> new CardCompletionQueue(this, 2 * depth, handler));
          own.drive(queue);
          try {
            return defaultDomain.createQueuePair(
                QueuePairOptions.rc(queue, queue)
                    .sendDepth(depth)
                    .receiveDepth(depth)
                    .signalAll(true));
          } catch (VerbsException e) {
            queue.close();
            throw e;
          }
        },
        handshake);
  }

  /** Refuses all verbs from now on, and ends every wait. */
  void stop(String why) {
    synchronized (lock) {
      if (unusable == null) {
        unusable = why;
        connections.shutDown();
        for (IbvObject resource : resources.values()) {
          if (resource instanceof CardQueuePair queuePair) {
            queuePair.abandon(why);
          }
        }
        for (IbvObject resource : resources.values()) {
          if (resource instanceof CardCompletionQueue queue) {
            queue.wake();
          }
        }
        events.close();
      }
    }
  }

  @Override
  public void close() {
    if (closing.getAndSet(true)) {
      return;
    }
    stop("The device is closed.");
    connections.linger();
    watcher.stop();
    synchronized (lock) {
      connections.close();
      resources.values().stream()
          .sorted(Comparator.comparing(resource -> resource.kind))
          .toList()
          .forEach(IbvObject::discard);
      watcher.close();
      card.close();
    }
  }
}
