package io.verbena.shim;

import static io.verbena.linux.Errno.EAGAIN;

import io.verbena.device.SoftDevice;
import io.verbena.linux.EpollSet;
import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import io.verbena.shim.adapter.AdapterSource;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.adapter.SysfsDirectory;
import io.verbena.shim.netlink.NldevCommands;
import io.verbena.shim.os.DescriptorReserve;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.SlowSteps;
import io.verbena.shim.program.UserQuota;
import io.verbena.shim.ucm.UcmService;
import io.verbena.shim.uverbs.UverbsContext;
import io.verbena.shim.uverbs.XrcDomainTable;
import io.verbena.timer.Timers;
import io.verbena.verbs.AsyncEvent;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Serves the programs of the host's devices, or of one adapter of a fabric. */
final class AdapterServer implements AdapterSource.Listener {
  /** For a reader that has the counters' directory open, and so passes the library by. */
  private static final long REFRESH_EVERY_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final long OUT_OF_DESCRIPTORS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private static final String CONNECTIONS = "connections";

  final AdapterSource source;
  final SoftDevice device;
  final SeqpacketSockets sockets;
  final ProgramTable programs;
  final UcmService cm;

  final DoorbellPoller poller;
  final ProgramLoops loops;
  final FaultTable faults;
  private final SysfsDirectory files;
  private final int listener;
  private final Optional<Duration> idleLimit;
  private final boolean service;
  private final Runnable leave;

  private final Timers.Timer idle;
  private final Timers.Timer refreshing;
  private final Timers.Timer resumeAccepting;
  private final Set<LibraryConnection> sessions = new LinkedHashSet<>();
  private final List<UverbsContext> contexts = new ArrayList<>();
  private final XrcDomainTable xrcDomains = new XrcDomainTable();
  private final Map<Integer, UserQuota> quotas = new HashMap<>();
  private final List<Integer> awaitingStop = new ArrayList<>();
  private final Queue<Runnable> announcements = new ArrayDeque<>();
  private DaemonObserver observer = new DaemonObserver() {};
  private boolean leaving;

  AdapterServer(
      DoorbellPoller poller,
      AdapterSource source,
      SysfsDirectory files,
      int listener,
      Optional<Duration> idleLimit,
      boolean service,
      Runnable leave) {
    this.service = service;
    this.source = source;
    device = source.device();
    this.poller = poller;
    this.files = files;
    this.listener = listener;
    this.idleLimit = idleLimit;
    this.leave = leave;
    sockets = poller.sockets;
    loops = new ProgramLoops(device, poller.loops);
    programs = new ProgramTable(source, files.root(), poller, loops);
    cm = new UcmService(source);
    faults = new FaultTable(this, contexts);
    Timers timers = device.timers();
    idle = timers.create(this::leave);
    refreshing = timers.create(this::refreshUnasked);
    resumeAccepting = timers.create(() -> poller.watcher.change(listener, EpollSet.READABLE));
    source.tell(this);
    Libc.setNonBlocking(listener);
    poller.watcher.watch(listener, EpollSet.READABLE, _ -> accept());
    startIdling();
  }

  private void accept() {
    int fd = Libc.call("accept4", listener, 0, 0, Libc.O_CLOEXEC);
    if (fd < 0) {
      if (fd != -EAGAIN) {
        poller.watcher.change(listener, 0);
        resumeAccepting.startIn(OUT_OF_DESCRIPTORS_NANOS);
      }
      return;
    }
    SeqpacketSockets.Credentials peer = sockets.peerOf(fd);
    if (service || peer.uid() == Libc.user()) {
      UserQuota quota =
          service ? quotas.computeIfAbsent(peer.uid(), _ -> new UserQuota()) : UserQuota.UNLIMITED;
      admit(fd, new ClientIdentity(peer.pid(), peer.uid(), quota, true));
    } else {
      Libc.close(fd);
    }
  }

  /** Serves a connection, or closes it if there is no room. Returns whether there was. */
  boolean admit(int fd, ClientIdentity client) {
    // There is room for more than may be used, so that the others can be told why not.
    if (!DescriptorReserve.mayAccept(fd)
        || !client.quota().tryTake(CONNECTIONS, 1, 2 * DescriptorReserve.MOST_HOLDERS)) {
      Libc.close(fd);
      return false;
    }
    sessions.add(new LibraryConnection(this, fd, client));
    idle.stop();
    return true;
  }

  /** Lets every user read sysfs, for a program that has become another. */
  void publishFiles() {
    files.publish();
  }

