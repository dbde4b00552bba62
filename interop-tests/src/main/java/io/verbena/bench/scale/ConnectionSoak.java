package io.verbena.bench.scale;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.Slice;
import io.verbena.verbs.TransferException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A program whose connections come and go and move verified data, for a long time. The soak fails
 * at the first wrong byte or error. Each end prints how its memory grew after the first quarter of
 * the time.
 *
 * <pre>
 * ConnectionSoak SECONDS LOCAL          echoes
 * ConnectionSoak SECONDS LOCAL REMOTE   connects
 * </pre>
 */
public final class ConnectionSoak {
  private static final int PORT = 7471;

  /** The daemons of {@code verbena run} have the usual port on the same hosts. */
  private static final int UDP_PORT = 14791;

  private static final Duration GAP = Duration.ofMillis(200);
  private static final int WORKERS = 8;
  private static final int LOG_MOST_BYTES = 20;
  private static final int MOST_BYTES = 1 << LOG_MOST_BYTES;
  private static final int MOST_OPERATIONS = 200;
  private static final Duration QUIET = Duration.ofSeconds(30);

  private final Device device;
  private final long endNanos;
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicLong connections = new AtomicLong();

  private ConnectionSoak(Device device, Duration length) {
    this.device = device;
    endNanos = System.nanoTime() + length.toNanos();
  }

  public static void main(String[] arguments) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler(ConnectionSoak::fail);
    Duration length = Duration.ofSeconds(Long.parseLong(arguments[0]));
    boolean client = arguments.length > 2;
    Device device =
        Device.open(
            new DeviceOptions().address(InetAddress.ofLiteral(arguments[1])).udpPort(UDP_PORT));
    ConnectionSoak soak = new ConnectionSoak(device, length);
    List<Thread> workers = new ArrayList<>();
    if (client) {
      var server = new InetSocketAddress(InetAddress.ofLiteral(arguments[2]), PORT);
      for (int seed = 0; seed < WORKERS; seed++) {
        SplittableRandom random = new SplittableRandom(seed);
        workers.add(start(() -> soak.churn(server, random)));
      }
    } else {
      Listener listener = device.listen(PORT);
      workers.add(start(() -> soak.serve(listener)));
      System.out.println("listening");
    }
    Thread.sleep(length.dividedBy(4));
    ProcessFootprint warm = ProcessFootprint.now();
    Thread.sleep(Duration.ofNanos(Math.max(0, soak.endNanos - System.nanoTime())));
    ProcessFootprint growth = ProcessFootprint.now().growthSince(warm);
    for (Thread worker : workers) {
      worker.join();
    }
    System.out.printf(
        Locale.ROOT,
        "{\"%1$s_heap_mib\":%2$.3f,\"%1$s_native_mib\":%3$.3f}%n",
        client ? "client" : "server",
        Math.max(0, growth.heap()) / 0x1p20,
        growth.resident() / 0x1p20);
    if (client) {
      System.out.printf(
          Locale.ROOT,
          "{\"gibibytes\":%.3f,\"connections\":%d,\"resent_percent\":%.3f}%n",
          soak.bytes.get() / 0x1p30,
          soak.connections.get(),
          100.0
              * device.counter(Counter.RETRANSMITTED_PACKETS)
              / device.counter(Counter.PACKETS_SENT));
    }
    device.close();
  }

  private interface Task {
    void run() throws IOException;
  }

  private static Thread start(Task task) {
    return Thread.ofVirtual()
        .start(
            () -> {
              try {
                task.run();
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  /** An Error counts too: a leak may end as one, and leave the memory of what survives flat. */
  private static void fail(Thread thread, Throwable cause) {
    cause.printStackTrace();
    Runtime.getRuntime().halt(1);
  }

  /** Serves past the end for as long as requests come, since the client started later. */
  private void serve(Listener listener) throws IOException {
    Optional<ConnectRequest> next;
    do {
      next = listener.nextRequest(QUIET);
      next.ifPresent(request -> start(() -> echo(request)));
    } while (next.isPresent() || System.nanoTime() < endNanos);
  }

  /** The region has a counter, then room for the peer's WRITEs, then room for echoes. */
  private void echo(ConnectRequest request) throws IOException {
    long echoes = Long.BYTES + MOST_BYTES;
    try (MemoryRegion region =
            device.allocate(
                echoes + MOST_BYTES,
                Access.REMOTE_WRITE,
                Access.REMOTE_READ,
                Access.REMOTE_ATOMIC);
        Connection peer = request.accept(options().privateData(region.remote().toBytes()))) {
      for (long length = peer.receive(region.slice(echoes, MOST_BYTES));
          length > 0;
          length = peer.receive(region.slice(echoes, MOST_BYTES))) {
        peer.send(region.slice(echoes, length));
      }
    } catch (TransferException e) {
      // The client has the last echo and leaves, even if its ACK of that was lost.
      if (e.status() != CompletionStatus.FLUSHED) {
        throw e;
      }
    }
  }

  /** Connecting has to outlast a pause of the peer, as a default connection does. */
  private static ConnectOptions options() {
    return new ConnectOptions().udpPort(UDP_PORT).timeout(Duration.ofSeconds(30));
  }

  private void churn(InetSocketAddress server, SplittableRandom random) throws IOException {
    byte[] noise = new byte[2 * MOST_BYTES];
    random.nextBytes(noise);
    try (MemoryRegion source = device.allocate(noise.length);
        MemoryRegion copy = device.allocate(MOST_BYTES)) {
      source.segment().copyFrom(MemorySegment.ofArray(noise));
      while (System.nanoTime() < endNanos) {
        try (Connection peer = device.connect(server, options())) {
          converse(peer, source, copy, random);
        }
        connections.incrementAndGet();
      }
    }
  }

  private void converse(
      Connection peer, MemoryRegion source, MemoryRegion copy, SplittableRandom random)
      throws IOException {
    RemoteMemory remote = RemoteMemory.from(peer.privateData());
    int operations = random.nextInt(1, MOST_OPERATIONS);
    for (int done = 0; done < operations && System.nanoTime() < endNanos; done++) {
      int length = 1 + random.nextInt(1 << random.nextInt(LOG_MOST_BYTES + 1));
      Slice sent = source.slice(random.nextInt(MOST_BYTES), length);
      Slice back = copy.slice(0, length);
      back.segment().fill((byte) ~sent.segment().get(JAVA_BYTE, 0));
      long received = length;
      if (random.nextBoolean()) {
        peer.write(sent, remote.slice(Long.BYTES, length));
        peer.read(remote.slice(Long.BYTES, length), back);
      } else {
        peer.send(sent);
        received = peer.receive(back);
      }
      if (received < 0) {
        throw new IOException("The server disconnected.");
      }
      if (received != length || sent.segment().mismatch(back.segment()) >= 0) {
        throw new IOException("A message of " + length + " bytes came back changed.");
      }
      if (peer.fetchAndAdd(remote.slice(0, Long.BYTES), 1) != done) {
        throw new IOException("An atomic was lost, or executed twice.");
      }
      bytes.addAndGet(length);
      LockSupport.parkNanos(GAP.toNanos());
    }
  }
}
