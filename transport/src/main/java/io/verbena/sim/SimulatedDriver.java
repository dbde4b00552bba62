package io.verbena.sim;

import static java.util.Objects.requireNonNull;

import io.verbena.device.EngineDriver;
import io.verbena.engine.Conductor;
import io.verbena.engine.DirectPath;
import io.verbena.engine.Engine;
import io.verbena.link.HopTelemetry;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.PacketBuffer;
import io.verbena.link.RoceFraming;
import io.verbena.link.Route;
import io.verbena.loop.SegmentMemory;
import io.verbena.memory.Memory;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.wait.WaitQueue;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Drives one device's engine on the simulated wire. */
final class SimulatedDriver implements EngineDriver {
  /** The virtual time that a poll of an empty queue takes. */
  private static final long POLL_NANOS = 1_000;

  /** As on sockets while a program polls, so that the simulator covers delayed ACKs. */
  private static final long ACK_DELAY_NANOS = 10_000;

  private static final int SOCKET_PACKETS = 3600;
  private static final long OFFLOAD_NANOS = 50_000;

  final PageFaults pageFaults = new PageFaults();

  private final Gid address;
  private final SimulatedLink link;
  private final CooperativeThreads threads;
  private final RoceFraming framing;

  /** The framing of the device's own address, and of each group that it has joined. */
  private final Map<Gid, RoceFraming> framings = new HashMap<>();

  private final InboundPacket inbound = new InboundPacket(PacketBuffer.allocate(1 << 16));

  private final ArrayDeque<SimulatedLink.Datagram> unread = new ArrayDeque<>();
  private long pausedUntil;
  private @Nullable DirectPath direct;

  @SuppressWarnings("NullAway.Init") // Set by start(), before any other call.
  private Engine engine;

  SimulatedDriver(Gid address, SimulatedLink link, CooperativeThreads threads) {
    this.address = address;
    this.link = link;
    this.threads = threads;
    this.framing = new RoceFraming(address, DeviceOptions.ROCE_V2_PORT, null);
    framings.put(address, framing);
  }

  boolean receives(Gid destination) {
    return framings.containsKey(destination);
  }

  @Override
  public void join(Gid group, int gidIndex) {
    framings.put(group, new RoceFraming(group, DeviceOptions.ROCE_V2_PORT, null));
  }

  @Override
  public void leave(Gid group, int gidIndex) {
    framings.remove(group);
  }

  Gid address() {
    return address;
  }

  /** Here a fault of the engine is thrown at the test, not turned into an event. */
  @Override
  public void start(Engine engine, Consumer<Throwable> onFailure) {
    this.engine = engine;
    engine.ackDelayNanos(ACK_DELAY_NANOS);
    engine.exposeFaults();
  }

  /** Lets the device's own connections pass the link by, as a device on sockets does. */
  void useDirectPath() {
    direct = new DirectPath(engine, link.out, null);
  }

  long nextDeadline() {
    return pausedUntil > 0 ? pausedUntil : engine.timers().nextDeadline();
  }

  /** Stops the device, as a signal or a collection would. Its socket keeps what it has room for. */
  void pause(long nanos) {
    pausedUntil = link.now() + nanos;
  }

  /** Takes packets of one size that came together, as UDP GRO joins them. */
  void receive(List<SimulatedLink.Datagram> train) {
    if (pausedUntil > 0) {
      train.stream().limit(SOCKET_PACKETS - unread.size()).forEach(unread::add);
      return;
    }
    SimulatedLink.Datagram datagram = train.getFirst();
    int length = datagram.bytes().length;
    for (int index = 0; index < train.size(); index++) {
      inbound.buffer().bytes().put(index * length, train.get(index).bytes());
    }
    inbound.origin(
        0, datagram.source().high(), datagram.source().low(), DeviceOptions.ROCE_V2_PORT);
    engine.timers().setTime(link.now());
    inbound.ipFields(datagram.trafficClass(), datagram.hopLimit());
    if (datagram.stamp() == null) {
      inbound.telemetry().clear();
    } else {
      inbound.telemetry().copyOf(datagram.stamp());
    }
    requireNonNull(framings.get(datagram.destination()))
        .split(inbound, 0, train.size() * length, length, engine);
  }

  void step() {
    if (pausedUntil > link.now()) {
      return;
    }
    pausedUntil = 0;
    while (!unread.isEmpty()) {
      receive(List.of(unread.remove()));
    }
    engine.timers().setTime(link.now());
    engine.timers().expire();
    flushAndUnlock();
  }

  @Override
  public void lock() {
    threads.checkCaller();
    engine.timers().setTime(link.now());
  }

  @Override
  public void flushAndUnlock() {
    OutboundBatch out = link.out;
    if (direct != null && (direct.isDelivering() || engine.isBusy())) {
      return;
    }
    while (pausedUntil == 0 && engine.wantsToTransmit()) {
      engine.transmit(out);
      for (int train = 0; train < out.endTrain(); train++) {
        if (out.route(train).isDirect()) {
          requireNonNull(direct).deliver(train, train + 1);
        } else {
          send(out, train);
          engine.sent(out, train, train + 1, DeviceOptions.ROCE_V2_PORT);
        }
      }
      out.taken(out.endTrain());
    }
  }

  private void send(OutboundBatch out, int train) {
    framing.seal(out, train, DeviceOptions.ROCE_V2_PORT);
    for (int at = 0; at < out.length(train); at += out.packetLength(train)) {
      byte[] bytes = new byte[Math.min(out.packetLength(train), out.length(train) - at)];
      out.buffer().bytes().get(out.offset(train) + at, bytes);
      Route route = out.route(train);
      link.send(
          new SimulatedLink.Datagram(
              address,
              route.destination(),
              route.trafficClass(),
              route.hopLimit(),
              bytes,
              route.wantsTelemetry() ? new HopTelemetry() : null));
    }
    engine.count(Counter.PACKETS_SENT, out.packets(train));
    engine.count(Counter.BYTES_SENT, out.length(train));
  }

  @Override
  public void poll() {
    threads.pass(POLL_NANOS);
  }

  @Override
  public long now() {
    return link.now();
  }

  @Override
  public boolean await(WaitQueue waiters, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return threads.await(ready, nanos);
  }

  @Override
  public void close() {
    link.detach(this);
  }

  @Override
  public Memory memoryOf(MemorySegment segment) {
    return new DeferredMemory(new SegmentMemory(segment), () -> pageFaults.check(engine.timers()));
  }

  @Override
  public Runnable fork(Runnable task) {
    return threads.start(task::run);
  }

  @Override
  public void restoreInterrupt() {
    Thread.currentThread().interrupt();
  }

  /** The work is done at once, so that a seed keeps its history, but its result takes a while. */
  @Override
  public <T> void offload(Supplier<T> work, Consumer<Supplier<T>> then) {
    Supplier<T> outcome = Conductor.outcomeOf(work);
    engine.timers().create(() -> then.accept(outcome)).startIn(OFFLOAD_NANOS);
  }
}
