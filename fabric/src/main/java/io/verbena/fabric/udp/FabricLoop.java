package io.verbena.fabric.udp;

import io.verbena.congestion.ExtensionOffer;
import io.verbena.engine.Engine;
import io.verbena.fabric.cable.NodeScheduler;
import io.verbena.fabric.cable.UdpCableTable;
import io.verbena.fabric.node.ChannelAdapter;
import io.verbena.fabric.node.FabricNode;
import io.verbena.fabric.node.NodeContext;
import io.verbena.link.AdapterDirectory;
import io.verbena.link.IbFraming;
import io.verbena.link.OutboundBatch;
import io.verbena.loop.EventLoop;
import io.verbena.loop.IoModeSelector;
import io.verbena.loop.LoopReceiver;
import io.verbena.loop.LoopTransmitter;
import io.verbena.loop.NettyLoop;
import io.verbena.loop.PollSource;
import io.verbena.loop.PollSourceReceiver;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.resource.NumberTable;
import io.verbena.timer.Timers;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Tap;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Runs all the nodes that one process has of a soft fabric, on one thread and under one lock. */
public final class FabricLoop implements AutoCloseable {
  /**
   * What a process has to know of its fabric.
   *
   * @param address where its cables end; port 0 picks a free one
   * @param fingerprint is the same in all processes of the fabric
   * @param options for the devices of its nodes
   */
  public record Plan(
      InetSocketAddress address,
      int fingerprint,
      Mtu mtu,
      AdapterDirectory directory,
      DeviceOptions options) {}

  private final Plan plan;
  private final CableSocket socket;
  private final NodeScheduler scheduler;
  private final UdpCableTable cables;
  private final PollSourceReceiver pollSources;
  private final EventLoop loop;
  private final NodeContext context;
  private final List<FabricNode> nodes = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

  /** Opens the socket and starts the thread. Warnings come from inside the loop. */
  public FabricLoop(Plan plan, Consumer<String> warnings) throws IOException {
    this.plan = plan;
    IoMode io = IoModeSelector.choose(plan.options().io().filter(IoMode.NIO::equals));
    SecureRandom random = new SecureRandom();
    Timers timers = new Timers();
    socket = CableSocket.open(plan.address(), io);
    scheduler = new NodeScheduler(timers, new SplittableRandom(random.nextLong()));
    cables = new UdpCableTable(scheduler, socket, plan.fingerprint(), plan.mtu(), warnings);
    pollSources = new PollSourceReceiver(new CableReceiver());
    loop =
        new EventLoop("verbena-fabric", io, System.nanoTime(), pollSources, new NodeTransmitter());
    // This engine has no queue pairs. It is how the loop keeps the time for all the others.
    Engine clock =
        new Engine(
            new NumberTable<>(random),
            new MemoryKeyTable(random),
            new AtomicInteger(),
            timers,
            loop,
            new ExtensionOffer(plan.options(), false));
    context =
        new NodeContext(
            scheduler,
            loop,
            clock::ackDelayNanos,
            plan.directory(),
            io,
            plan.mtu(),
            plan.options(),
            random,
            new OutboundBatch(),
            new IbFraming(),
            new ArrayDeque<>());
    loop.start(clock, failure::complete);
    loop.activate();
  }

  private final class CableReceiver implements LoopReceiver {
    private volatile boolean registered;

    @Override
    public boolean receive(Engine engine, boolean thorough) {
      return socket.receive(cables);
    }

    @Override
    public void updateRegistrations(NettyLoop netty) {
      if (!registered) {
        socket.register(netty);
        registered = true;
      }
    }

    @Override
    public boolean awaitPacket(long nanos) {
      return socket.awaitPacket(nanos);
    }

    @Override
    public boolean hasPendingWork() {
      return !registered;
    }

    @Override
    public void release(NettyLoop netty) {
      socket.release();
    }

    @Override
    public void close() {
      socket.close();
    }
  }

  private final class NodeTransmitter implements LoopTransmitter {
    @Override
    public boolean hasWork(Engine engine) {
      return scheduler.hasWork() || socket.hasUnsent();
    }

    /** A verb that is called from inside one node must not lead into another. */
    @Override
    public boolean transmit(Engine engine) {
      if (loop.isNested()) {
        return false;
      }
      boolean worked = scheduler.run();
      socket.flush();
      return worked;
    }
  }

  /** Runs an action inside the loop, and then moves the packets that it caused. */
  public void run(Runnable action) {
    call(
        () -> {
          action.run();
          return action;
        });
  }

  public <T> T call(Supplier<T> action) {
    loop.lock();
    try {
      return action.get();
    } finally {
      loop.flushAndUnlock();
    }
  }

  /** Gives the thread a second source of work. Once, and only on Linux. */
  public void setPollSource(PollSource source) {
    run(() -> pollSources.setPollSource(source));
  }

  /** Makes a node, inside the loop. */
  public <N extends FabricNode> N add(Function<NodeContext, N> make) {
    N node = call(() -> make.apply(context));
    nodes.add(node);
    return node;
  }

  public List<FabricNode> nodes() {
    return Collections.unmodifiableList(nodes);
  }

  public List<ChannelAdapter> adapters() {
    return nodes.stream()
        .filter(ChannelAdapter.class::isInstance)
        .map(ChannelAdapter.class::cast)
        .toList();
  }

  /** The cables to other processes, for use inside the loop. */
  public UdpCableTable cables() {
    return cables;
  }

  /** The nodes' timers, for use inside the loop. */
  public Timers timers() {
    return scheduler.timers();
  }

  /** The packets that wait in any queue of this process. For use inside the loop. */
  public int packetsInFlight() {
    return scheduler.pool().inUse();
  }

  /** As {@link NodeScheduler#tap}. */
  public void tap(Tap tap, boolean everyVcrc) {
    run(() -> scheduler.tap(tap, everyVcrc));
  }

  public Plan plan() {
    return plan;
  }

  public int udpPort() {
    return socket.udpPort();
  }

  /** Completes if the loop stops because of a fault. */
  public CompletionStage<Throwable> failure() {
    return failure;
  }

  /** Tells the far ends that their links are going down, and stops. */
  @Override
  public void close() {
    run(cables::dropAll);
    loop.close();
  }
}
