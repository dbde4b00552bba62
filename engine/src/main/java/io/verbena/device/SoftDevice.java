package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.cm.ConnectionManager;
import io.verbena.cm.ResolvedPath;
import io.verbena.congestion.ExtensionOffer;
import io.verbena.connection.BlockingConnection;
import io.verbena.engine.Conductor;
import io.verbena.engine.Engine;
import io.verbena.engine.PacketTarget;
import io.verbena.link.LocalPort;
import io.verbena.link.RocePort;
import io.verbena.mad.EchoResponder;
import io.verbena.mad.ExtensionNegotiator;
import io.verbena.mad.MadService;
import io.verbena.mad.PerformanceAgent;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.resource.DeviceLimits;
import io.verbena.resource.NumberTable;
import io.verbena.resource.Quota;
import io.verbena.spi.ExplainedChoice;
import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import io.verbena.ud.MulticastGroups;
import io.verbena.verbs.Access;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceChoice;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Limit;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairStatus;
import io.verbena.verbs.ServiceListener;
import io.verbena.verbs.Tap;
import io.verbena.wait.AsyncCall;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The software device, which makes the verbs objects. An {@link EngineDriver} runs each of its
 * engines.
 */
public final class SoftDevice implements Device {
  /** How long closing waits for peers to confirm that they were told. */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Takes something inside the first engine, or null if another thread was faster. */
  interface Taker<T> {
    @Nullable T take() throws IOException;
  }

  /** The first loop's driver. All below is used inside that loop's engine. */
  final EngineDriver driver;

  final EngineGroup loops;
  final MemoryKeyTable regions;
  final QpNumberAllocator numbers;
  final AsyncEventQueue events = new AsyncEventQueue();
  final MadService mads;
  final ExtensionNegotiator extensions;
  final ConnectionManager connections;
  final MulticastGroups groups;
  final Set<SoftMadAgent> agents = new LinkedHashSet<>();
  final Set<SoftQueuePair> queuePairs = new LinkedHashSet<>();
  final Set<HeapCompletionQueue> completionQueues = new LinkedHashSet<>();
  final Set<SoftMemoryRegion> allocated = new LinkedHashSet<>();

  private final Map<Limit, Quota> quotas = new EnumMap<>(Limit.class);
  private final RandomGenerator random;
  private final LocalPort port;

  private final SoftProtectionDomain defaultDomain;
  private final WaitQueue disconnected = new WaitQueue();
  private volatile @Nullable String unusable;
  private volatile DeviceChoice choice =
      ExplainedChoice.software("It is part of a simulation, a fabric or a daemon.");
  private boolean closed;

  /**
   * Makes a device and starts its drivers, one for each event loop.
   *
   * @param random the source of queue pair numbers, keys and PSNs
   * @param options of which only selective repeat and congestion control are read here
   */
  public SoftDevice(
      LocalPort port,
      List<? extends EngineDriver> drivers,
      RandomGenerator random,
      DeviceOptions options) {
    NumberTable<PacketTarget> targets = new NumberTable<>(random);
    this.port = port;
    this.driver = drivers.getFirst();
    this.random = random;

    regions = new MemoryKeyTable(random);
    ExtensionOffer offer = new ExtensionOffer(options, port.stampsTelemetry());
    loops = new EngineGroup(drivers, targets, regions, offer);
    numbers = new QpNumberAllocator(targets, loops, port.share());
    Engine first = loops.first().engine();
    mads = new MadService(first, targets, port, random);
    extensions = new ExtensionNegotiator(mads, first, port);
    port.watch((type, explanation) -> events.add(type, this, explanation));
    if (port instanceof RocePort roce) {
      PerformanceAgent.register(mads, 1, 1, (_, counter) -> counter.sum(loops::count));
      EchoResponder.register(mads, roce);
    }
    connections = new ConnectionManager(first.timers(), mads, port, random, disconnected::wakeAll);
    groups = new MulticastGroups(first.counters());
    targets.put(QueuePair.MULTICAST, groups);
    defaultDomain = new SoftProtectionDomain(this);
    quota(Limit.PROTECTION_DOMAINS).giveBack(); // Programs may have the full limit beside this one.
    loops.start(this::fail);
  }

