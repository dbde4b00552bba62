package io.verbena.sim;

import static java.util.Objects.requireNonNull;

import io.verbena.device.EngineDriver;
import io.verbena.engine.Engine;
import io.verbena.link.HopTelemetry;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.PacketBuffer;
import io.verbena.link.RoceFraming;
import io.verbena.link.Route;
import io.verbena.loop.SegmentMemory;
import io.verbena.loop.ThreadParking;
import io.verbena.memory.Memory;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.wait.WaitQueue;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Drives one device's engine on the simulated wire. */
final class SimulatedDriver implements EngineDriver {
  /** The virtual time that a poll of an empty queue takes. */
  private static final long POLL_NANOS = 1_000;

  /** As on sockets while a program polls, so that the simulator covers delayed ACKs. */
  private static final long ACK_DELAY_NANOS = 10_000;

  private final Gid address;
  private final SimulatedLink wire;
  private final CooperativeThreads turns;
  private final RoceFraming framing;

  /** For the station's own address, and for each group that it has joined. */
  private final Map<Gid, RoceFraming> heard = new HashMap<>();

  private final InboundPacket arrival = new InboundPacket(PacketBuffer.allocate(1 << 13));

  @SuppressWarnings("NullAway.Init") // Set by start(), before any other call.
  private Engine engine;

  SimulatedDriver(Gid address, SimulatedLink wire, CooperativeThreads turns) {
    this.address = address;
    this.wire = wire;
    this.turns = turns;
    this.framing = new RoceFraming(address, DeviceOptions.ROCE_V2_PORT);
    heard.put(address, framing);
  }

  boolean hears(Gid destination) {
    return heard.containsKey(destination);
  }

  @Override
  public void join(Gid group, int gidIndex) {
    heard.put(group, new RoceFraming(group, DeviceOptions.ROCE_V2_PORT));
  }

  @Override
  public void leave(Gid group) {
    heard.remove(group);
  }

  Gid address() {
    return address;
  }

  /** Here a fault of the engine is thrown at the test, not turned into an event. */
  @Override
  public void start(Engine engine, Consumer<Throwable> onFailure) {
    this.engine = engine;
    engine.ackDelayNanos(ACK_DELAY_NANOS);
  }

  long nextDeadline() {
    return engine.timers().nextDeadline();
  }

  void receive(SimulatedLink.Datagram datagram) {
    int length = datagram.bytes().length;
    arrival.buffer().bytes().put(0, datagram.bytes());
    arrival.origin(
        0, datagram.source().high(), datagram.source().low(), DeviceOptions.ROCE_V2_PORT);
    engine.timers().setTime(wire.now());
    arrival.ipFields(datagram.trafficClass(), datagram.hopLimit());
    if (datagram.stamp() == null) {
      arrival.telemetry().clear();
    } else {
      arrival.telemetry().copyOf(datagram.stamp());
    }
    requireNonNull(heard.get(datagram.destination())).split(arrival, 0, length, length, engine);
  }

  void step() {
    engine.timers().setTime(wire.now());
    engine.timers().expire();
    flushAndUnlock();
  }

  @Override
  public void lock() {
    turns.checkCaller();
    engine.timers().setTime(wire.now());
  }

  @Override
  public void flushAndUnlock() {
    OutboundBatch out = wire.out;
    while (engine.wantsToTransmit()) {
      engine.transmit(out);
      for (int train = 0; train < out.endTrain(); train++) {
        send(out, train);
      }
      engine.sent(out, 0, out.endTrain(), DeviceOptions.ROCE_V2_PORT);
      out.taken(out.endTrain());
    }
  }

  private void send(OutboundBatch out, int train) {
    framing.seal(out, train);
    for (int at = 0; at < out.length(train); at += out.packetLength(train)) {
      byte[] bytes = new byte[Math.min(out.packetLength(train), out.length(train) - at)];
      out.buffer().bytes().get(out.offset(train) + at, bytes);
      Route route = out.route(train);
      wire.send(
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
    turns.pass(POLL_NANOS);
  }

  @Override
  public long now() {
    return wire.now();
  }

  @Override
  public boolean await(WaitQueue signal, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return turns.await(ready, nanos);
  }

  @Override
  public boolean awaitCompletion(WaitQueue signal, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return turns.await(ready, nanos);
  }

  @Override
  public void close() {
    wire.detach(this);
  }

  @Override
  public InterruptedIOException interrupted(String during) {
    return ThreadParking.interrupted(during);
  }

  @Override
  public Memory memoryOf(MemorySegment segment) {
    return new DeferredMemory(new SegmentMemory(segment));
  }
}
