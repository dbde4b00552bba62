package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.cm.ConnectionManager;
import io.verbena.connection.BlockingConnection;
import io.verbena.engine.Engine;
import io.verbena.engine.Limits;
import io.verbena.engine.NumberTable;
import io.verbena.engine.PacketTarget;
import io.verbena.engine.Refusal;
import io.verbena.link.LocalPort;
import io.verbena.mad.Gsi;
import io.verbena.memory.Memory;
import io.verbena.memory.Regions;
import io.verbena.memory.SegmentMemory;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.Access;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.wait.Scheduler;
import io.verbena.wait.Signal;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The software device. */
public final class SoftDevice implements Device {
  /** How long closing waits for peers to confirm that they were told. */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final int PAGE = 4096;

  final Driver driver;
  final Engine engine;
  final Regions regions;
  final QpNumbers numbers;
  final Events events;
  final ConnectionManager connections;
  final Quota domainQuota = new Quota(Limit.PROTECTION_DOMAINS);
  final Quota regionQuota = new Quota(Limit.MEMORY_REGIONS);
  final Quota completionQueueQuota = new Quota(Limit.COMPLETION_QUEUES);
  final Quota queuePairQuota = new Quota(Limit.QUEUE_PAIRS);
  final Set<SoftQueuePair> queuePairs = new LinkedHashSet<>();
  final Set<SoftCompletionQueue> completionQueues = new LinkedHashSet<>();
  final Set<SoftRegion> allocated = new LinkedHashSet<>();

  private final LocalPort port;
  private final UnaryOperator<Memory> memoryAdapter;
  private final SoftDomain defaultDomain;
  private final Signal disconnected = new Signal();
  private volatile @Nullable String unusable;
  private boolean closed;

  /**
   * Makes a device and starts its driver.
   *
   * @param random the source of queue pair numbers, keys and PSNs
   * @param memoryAdapter wraps the memory of every region
   */
  public SoftDevice(
      LocalPort port, Driver driver, RandomGenerator random, UnaryOperator<Memory> memoryAdapter) {
    NumberTable<PacketTarget> targets = new NumberTable<>(random);
    this.port = port;
    this.driver = driver;
    this.memoryAdapter = memoryAdapter;
    regions = new Regions(random);
    engine = new Engine(targets, regions);
    numbers = new QpNumbers(targets, engine);
    events = new Events(engine.counters());
    Gsi gsi = new Gsi(engine);
    connections = new ConnectionManager(engine, gsi, port, random, disconnected::raise);
    gsi.serve(connections);
    targets.put(Mad.GSI_QP, gsi);
    defaultDomain = new SoftDomain(this);
    driver.start(engine, this::fail);
  }

  /** Runs a verb inside the engine, or refuses it if the device is closed. */
  <T> T call(Supplier<T> verb) {
    driver.enter();
    try {
      checkUsable();
      return verb.get();
    } finally {
      driver.exit();
    }
  }

  /** Runs a verb inside the engine, even if the device is closed. */
  void always(Runnable verb) {
    driver.enter();
    try {
      verb.run();
    } finally {
      driver.exit();
    }
  }

  void run(Runnable verb) {
    always(
        () -> {
          checkUsable();
          verb.run();
        });
  }

  void checkUsable() {
    String why = unusable;
    if (why != null) {
      throw Refusal.closed(why);
    }
  }

  boolean isUsable() {
    return unusable == null;
  }

  Memory memoryOf(MemorySegment segment) {
    return memoryAdapter.apply(new SegmentMemory(segment));
  }

  @Override
  public LocalPort port() {
    return port;
  }

  @Override
  public long limit(Limit limit) {
    return Limits.of(limit);
  }

  @Override
  public long counter(Counter counter) {
    return engine.counters().get(counter);
  }

  @Override
  public ProtectionDomain allocateProtectionDomain() {
    run(domainQuota::take);
    return new SoftDomain(this);
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries) {
    Refusal.checkRange("entries", entries, 1, limit(Limit.COMPLETION_QUEUE_ENTRIES));
    SoftCompletionQueue queue = new SoftCompletionQueue(this, entries);
    run(
        () -> {
          completionQueueQuota.take();
          completionQueues.add(queue);
        });
    return queue;
  }

  @Override
  public Optional<AsyncEvent> nextEvent(Duration timeout) throws InterruptedException {
    return events.next(driver, Scheduler.nanos(timeout));
  }

  @Override
  public SoftDomain defaultDomain() {
    return defaultDomain;
  }

  @Override
  public MemoryRegion allocate(long bytes, Access... access) {
    if (bytes < 0) {
      throw Refusal.invalid("Cannot allocate " + bytes + " bytes: use 0 or more.");
    }
    Set<Access> rights = EnumSet.of(Access.LOCAL_WRITE, access);
    Arena arena = Arena.ofShared();
    try {
      return defaultDomain.register(arena.allocate(bytes, PAGE), rights, arena);
    } catch (RuntimeException | OutOfMemoryError e) {
      arena.close();
      throw e;
    }
  }

  @Override
  public Listener listen(int number) throws IOException {
    return SoftListener.open(this, number);
  }

  @Override
  public Connection connect(InetSocketAddress remote, ConnectOptions options) throws IOException {
    return connection(queuePair -> connect(queuePair, remote, options));
  }

  @Override
  public SoftEndpoint connect(QueuePair queuePair, InetSocketAddress remote, ConnectOptions options)
      throws IOException {
    if (remote.isUnresolved()) {
      throw new UnknownHostException(
          "The name " + remote.getHostString() + " does not resolve to an address.");
    }
    InetAddress address = remote.getAddress();
    if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
      throw Refusal.invalid(
          "Cannot connect to " + address.getHostAddress() + ": use one host's own address.");
    }
    Gid gid = Gid.of(address);
    return SoftEndpoint.establish(
        this,
        queuePair,
        (qp, changed) -> connections.connect(qp, gid, remote.getPort(), options, changed));
  }

  /** Makes a connection of the convenient layer, on a queue pair of its own. */
  Connection connection(BlockingConnection.Handshake handshake) throws IOException {
    return BlockingConnection.open(driver, defaultDomain, defaultDomain::createFor, handshake);
  }

  private void fail(Throwable cause) {
    String why = "The device has failed, and has to be closed: " + cause;
    System.getLogger(Device.class.getName()).log(System.Logger.Level.ERROR, why, cause);
    events.add(AsyncEvent.Type.DEVICE_FATAL, this, why);
    connections.shutDown();
    stopWork(why);
  }

  private void stopWork(String why) {
    queuePairs.forEach(queuePair -> queuePair.fail(why));
    unusable = why;
    completionQueues.forEach(SoftCompletionQueue::wake);
    events.close();
  }

  @Override
  public void close() {
    List<CmId> parting = new ArrayList<>();
    List<SoftRegion> owned = new ArrayList<>();
    driver.enter();
    try {
      if (closed) {
        return;
      }
      closed = true;
      parting.addAll(connections.shutDown());
      stopWork("The device is closed.");
      owned.addAll(allocated);
    } finally {
      driver.exit();
    }
    try {
      driver.await(disconnected, () -> parting.stream().allMatch(CmId::hasEnded), LINGER_NANOS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      driver.close();
      owned.forEach(SoftRegion::close);
    }
  }
}
