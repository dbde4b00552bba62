package io.verbena.shim;

import static io.verbena.shim.os.Errno.EAGAIN;
import static io.verbena.shim.os.Errno.ENODEV;

import io.verbena.engine.Timers;
import io.verbena.shim.adapter.Adapter;
import io.verbena.shim.adapter.FileTree;
import io.verbena.shim.os.Descriptors;
import io.verbena.shim.os.Libc;
import io.verbena.shim.os.Refused;
import io.verbena.shim.os.Sockets;
import io.verbena.shim.os.Watcher;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.Program;
import io.verbena.shim.ucm.RdmaCm;
import io.verbena.shim.uverbs.Context;
import io.verbena.verbs.AsyncEvent;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves the programs of one adapter. */
final class Server {
  /** For a reader that has the counters' directory open, and so passes the library by. */
  private static final long REFRESH_EVERY_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final long OUT_OF_DESCRIPTORS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  final Adapter adapter;
  final Sockets sockets;
  final Programs programs;
  final RdmaCm cm;

  private final Hub hub;
  private final FileTree files;
  private final int listener;
  private final Optional<Duration> idleLimit;
  private final Runnable leave;

  private final Timers.Timer idle;
  private final Timers.Timer refreshing;
  private final Timers.Timer resumeAccepting;
  private final Set<Session> sessions = new LinkedHashSet<>();
  private final List<Context> contexts = new ArrayList<>();
  private final List<Integer> awaitingStop = new ArrayList<>();
  private Onlooker onlooker = new Onlooker() {};
  private boolean leaving;

  Server(
      Hub hub,
      Adapter adapter,
      FileTree files,
      int listener,
      Optional<Duration> idleLimit,
      Runnable leave) {
    this.adapter = adapter;
    this.hub = hub;
    this.files = files;
    this.listener = listener;
    this.idleLimit = idleLimit;
    this.leave = leave;
    sockets = hub.sockets;
    programs = new Programs(adapter, files.root(), hub.transfers);
    cm = new RdmaCm(adapter);
    Timers timers = adapter.host().timers();
    idle = timers.create(this::leave);
    refreshing = timers.create(this::refreshUnasked);
    resumeAccepting = timers.create(() -> adapter.watcher().change(listener, Watcher.READABLE));
    Libc.setNonBlocking(listener);
    adapter.watcher().watch(listener, Watcher.READABLE, _ -> accept());
    startIdling();
  }

  private void accept() {
    int fd = Libc.call("accept4", listener, 0, 0, Libc.O_CLOEXEC);
    if (fd < 0) {
      if (fd != -EAGAIN) {
        adapter.watcher().change(listener, 0);
        resumeAccepting.startIn(OUT_OF_DESCRIPTORS_NANOS);
      }
      return;
    }
    Sockets.Credentials peer = sockets.peerOf(fd);
    if (peer.uid() == Libc.user() && Descriptors.mayAccept(fd)) {
      sessions.add(new Session(this, fd, peer.pid()));
      idle.stop();
    } else {
      Libc.close(fd);
    }
  }

  Context openContext(Program opener) {
    Context context = new Context(adapter, opener);
    contexts.add(context);
    hub.contexts.add(context);
    return context;
  }

  void ended(Session session, @Nullable DeviceFile file) {
    sessions.remove(session);
    if (file instanceof Context context) {
      contexts.remove(context);
      hub.contexts.remove(context);
    }
    startIdling();
  }

  private void startIdling() {
    if (sessions.isEmpty()) {
      idleLimit.ifPresent(limit -> idle.startIn(TimeUnit.NANOSECONDS.convert(limit)));
    }
  }

  /**
   * Whether a daemon on another interface or other addresses can take over, with nobody the wiser.
   */
  boolean isReplaceable() {
    return idleLimit.isPresent() && programs.isEmpty() && contexts.isEmpty();
  }

  /** Brings sysfs up to date. */
  void refresh() {
    try {
      files.refresh(adapter);
    } catch (IOException e) {
      throw new Refused(ENODEV, "The daemon cannot write the device's files: %s.", e);
    }
    refreshing.startIn(REFRESH_EVERY_NANOS);
  }

  private void refreshUnasked() {
    try {
      if (!programs.isEmpty()) {
        refresh();
      }
    } catch (Refused _) {
      // The next program that asks is told.
    }
  }

  /** Sysfs comes first, since a program looks there when it hears of a change. */
  void onPortEvent(AsyncEvent.Type type) {
    refreshUnasked();
    contexts.forEach(context -> context.onPortEvent(type));
  }

  DaemonStatus status() {
    return programs.status(onlooker, activity());
  }

  Activity activity() {
    return programs.activity(contexts, cm::listenersOf);
  }

  void showTo(Onlooker other) {
    onlooker = other;
  }

  Observation observation() {
    return onlooker.observation();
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
      adapter.watcher().forget(listener);
      leave.run();
    }
  }

  boolean isLeaving() {
    return leaving;
  }

  void close() {
    leave();
    contexts.forEach(Context::fail);
    List.copyOf(sessions).forEach(Session::close);
    refreshing.release();
  }

  /** Called last of all, when the device's thread has ended. */
  void confirmStop() {
    awaitingStop.forEach(Libc::close);
  }
}