  /** Whether this is the system service, which serves all users. */
  boolean isService() {
    return service;
  }

  UverbsContext openContext(ServedAdapter adapter, ClientProcess opener, ProgramLoops.Loop loop) {
    UverbsContext context =
        new UverbsContext(
            adapter,
            opener,
            xrcDomains,
            programs.strictOf(opener),
            loop.engine,
            loop.contexts::watch);
    contexts.add(context);
    loop.contexts.add(context);
    faults.applyTo(context);
    return context;
  }

  void ended(LibraryConnection session, ClientIdentity client, @Nullable DeviceFile file) {
    client.quota().giveBack(CONNECTIONS, 1);
    sessions.remove(session);
    if (file instanceof UverbsContext context) {
      contexts.remove(context);
    }
    startIdling();
  }

  private void startIdling() {
    if (sessions.isEmpty()) {
      idleLimit.ifPresent(limit -> idle.startIn(TimeUnit.NANOSECONDS.convert(limit)));
    }
  }

  /** Whether another daemon can take over, with nobody the wiser. */
  boolean isReplaceable() {
    return idleLimit.isPresent() && programs.isEmpty() && contexts.isEmpty();
  }

  /** Brings sysfs up to date. */
  void refresh(SlowSteps steps) {
    var _ = steps.await("sysfs", device.conductor(), () -> files.refresh(source.lists()));
    refreshing.startIn(REFRESH_EVERY_NANOS);
  }

  /** If the files cannot be written, the next program that asks is told. */
  private void refreshUnasked() {
    if (!programs.isEmpty()) {
      device
          .conductor()
          .offload(files.refresh(source.lists()), _ -> refreshing.startIn(REFRESH_EVERY_NANOS));
    }
  }

  /** Sysfs comes first, since a program looks there when it hears of a change. */
  @Override
  public void onPortEvent(ServedAdapter adapter, AsyncEvent.Type type) {
    if (!programs.isEmpty()) {
      announcements.add(() -> inEachContext(context -> context.onPortEvent(adapter, type)));
      device.conductor().offload(files.refresh(source.lists()), _ -> announcements.remove().run());
    }
  }

  @Override
  public void onChange() {
    refreshUnasked();
  }

  /** Any event loop may find a caveat. */
  @Override
  public void onCaveat(String sentence) {
    device
        .conductor()
        .offload(() -> sentence, _ -> inEachContext(context -> context.notes().add(sentence)));
  }

  private void inEachContext(Consumer<UverbsContext> action) {
    contexts.forEach(context -> context.loop().execute(() -> action.accept(context)));
  }

  /** Takes the requests of other processes that want the UDP port. */
  void yieldOn(int socket) {
    Libc.setNonBlocking(socket);
    poller.watcher.watch(
        socket,
        EpollSet.READABLE,
        _ -> {
          int asker = Libc.call("accept4", socket, 0, 0, Libc.O_CLOEXEC);
          if (asker >= 0 && isReplaceable() && (sessions.isEmpty() || isLeaving())) {
            stop(asker);
          } else {
            Libc.close(asker);
          }
        });
  }

  DaemonStatus status(Predicate<ClientProcess> shown) {
    return programs.status(observer, programs.activity(contexts, cm::listenersOf, shown));
  }

  NldevCommands netlink(ClientProcess asker, Predicate<ClientProcess> shown) {
    return new NldevCommands(
        programs.devicesOf(asker),
        contexts.stream().filter(context -> shown.test(context.opener())).toList(),
        adapter -> cm.countOn(adapter.link(), shown));
  }

  ActivitySnapshot activity() {
    return programs.activity(contexts, cm::listenersOf, _ -> true);
  }

  void showTo(DaemonObserver other) {
    observer = other;
  }

  ObservationSettings observation() {
    return observer.observation();
  }

  /** Leaves, and closes {@code replySocket} when all is free. */
  void stop(int replySocket) {
    awaitingStop.add(replySocket);
    leave();
  }

  /** Those who connect from now on are dropped when the socket closes, and start a new daemon. */
  void leave() {
    if (!leaving) {
      leaving = true;
      resumeAccepting.release();
      poller.watcher.forget(listener);
      leave.run();
    }
  }

  boolean isOnDemand() {
    return idleLimit.isPresent();
  }

  boolean isLeaving() {
    return leaving;
  }

  void close() {
    leave();
    List.copyOf(sessions).forEach(LibraryConnection::close);
    refreshing.release();
  }

  /** Called last of all, when the device's thread has ended. */
  void confirmStop() {
    awaitingStop.forEach(Libc::close);
  }
}
