package io.verbena.shim;

import static io.verbena.linux.Errno.EADDRINUSE;

import io.verbena.device.SoftDevice;
import io.verbena.host.HostLink;
import io.verbena.host.HostLinks;
import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import io.verbena.loop.PollSource;
import io.verbena.reuseport.IdleDaemons;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.adapter.HostAdapters;
import io.verbena.shim.adapter.SysfsDirectory;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.timer.Timers;
import io.verbena.udp.HostPort;
import io.verbena.udp.UdpDevices;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Port;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Serves the programs of one network namespace, until it is stopped or has been idle: one user's,
 * or as the system service those of all.
 */
public final class Daemon implements AutoCloseable {
  /** Where the library leaves the socket that it bound, for the daemon that it starts. */
  private static final int INHERITED_LISTENER = 3;

  private static final long COLLECT_AFTER_NANOS = 500_000_000;

  private final int listener;
  private final boolean service;
  private final SysfsDirectory files;
  private final SoftDevice device;
  private final DaemonObserver observer;
  private final CompletableFuture<AdapterServer> server = new CompletableFuture<>();
  private final CompletableFuture<Optional<String>> ending = new CompletableFuture<>();
  private int yieldSocket = -1;
  private boolean closed;

  private Daemon(
      int listener,
      String name,
      String interfaces,
      DeviceOptions options,
      Optional<Duration> idleLimit,
      boolean service,
      DaemonObserver observer)
      throws IOException {
    List<String> names =
        HostAdapters.choose(HostLinks.read(), interfaces).stream().map(HostLink::name).toList();
    this.listener = listener;
    this.observer = observer;
    this.service = service;
    files = service ? SysfsDirectory.ofService() : new SysfsDirectory(name);
    try {
      device =
          UdpDevices.openWithSources(
              names, options, host -> serve(host, options.eventLoops(), interfaces, idleLimit));
    } catch (IOException e) {
      files.close();
      throw e;
    }
    Thread.ofPlatform().daemon().name("verbena-watch").start(this::awaitFailure);
  }

  /** A daemon that a program started serves that program's interfaces to no other unasked. */
  private List<PollSource> serve(
      HostPort host, int loops, String interfaces, Optional<Duration> idleLimit) {
    SoftDevice opened = host.device();
    DoorbellPoller poller =
        new DoorbellPoller(
            IntStream.range(0, loops).mapToObj(loop -> opened.loop(loop).timers()).toList(),
            collector(opened));
    HostAdapters adapters =
        new HostAdapters(
            host,
            idleLimit.isPresent() ? "" : interfaces,
            (link, model) -> poller.adapter(opened, link, model));
    var _ = adapters.listFor(interfaces, DeviceModel.RXE, Set.of());
    AdapterServer made =
        new AdapterServer(
            poller,
            adapters,
            files,
            listener,
            idleLimit,
            service,
            () -> ending.complete(Optional.empty()));
    if (idleLimit.isPresent() && opened.port().udpPort() == DeviceOptions.ROCE_V2_PORT) {
      yieldSocket = poller.sockets.listen(IdleDaemons.socketName());
    }
    if (yieldSocket >= 0) {
      made.yieldOn(yieldSocket);
    }
    made.showTo(observer);
    server.complete(made);
    observer.opened(opened, DeviceModel.RXE.deviceName(0), () -> activity(opened));
    return poller.sources();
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

  /**
   * Starts a daemon that stays until it is stopped. Its programs get the interfaces that are named,
   * with commas between, unless they name their own.
   */
  public static Daemon start(String interfaces, DeviceOptions options, DaemonObserver observer)
      throws IOException {
    checkPlatform();
    if (DaemonClient.isServiceRunning()) {
      throw new BindException(
          "The system service is running, and serves this user's programs. `verbena status` shows it.");
    }
    return listenAndStart(interfaces, options, false, observer);
  }

  /** Starts the system service, which is as {@link #start} but serves all users. */
  public static Daemon startService(
      String interfaces, DeviceOptions options, DaemonObserver observer) throws IOException {
    checkPlatform();
    if (Libc.user() != 0) {
      throw new IOException(
          "Only root can run the system service, since programs trust no other user with their memory.");
    }
    Daemon daemon = listenAndStart(interfaces, options, true, observer);
    if (daemon.port().udpPort() != options.udpPort()) {
      daemon.close();
      throw new BindException(
          "The system service needs UDP port 4791, which is in use. `ss -ulpn sport = :4791` names its holder.");
    }
    return daemon;
  }

  private static Daemon listenAndStart(
      String interfaces, DeviceOptions options, boolean service, DaemonObserver observer)
      throws IOException {
    int listener =
        new SeqpacketSockets()
            .listen(service ? LibraryProtocol.SERVICE_SOCKET : LibraryProtocol.socketName());
    if (listener == -EADDRINUSE) {
      throw new BindException(
          service
              ? "The system service's socket is in use. `ss -xlp src @%s` names its holder."
                  .formatted(LibraryProtocol.SERVICE_SOCKET)
              : "A daemon is running already. `verbena status` shows it, and `verbena stop` ends it.");
    }
    if (listener < 0) {
      throw new SocketException(
          "Cannot open the daemon's socket: " + Libc.describe(-listener) + ".");
    }
    try {
      return new Daemon(listener, "", interfaces, options, Optional.empty(), service, observer);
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
      String interfaces, DeviceOptions options, Duration idleLimit, DaemonObserver observer)
      throws IOException {
    return new Daemon(
        INHERITED_LISTENER, "", interfaces, options, Optional.of(idleLimit), false, observer);
  }

  /**
   * Starts a daemon on loopback and a UDP port of its own, which disturbs no other. It serves only
   * the programs that have its name in {@code VERBENA_NODE}.
   */
  public static Daemon startApart(String name, DaemonObserver observer) throws IOException {
    checkPlatform();
    int listener = new SeqpacketSockets().listen(LibraryProtocol.socketName(name));
    if (listener < 0) {
      throw new SocketException(
          "Cannot open the daemon's socket: " + Libc.describe(-listener) + ".");
    }
    return new Daemon(
        listener, name, "lo", new DeviceOptions().udpPort(0), Optional.empty(), false, observer);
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

  /** The devices of a program that names no interface. */
  public List<DaemonStatus.ServedDevice> devices() {
    List<DaemonStatus.ServedDevice> devices = new ArrayList<>();
    device.runLocked(() -> devices.addAll(server.join().status(_ -> false).devices()));
    return devices;
  }

  /** Programs' queue pairs report to their programs, so only the device's failure matters here. */
  private void awaitFailure() {
    try {
      Optional<AsyncEvent> event;
      do {
        event = device.nextEvent(Duration.ofNanos(Long.MAX_VALUE));
      } while (event.filter(one -> one.type() != AsyncEvent.Type.DEVICE_FATAL).isPresent());
      ending.complete(event.map(AsyncEvent::explanation));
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
      Libc.close(yieldSocket);
      Libc.close(listener);
      server.join().confirmStop();
    }
  }
}
