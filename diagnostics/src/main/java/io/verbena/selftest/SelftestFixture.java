package io.verbena.selftest;

import io.verbena.nic.backend.LibibverbsBackend;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Port;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.Slice;
import io.verbena.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;

/** What one check works with. It closes all that it made, which must succeed. */
final class SelftestFixture implements AutoCloseable {
  /** How long anything may take, even on an emulated machine. */
  static final Duration TIMEOUT = Duration.ofSeconds(20);

  /** How long to wait for what must not happen. */
  static final Duration QUIET = Duration.ofMillis(20);

  static final Access[] REMOTE = {Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC};

  /** A device did something other than the API says. */
  static final class CheckFailure extends RuntimeException {
    CheckFailure(String message) {
      super(message);
    }
  }

  /** Two ends that are connected to each other. */
  record Pair(SelftestQueuePair near, SelftestQueuePair far) {}

  final Device device;

  /** What the report shows under a check that has passed. */
  String finding = "";

  private final Deque<AutoCloseable> made = new ArrayDeque<>();

  SelftestFixture(Device device) {
    this.device = device;
  }

  static void expect(String what, Object found, Object wanted) {
    if (!Objects.deepEquals(found, wanted)) {
      throw new CheckFailure(
          found instanceof byte[] bytes && wanted instanceof byte[] others
              ? "%s differs at byte %d.".formatted(what, Arrays.mismatch(bytes, others))
              : "%s is %s, and should be %s.".formatted(what, found, wanted));
    }
  }

  static <T extends Exception> T expectThrown(String what, Class<T> type, Callable<?> action)
      throws Exception {
    try {
      action.call();
    } catch (Exception e) {
      if (type.isInstance(e)) {
        return type.cast(e);
      }
      throw e;
    }
    throw new CheckFailure(what + " succeeded, and should throw " + type.getSimpleName() + ".");
  }

  static void expectRefused(String what, VerbsException.Reason reason, Runnable verb)
      throws Exception {
    VerbsException refusal = expectThrown(what, VerbsException.class, Executors.callable(verb));
    expect("The refusal \"" + refusal.getMessage() + "\"", refusal.reason(), reason);
  }

  static byte[] bytesOf(Slice slice) {
    return slice.segment().toArray(ValueLayout.JAVA_BYTE);
  }

  /** Fills a slice with bytes that depend on its place, and returns them. */
  static byte[] fill(Slice slice) {
    byte[] bytes = new byte[(int) slice.length()];
    new SplittableRandom(slice.offset() + slice.length()).nextBytes(bytes);
    slice.segment().copyFrom(MemorySegment.ofArray(bytes));
    return bytes;
  }

  <T extends AutoCloseable> T own(T thing) {
    made.push(thing);
    return thing;
  }

  /**
   * Linux rxe is known to have other statuses here: on it that is noted, and elsewhere it fails.
   */
  void expectUnlessRxe(CompletionStatus found, CompletionStatus standard) {
    if (found != standard) {
      String departure = "The status is %s, not %s.".formatted(found, standard);
      if (!LibibverbsBackend.isRxe(device)) {
        throw new CheckFailure(departure);
      }
      finding = (finding + " " + departure).strip();
    }
  }

  /** Allocates a region that closes with the fixture. */
  MemoryRegion allocate(long bytes, Access... access) {
    return own(device.allocate(bytes, access));
  }

  /** An address at which the connection manager finds the device. */
  InetSocketAddress address(int port) {
    return new InetSocketAddress(
        LibibverbsBackend.ownAddress(device)
            .orElseThrow(
                () ->
                    VerbsErrors.unsupported(
                        "The port has no IP address, which the connection manager needs.")),
        port);
  }

  AddressVector path() {
    return device.port().linkLayer() == Port.LinkLayer.INFINIBAND
        ? AddressVector.toLid(device.port().lid())
        : AddressVector.to(Gid.of(address(0).getAddress()));
  }

  /** A queue pair in RESET, with a completion queue and memory of its own. */
  SelftestQueuePair end(Function<CompletionQueue, QueuePairOptions> options) {
    MemoryRegion memory = allocate(SelftestQueuePair.BYTES, REMOTE);
    CompletionQueue queue = own(device.createCompletionQueue(512));
    return new SelftestQueuePair(
        own(device.defaultDomain().createQueuePair(options.apply(queue))), queue, memory);
  }

  Pair pair(Function<CompletionQueue, QueuePairOptions> options) {
    return connect(end(options), end(options));
  }

  Pair rc() {
    return pair(queue -> QueuePairOptions.rc(queue, queue));
  }

  Pair connect(SelftestQueuePair near, SelftestQueuePair far) {
    near.connect(path(), far.number(), 7);
    far.connect(path(), near.number(), 7);
    return new Pair(near, far);
  }

  /** Waits for an event, and passes over others. */
  void event(AsyncEvent.Type type, Predicate<AsyncEvent> about) throws InterruptedException {
    AsyncEvent event;
    do {
      event =
          device
              .nextEvent(TIMEOUT)
              .orElseThrow(() -> new CheckFailure("There was no " + type + " event."));
    } while (event.type() != type || !about.test(event));
  }

  /** Runs the other side of a check on a thread of its own. */
  <T> Callable<T> start(Callable<T> task) {
    FutureTask<T> future = new FutureTask<>(task);
    Thread.ofVirtual().start(future);
    own(() -> future.cancel(true));
    return () -> {
      try {
        return future.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      } catch (ExecutionException e) {
        throw e.getCause() instanceof Exception cause ? cause : e;
      }
    };
  }

  @Override
  public void close() {
    RuntimeException first = null;
    while (!made.isEmpty()) {
      try {
        made.pop().close();
      } catch (Exception e) {
        first = first == null ? new CheckFailure("Closing failed: " + e.getMessage()) : first;
      }
    }
    if (first != null) {
      throw first;
    }
  }
}