  // The daemon and the fabric run inside the first engine, and reach these there.

  public Timers timers() {
    return loops.first().engine().timers();
  }

  public Conductor conductor() {
    return driver;
  }

  public DeviceLoop loop(int index) {
    return new DeviceLoop(loops, index);
  }

  public MadService mads() {
    return mads;
  }

  public ConnectionManager connections() {
    return connections;
  }

  public boolean hasQueuePairs() {
    return !queuePairs.isEmpty();
  }

  Quota quota(Limit limit) {
    return quotas.computeIfAbsent(limit, Quota::new);
  }

  /** Waits until {@code ready}, and takes something; nothing on timeout. */
  <T> Optional<T> take(WaitQueue signal, BooleanSupplier ready, long nanos, Taker<T> taker)
      throws IOException, InterruptedException {
    long start = driver.now();
    T taken = null;
    while (taken == null && driver.await(signal, ready, nanos - (driver.now() - start))) {
      driver.lock();
      try {
        taken = taker.take();
      } finally {
        driver.flushAndUnlock();
      }
    }
    return Optional.ofNullable(taken);
  }

  /** Runs a verb inside the engine, or refuses it if the device is closed. */
  <T> T call(Supplier<T> verb) {
    driver.lock();
    try {
      checkUsable();
      return verb.get();
    } finally {
      driver.flushAndUnlock();
    }
  }

  /**
   * Runs an action inside the first engine, even if the device is closed, and sends what it caused.
   */
  public void runLocked(Runnable verb) {
    loops.first().run(verb);
  }

  void run(Runnable verb) {
    runLocked(
        () -> {
          checkUsable();
          verb.run();
        });
  }

  void checkUsable() {
    String why = unusable;
    if (why != null) {
      throw VerbsErrors.closed(why);
    }
  }

  boolean isUsable() {
    return unusable == null;
  }

  /** Notes why it was this device that was opened. */
  public SoftDevice chosenAs(DeviceChoice why) {
    choice = why;
    return this;
  }

  @Override
  public DeviceChoice choice() {
    return choice;
  }

  @Override
  public LocalPort port() {
    return port;
  }

  @Override
  public long limit(Limit limit) {
    return DeviceLimits.of(limit);
  }

  @Override
  public long counter(Counter counter) {
    return counter == Counter.EVENTS_LOST ? events.lost() : loops.count(counter);
  }

  @Override
  public List<QueuePairStatus> queuePairs() {
    List<QueuePairStatus> all = new ArrayList<>();
    runLocked(() -> queuePairs.forEach(queuePair -> queuePair.reportIn(all)));
    return all;
  }

  @Override
  public void tap(Tap tap) {
    runLocked(() -> loops.all().forEach(loop -> loops.within(loop, () -> loop.engine().tap(tap))));
  }

  @Override
  public long clockNanos() {
    return driver.now();
  }

  @Override
  public SoftProtectionDomain allocateProtectionDomain() {
    return call(() -> new SoftProtectionDomain(this));
  }

  @Override
  public SoftXrcDomain openXrcDomain() {
    return call(() -> new SoftXrcDomain(this, random));
  }

  @Override
  public SoftThreadDomain allocateThreadDomain() {
    return call(() -> new SoftThreadDomain(this));
  }

  @Override
  public MadAgent registerMadAgent(MadAgentOptions options) {
    return call(() -> new SoftMadAgent(this, options));
  }

  @Override
  public CompletionQueue createCompletionQueue(int entries) {
    return call(() -> new HeapCompletionQueue(this, entries));
  }

  @Override
  public Optional<AsyncEvent> nextEvent(Duration timeout) throws InterruptedException {
    return events.next(driver, ThreadScheduler.nanos(timeout));
  }

