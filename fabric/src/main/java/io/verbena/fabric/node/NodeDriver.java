package io.verbena.fabric.node;

import static java.util.Objects.requireNonNull;

import io.verbena.device.EngineDriver;
import io.verbena.engine.Engine;
import io.verbena.loop.AddressSpaceMemory;
import io.verbena.loop.ThreadParking;
import io.verbena.memory.Memory;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import io.verbena.wait.WaitQueue;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts one node's engine on the loop that all of a process's nodes share. */
final class NodeDriver implements EngineDriver {
  private final NodeContext context;
  private final EngineDriver loop;
  private @Nullable Engine engine;
  private Consumer<Throwable> onFailure = _ -> {};
  private Runnable onClose = () -> {};

  NodeDriver(NodeContext context) {
    this.context = context;
    loop = context.loop();
  }

  @Override
  public Timers timers() {
    return context.scheduler().timers();
  }

  @Override
  public void start(Engine engine, Consumer<Throwable> onFailure) {
    this.engine = engine;
    this.onFailure = onFailure;
  }

  Engine engine() {
    return requireNonNull(engine);
  }

  void fail(Throwable cause) {
    onFailure.accept(cause);
  }

  void onClose(Runnable action) {
    onClose = action;
  }

  @Override
  public void lock() {
    loop.lock();
  }

  @Override
  public void flushAndUnlock() {
    loop.flushAndUnlock();
  }

  @Override
  public void poll() {
    loop.poll();
  }

  @Override
  public void stopPolling() {
    loop.stopPolling();
  }

  /** The switches decide which groups reach a port. */
  @Override
  public void join(Gid group, int gidIndex) {}

  @Override
  public void leave(Gid group, int gidIndex) {}

  @Override
  public long now() {
    return loop.now();
  }

  @Override
  public boolean await(WaitQueue waiters, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return loop.await(waiters, ready, nanos);
  }

  @Override
  public boolean awaitCompletion(WaitQueue waiters, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return loop.awaitCompletion(waiters, ready, nanos);
  }

  @Override
  public void close() {
    onClose.run();
  }

  @Override
  public Memory addressSpace() {
    return new AddressSpaceMemory();
  }

  @Override
  public Memory memoryOf(MemorySegment segment) {
    return loop.memoryOf(segment);
  }

  @Override
  public Runnable fork(Runnable task) {
    return ThreadParking.fork(task);
  }

  @Override
  public void restoreInterrupt() {
    Thread.currentThread().interrupt();
  }

  @Override
  public <T> void offload(Supplier<T> work, Consumer<Supplier<T>> then) {
    loop.offload(work, then);
  }
}
