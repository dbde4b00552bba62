package io.verbena.shim;

import static io.verbena.linux.Errno.EADDRINUSE;

import io.verbena.device.SoftDevice;
import io.verbena.linux.Libc;
import io.verbena.shim.adapter.HostInterface;
import io.verbena.shim.adapter.RoceLinkLayer;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.adapter.SysfsDirectory;
import io.verbena.shim.os.SeqpacketSockets;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.timer.Timers;
import io.verbena.udp.PortInUseException;
import io.verbena.udp.UdpDevices;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Port;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Serves one user's programs in one network namespace, until it is stopped or has been idle. */
public final class Daemon implements AutoCloseable {
  /** Where the library leaves the socket that it bound, for the daemon that it starts. */
  private static final int INHERITED_LISTENER = 3;

  private static final long COLLECT_AFTER_NANOS = 500_000_000;

  private final int listener;
  private final SysfsDirectory files;
  private final SoftDevice device;
  private final DaemonObserver observer;
  private final CompletableFuture<AdapterServer> server = new CompletableFuture<>();
  private final CompletableFuture<Optional<String>> ending = new CompletableFuture<>();
  private boolean closed;

  private Daemon(
      int listener,
      String interfaceName,
      DeviceOptions options,
      Optional<Duration> idleLimit,
      DaemonObserver observer)
      throws IOException {
    HostInterface attachment = HostInterface.find(interfaceName);
    this.listener = listener;
    this.observer = observer;
    files = new SysfsDirectory("");
    try {
      device =
          UdpDevices.openWithSource(
              attachment.addresses(),
              options,
              opened -> {
                DoorbellPoller poller = new DoorbellPoller(opened.timers(), collector(opened));
                ServedAdapter adapter =
                    poller.adapter(opened, new RoceLinkLayer(attachment, opened::counter));
                server.complete(
                    new AdapterServer(
                        poller,
                        adapter,
                        files,
                        listener,
                        idleLimit,
                        () -> ending.complete(Optional.empty())));
                server.join().showTo(observer);
                observer.opened(opened, ServedAdapter.NAME, () -> activity(opened));
                return poller;
              });
    } catch (IOException e) {
      files.close();
      throw e instanceof PortInUseException ? portTaken(attachment) : e;
    }
    Thread.ofPlatform().daemon().name("verbena-watch").start(this::awaitFailure);
  }

  /** An idle JVM never collects, and so would keep the memory of objects that are long gone. */
  private static Runnable collector(SoftDevice device) {
    Supplier<Runtime> collect =
        () -> {
          System.gc();
          return Runtime.getRuntime();
        };
    Timers.Timer timer = device.timers().create(() -> device.conductor().offload(collect, _ -> {}));
    return () -> timer.startIn(COLLECT_AFTER_NANOS);
  }

  private ActivitySnapshot activity(SoftDevice opened) {
    CompletableFuture<ActivitySnapshot> activity = new CompletableFuture<>();
    opened.runLocked(() -> activity.complete(server.join().activity()));
    return activity.join();
  }

  private static IOException portTaken(HostInterface attachment) {
    return new BindException(
        ("UDP port 4791 on %s is held by someone else: the kernel's rdma_rxe, a Java program's device, or another user's daemon."
                + " Stop that (`ss -ulpn sport = :4791` names it), or use another --interface or network namespace.")
            .formatted(attachment.name()));
  }

  /** Starts a daemon that stays until it is stopped. The interface is the default one for "". */
  public static Daemon start(String interfaceName, DeviceOptions options, DaemonObserver observer)
      throws IOException {
    checkPlatform();
    int listener = new SeqpacketSockets().listen(LibraryProtocol.socketName());
    if (listener == -EADDRINUSE) {
      throw new BindException(
          "A daemon is running already. `verbena status` shows it, and `verbena stop` ends it.");
    }
    if (listener < 0) {
      throw new SocketException(
          "Cannot open the daemon's socket: " + Libc.describe(-listener) + ".");
    }
    try {
      return new Daemon(listener, interfaceName, options, Optional.empty(), observer);
    } catch (IOException e) {
      Libc.close(listener);
      throw e;
    }
  }

  /**
   * Starts the daemon that the library asked for, which leaves when it has had no program for so
   * long.
   */
  public static Daemon startOnDemand(
      String interfaceName, DeviceOptions options, Duration idleLimit, DaemonObserver observer)
      throws IOException {
    return new Daemon(INHERITED_LISTENER, interfaceName, options, Optional.of(idleLimit), observer);
  }

  static boolean isOnLinux() {
    return System.getProperty("os.name").equals("Linux");
  }

  static void checkPlatform() throws IOException {
    if (!isOnLinux()) {
      throw new IOException("The daemon runs only on Linux.");
    }
  }

  /** The project's, and the protocol's. A library is served only if it has the same. */
  static String version() {
    return ReleaseVersion.version() + "/" + LibraryProtocol.VERSION;
  }

  public Port port() {
    return device.port();
  }

  /**
   * Programs' queue pairs report to their programs, so all that comes here is the device's failure.
   */
  private void awaitFailure() {
    try {
      ending.complete(
          device.nextEvent(Duration.ofNanos(Long.MAX_VALUE)).map(AsyncEvent::explanation));
    } catch (InterruptedException | VerbsException _) {
      ending.complete(Optional.empty());
    }
  }

  /** Returns when it is time to close, or throws why the device has failed. */
  public void awaitEnd() throws IOException {
    Optional<String> failure = ending.join();
    if (failure.isPresent()) {
      throw new IOException(failure.get());
    }
  }

  /**
   * Tells programs and peers. The socket's name goes last, so that a successor finds all else free.
   */
  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    try {
      device.runLocked(server.join()::close);
    } finally {
      device.close();
      observer.close();
      files.close();
      Libc.close(listener);
      server.join().confirmStop();
    }
  }
}