  @Override
  public SoftProtectionDomain defaultDomain() {
    return defaultDomain;
  }

  @Override
  public MemoryRegion allocate(long bytes, Access... access) {
    return SegmentRegistration.allocate(
        bytes, access, (what, arena) -> SoftMemoryRegion.register(defaultDomain, what, arena));
  }

  @Override
  public Listener listen(int number) throws IOException {
    return new SoftListener(BlockingCmListener.open(this, connections.ports(), number));
  }

  @Override
  public Listener listenForXrc(int number) throws IOException {
    return new SoftListener(BlockingCmListener.open(this, connections.xrcPorts(), number));
  }

  @Override
  public ServiceListener listenForLookups(int number) throws IOException {
    return new SoftServiceListener(
        BlockingCmListener.open(this, connections.sidr().ports(), number));
  }

  @Override
  public DatagramService lookUp(InetSocketAddress remote, ConnectOptions options)
      throws IOException {
    return SoftServiceListener.lookUp(
        this, BlockingPathResolver.find(this, remote, 0, options), remote.getPort(), options);
  }

  @Override
  public Connection connect(InetSocketAddress remote, ConnectOptions options) throws IOException {
    return connection(queuePair -> connect(queuePair, remote, options));
  }

  @Override
  public SoftEndpoint connect(QueuePair queuePair, InetSocketAddress remote, ConnectOptions options)
      throws IOException {
    int pkeyIndex =
        SameDeviceCheck.own(this, SoftQueuePair.class, "queuePair", queuePair)
            .query(Attribute.PKEY_INDEX)
            .orElse(0);
    ResolvedPath path = BlockingPathResolver.find(this, remote, pkeyIndex, options);
    return SoftEndpoint.establish(
        this,
        queuePair,
        ThreadScheduler.FOR_EVER,
        (qp, changed) -> connections.connect(qp, path, remote.getPort(), options, changed));
  }

  @Override
  public <T> CompletableFuture<T> callAsync(Callable<T> calls) {
    return AsyncCall.start(driver, calls);
  }

  /** Makes a connection of the convenient layer, on a queue pair of its own. */
  Connection connection(BlockingConnection.Handshake handshake) throws IOException {
    return BlockingConnection.open(
        driver,
        defaultDomain,
        (depth, handler) ->
            call(() -> QueuePairFactory.forConnection(defaultDomain, depth, handler)),
        handshake);
  }

  private void fail(Throwable cause) {
    String why = "The device has failed, and has to be closed: " + cause;
    System.getLogger(Device.class.getName()).log(System.Logger.Level.ERROR, why, cause);
    events.add(AsyncEvent.Type.DEVICE_FATAL, this, why);
    runLocked(
        () -> {
          connections.shutDown();
          stopWork(why);
        });
  }

  private void stopWork(String why) {
    queuePairs.forEach(queuePair -> queuePair.fail(why));
    List.copyOf(agents).forEach(SoftMadAgent::close);
    unusable = why;
    completionQueues.forEach(HeapCompletionQueue::wake);
    events.close();
  }

  @Override
  public void close() {
    List<CmId> disconnecting = new ArrayList<>();
    List<SoftMemoryRegion> owned = new ArrayList<>();
    driver.lock();
    try {
      if (closed) {
        return;
      }
      closed = true;
      disconnecting.addAll(connections.shutDown());
      stopWork("The device is closed.");
      owned.addAll(allocated);
    } finally {
      driver.flushAndUnlock();
    }
    try {
      driver.await(
          disconnected, () -> disconnecting.stream().allMatch(CmId::hasEnded), LINGER_NANOS);
    } catch (InterruptedException e) {
      driver.restoreInterrupt();
    } finally {
      loops.close();
      owned.forEach(SoftMemoryRegion::close);
    }
  }

  public MemoryKeyTable keys() {
    return regions;
  }
}
