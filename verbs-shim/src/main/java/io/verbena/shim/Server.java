package io.verbena.shim;

import static io.verbena.shim.os.Errno.EAGAIN;

import io.verbena.engine.Timers;
import io.verbena.shim.adapter.Adapter;
import io.verbena.shim.adapter.Sysfs;
import io.verbena.shim.os.Descriptors;
import io.verbena.shim.os.Libc;
import io.verbena.shim.os.Sockets;
import io.verbena.shim.os.Watcher;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.Program;
import io.verbena.shim.ucm.RdmaCm;
import io.verbena.shim.uverbs.Context;
import io.verbena.udp.Guest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes connections and doorbells, on the device's own thread: nothing here needs a lock, and a
 * doorbell leads to a packet with no hand-off.
 */
final class Server implements Guest {
  /** Looking for requests costs a system call, so a busy thread does it only so often. */
  private static final long REQUESTS_EVERY_NANOS = 30_000;

  /** For a reader that has the counters' directory open, and so passes the library by. */
  private static final long COUNTERS_EVERY_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final long OUT_OF_DESCRIPTORS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final int F_SETFL = 4;

  final Adapter adapter;
  final Sockets sockets = new Sockets();
  final Programs programs;
  final RdmaCm cm;

  private final Sysfs sysfs;
  private final int listener;
  private final Optional<Duration> idleLimit;
  private final Runnable leave;
  private final Timers timers;
  private final Timers.Timer idle;
  private final Timers.Timer counters;
  private final Timers.Timer resumeAccepting;
  private final Set<Session> sessions = new LinkedHashSet<>();
  private final Contexts contexts = new Contexts();
  private final List<Integer> awaitingStop = new ArrayList<>();
  private long lookedAt;

  private boolean leaving;

  Server(Adapter adapter, Sysfs sysfs, int listener, Optional<Duration> idleLimit, Runnable leave) {
    this.adapter = adapter;
    this.sysfs = sysfs;
    this.listener = listener;
    this.idleLimit = idleLimit;
    this.leave = leave;
    programs = new Programs(adapter, sysfs.root());
    cm = new RdmaCm(adapter);
    timers = adapter.host().timers();
    idle = timers.create(this::leave);
    counters = timers.create(this::refreshCounters);
    resumeAccepting = timers.create(() -> adapter.watcher().change(listener, Watcher.READABLE));
    Libc.require("fcntl", listener, F_SETFL, Libc.O_NONBLOCK);
    adapter.watcher().watch(listener, Watcher.READABLE, _ -> accept());
    startIdling();
  }

  @Override
  public int descriptor() {
    return adapter.watcher().descriptor();
  }

  @Override
  public boolean serve(boolean woken) {
    boolean rung = contexts.serve(timers.now());
    // After a doorbell the packets go first, unless that would keep requests waiting for long.
    long waited = timers.now() - lookedAt;
    if (rung && woken) {
      lookedAt = timers.now() - REQUESTS_EVERY_NANOS;
    } else if (woken || waited >= REQUESTS_EVERY_NANOS) {
      lookedAt = timers.now();
      return adapter.watcher().dispatch() || rung;
    }
    return rung;
  }

  @Override
  public boolean needsCore(boolean idle) {
    return contexts.needCore(idle);
  }

  @Override
  public void prepareToSleep() {
    contexts.setAsleep(true);
  }

  @Override
  public boolean hasWork() {
    return contexts.haveRung();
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
    return context;
  }

  void ended(Session session, @Nullable DeviceFile file) {
    sessions.remove(session);
    if (file instanceof Context context) {
      contexts.remove(context);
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
    return idleLimit.isPresent() && programs.isEmpty() && contexts.all().isEmpty();
  }

  void refreshCounters() {
    try {
      sysfs.refreshCounters(adapter::counter);
    } catch (IOException e) {
      System.getLogger(Daemon.class.getName())
          .log(System.Logger.Level.WARNING, "Cannot write the counters: {0}", e);
      return;
    }
    if (!programs.isEmpty()) {
      counters.startIn(COUNTERS_EVERY_NANOS);
    }
  }

  DaemonStatus status() {
    return programs.status(contexts.all());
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
    contexts.all().forEach(Context::fail);
    List.copyOf(sessions).forEach(Session::close);
    counters.release();
  }

  /** Called last of all, when the device's thread has ended. */
  void confirmStop() {
    awaitingStop.forEach(Libc::close);
  }
}
