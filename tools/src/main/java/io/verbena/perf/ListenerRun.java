package io.verbena.perf;

import io.verbena.verbs.Access;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/** The listener's side of one client's run. */
final class ListenerRun {
  private static final long TICK_NANOS = PerfControlProtocol.TICK.toNanos();

  private final PerfResources resources;
  private final Listener listener;
  private final PerfHandshake hello;
  private final MemoryRegion region;
  private final ListenerControlConnection control;
  private final ListenerQueuePair[] qps;
  private final boolean answers;
  private long nextTick = System.nanoTime();

  /** Allocates all that the run needs, so that a failure can still be a refusal. */
  ListenerRun(PerfResources resources, Listener listener, PerfHandshake hello) throws IOException {
    this.resources = resources;
    this.listener = listener;
    this.hello = hello;
    PerfWorkload workload = hello.workload();
    answers = workload.isAnswered();
    region = resources.allocate(workload.listenerBytes(), rights(workload.operation()));
    if (workload.verify() && workload.operation() == PerfOperation.READ) {
      VerifiedPayload.fill(region.segment(), 0, region.length(), 0);
    }
    control = new ListenerControlConnection(resources);
    qps = new ListenerQueuePair[workload.queuePairs()];
    Arrays.setAll(qps, i -> new ListenerQueuePair(resources, workload, i, region));
  }

  private static Access rights(PerfOperation operation) {
    return switch (operation) {
      case WRITE -> Access.REMOTE_WRITE;
      case READ -> Access.REMOTE_READ;
      case ATOMIC -> Access.REMOTE_ATOMIC;
      case SEND -> Access.LOCAL_WRITE;
    };
  }

  /** Accepts the client's connections, and serves them until it disconnects. */
  void serve(ConnectRequest first) throws IOException {
    accept(first, control.queuePair());
    for (int i = 0; i < qps.length; i++) {
      accept(awaitQp(i), qps[i].queuePair());
    }
    try {
      while (true) {
        step();
      }
    } catch (PerfResources.DisconnectedException _) {
      // The client ends its run by disconnecting.
    }
  }

  private void accept(ConnectRequest request, QueuePair queuePair) throws IOException {
    resources.own(request.accept(queuePair, resources.connectOptions(region.remote().toBytes())));
  }

  private ConnectRequest awaitQp(int qpIndex) throws IOException {
    byte[] expected = hello.forQp(qpIndex).toBytes();
    long giveUp = System.nanoTime() + PerfControlProtocol.TIMEOUT.toNanos();
    while (System.nanoTime() - giveUp < 0) {
      Optional<ConnectRequest> next = listener.nextRequest(PerfControlProtocol.TICK);
      if (next.isPresent()) {
        if (Arrays.equals(Arrays.copyOf(next.get().privateData(), expected.length), expected)) {
          return next.get();
        }
        next.get().reject(PerfRejection.BUSY.toBytes());
      }
    }
    throw new IOException("It connected only %d of %d queue pairs.".formatted(qpIndex, qps.length));
  }

  private void step() throws IOException {
    resources.poll(qps, control);
    if (answers) {
      for (ListenerQueuePair qp : qps) {
        qp.answer();
      }
    }
    long now = System.nanoTime();
    if (now - nextTick >= 0) {
      nextTick = now + TICK_NANOS;
      tick();
    }
  }

  private void tick() throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("The listener was stopped.");
    }
    control.tick();
    listener
        .nextRequest(Duration.ZERO)
        .ifPresent(other -> other.reject(PerfRejection.BUSY.toBytes()));
  }
}
