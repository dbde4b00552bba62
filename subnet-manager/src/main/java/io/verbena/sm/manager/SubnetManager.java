package io.verbena.sm.manager;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.manager.SweepRequests.Task;
import io.verbena.sm.manager.SweepRequests.Work;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.port.MadPort.Received;
import io.verbena.sm.service.MadResponders;
import io.verbena.sm.service.PerformanceManager;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.status.RecentEvents;
import io.verbena.sm.status.SmRequest;
import io.verbena.sm.status.SmStatus;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.sweep.SubnetView;
import io.verbena.sm.sweep.Sweeper;
import io.verbena.sm.sweep.Sweeper.Outcome;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A subnet manager on one port. The thread that runs it sweeps and routes; another receives, and
 * never waits for the first, so that the SA and SMInfo are answered whatever a sweep is doing.
 */
public final class SubnetManager implements AutoCloseable {
  private static final int LINK_POLL_SECONDS = 1;
  private static final int RECEIVE_WAIT_MILLIS = 1000;

  /** A standby rests so many times as long as it took to read the subnet. */
  private static final int STANDBY_REST = 20;

  private final MadPort port;
  private final OperatorLog log;
  private final SweepRequests sweepRequests = new SweepRequests();
  private final SmpExchange smps;
  private final AtomicLong straySmps = new AtomicLong();
  private final MadResponders responders;
  private final Sweeper sweeper;
  private final TrapHandler traps;
  private final PerformanceManager performance;
  private final OperatorCommands commands;
  private final Thread receiver;
  private volatile boolean closed;
  private volatile SmConfiguration configuration;
  private volatile Consumer<Duration> sweepTimes = _ -> {};

  // Only the thread that sweeps uses these.
  private Outcome outcome = Outcome.UP;
  private long standbyNanos;

  /**
   * Starts to answer on the port, which stays the caller's to close.
   *
   * @param cache the directory of guid2lid
   */
  public SubnetManager(MadPort port, SmConfiguration configuration, Path cache, OperatorLog log)
      throws IOException {
    this.port = port;
    this.configuration = configuration;
    this.log = log;
    smps = new SmpExchange(port);
    responders =
        new MadResponders(
            port,
            configuration.saPolicy(),
            log,
            () -> sweepRequests.add(Task.HEAVY_SWEEP),
            () -> sweepRequests.add(Task.MULTICAST));
    try {
      sweeper = new Sweeper(smps, responders, configuration, cache, log);
    } catch (IOException e) {
      responders.close();
      throw e;
    }
    traps = new TrapHandler(port, sweepRequests, log);
    performance =
        new PerformanceManager(
            port,
            log,
            (end, errors) -> sweepRequests.addHint(next -> next.noteErrors(end, errors)),
            exit -> sweepRequests.addHint(next -> next.recheck(exit)));
    commands = new OperatorCommands(sweeper, sweepRequests, this::sweep, log);
    receiver = Thread.ofPlatform().name("sm-receive").daemon().start(this::receiveAll);
  }

  /** Brings the subnet up, and returns. */
  public void runOnce() throws IOException {
    try {
      switch (timedSweep()) {
        case STANDBY ->
            throw new IOException(
                configuration.get(SmSetting.SM_INACTIVE)
                    ? "sm_inactive is set, so nothing was set."
                    : "Another subnet manager is the master, so nothing was set.");
        case NO_LINK -> throw new IOException("The port has no link. Check its cable.");
        case UP, UP_UNCONFIRMED -> {}
      }
    } catch (CancellationException e) {
      throw new IOException("Stopped before the subnet was up.", e);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /** Manages the subnet, or stands by, until {@link #stop}. */
  public void run() throws IOException {
    try {
      serve();
    } catch (CancellationException _) {
      // That is how stop ends a sweep.
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /** Has {@link #run} return soon. Any thread may call it. */
  public void stop() {
    abort(new CancellationException());
  }

  /** Has the whole subnet read again, and these settings applied. Any thread may call it. */
  public void reload(SmConfiguration next) {
    sweepRequests.addReload(next);
  }

  /** Any thread may call it. */
  public SmStatus status(RecentEvents events) {
    SmStatus.Health health = new SmStatus.Health(performance.totals(), sweeper.view().conditions());
    return responders.status(events, straySmps.get(), health);
  }

  /** Drains a link, makes new routes or describes them. Any thread may call it. */
  public SmRequest.Answer answer(SmRequest request) throws IOException {
    return commands.answer(request);
  }

  /** Whether no sweep is under way or due. Any thread may call it. */
  public boolean isIdle() {
    return sweepRequests.isIdle();
  }

  /** Tells {@code listener} how long each sweep took, on the thread that sweeps. */
  public void timeSweeps(Consumer<Duration> listener) {
    sweepTimes = listener;
  }

  public long smpsSent() {
    return smps.sent();
  }

  public long smpsLost() {
    return smps.lost();
  }

  /** The subnet as last programmed, or null if we are not its master. */
  public @Nullable Subnet subnet() {
    return sweeper.subnet();
  }

  /** The LID of our own port, or 0 until we have brought the subnet up. */
  public int lid() {
    Subnet subnet = sweeper.subnet();
    return subnet == null ? 0 : subnet.smPort().lid();
  }

  private Outcome timedSweep() throws IOException {
    long start = System.nanoTime();
    Outcome result = sweeper.sweep();
    sweepTimes.accept(Duration.ofNanos(System.nanoTime() - start));
    return result;
  }

  private void abort(RuntimeException cause) {
    smps.abort(cause);
    sweepRequests.add(Task.STOP);
  }

  private void serve() throws IOException {
    sweep();
    long lastRound = System.nanoTime();
    while (true) {
      long period = period();
      long release = outcome == Outcome.STANDBY ? Long.MAX_VALUE : sweeper.timeToRelease();
      Work work = sweepRequests.take(Math.min(release, period - (System.nanoTime() - lastRound)));
      if (work.tasks().contains(Task.STOP)) {
        smps.await(); // It throws the cause.
      }
      boolean due = System.nanoTime() - lastRound >= period;
      if (due) {
        // The master clears the bits by which switches tell of changes, so a standby reads all.
        boolean heavy =
            outcome == Outcome.STANDBY
                || (configuration.get(SmSetting.FORCE_HEAVY_SWEEP) && outcome == Outcome.UP);
        work.tasks().add(heavy ? Task.HEAVY_SWEEP : Task.LIGHT_SWEEP);
      }
      if (prepare(work)) {
        sweep();
      }
      work.commands().forEach(Runnable::run);
      if (due) {
        lastRound = System.nanoTime(); // From its end, or slow sweeps would leave no pause.
      }
    }
  }

  /** The nanoseconds from one unprompted sweep to the next. */
  private long period() {
    int seconds = configuration.get(SmSetting.SWEEP_INTERVAL);
    return switch (outcome) {
      case UP -> seconds == 0 ? Long.MAX_VALUE : SECONDS.toNanos(seconds);
      case UP_UNCONFIRMED -> 0;
      case NO_LINK -> SECONDS.toNanos(LINK_POLL_SECONDS);
      case STANDBY ->
          seconds == 0
              ? Long.MAX_VALUE
              : Math.max(SECONDS.toNanos(seconds), STANDBY_REST * standbyNanos);
    };
  }

  /** Tells the sweeper what to look at, and returns whether it has to sweep. */
  private boolean prepare(Work work) {
    work.hints().forEach(hint -> hint.accept(sweeper));
    SmConfiguration next = work.configuration();
    if (next != null) {
      configuration = next;
      responders.configure(next.saPolicy());
      sweeper.reconfigure(next);
    }
    if (work.tasks().contains(Task.HEAVY_SWEEP)) {
      sweeper.invalidateAll();
      return true;
    }
    if (outcome == Outcome.STANDBY) {
      return false;
    }
    boolean light = work.tasks().contains(Task.LIGHT_SWEEP);
    if (light) {
      sweeper.suspectAll();
    }
    if (!work.issuers().isEmpty()) {
      sweeper.suspect(work.issuers());
    }
    boolean multicastFailed = work.tasks().contains(Task.MULTICAST) && !sweeper.updateMulticast();
    return next != null
        || light
        || !work.issuers().isEmpty()
        || multicastFailed
        || !work.hints().isEmpty()
        || sweeper.timeToRelease() <= 0;
  }

  private void sweep() throws IOException {
    Outcome before = outcome;
    long start = System.nanoTime();
    outcome = timedSweep();
    SubnetView view = sweeper.view();
    performance.watch(sweeper.subnet(), view.cables(), view.silent(), configuration.settings());
    if (outcome == Outcome.STANDBY) {
      sweeper.keepWarm();
      standbyNanos = System.nanoTime() - start;
    }
    if (outcome == Outcome.NO_LINK && before != Outcome.NO_LINK) {
      log.warn("The port has no link. Waiting for one.");
    }
  }

  private void receiveAll() {
    try {
      while (!closed) {
        Received received = port.receive(RECEIVE_WAIT_MILLIS);
        if (received != null && !closed && !performance.receive(received)) {
          dispatch(received);
        }
      }
    } catch (IOException e) {
      abort(new UncheckedIOException(e));
    } catch (RuntimeException | Error e) {
      // A master that cannot receive would keep the subnet and serve nobody.
      abort(new IllegalStateException(e));
    }
  }

  private void dispatch(Received received) throws IOException {
    byte[] mad = received.message();
    int mgmtClass = Mad.MGMT_CLASS.get(mad);
    int method = Mad.METHOD.get(mad);
    boolean smp = mgmtClass == SmpFields.DIRECTED_ROUTE || mgmtClass == SmpFields.LID_ROUTED;
    int attribute = Mad.ATTRIBUTE_ID.get(mad);
    if (!smp || attribute == SmpFields.SM_INFO) {
      responders.receive(received);
    } else if (attribute == SmpFields.NOTICE
        && method == SmpFields.METHOD_TRAP
        && !received.unanswered()) {
      traps.receive(received, configuration, sweeper.subnet());
      responders.receive(received);
    } else {
      boolean answers =
          mgmtClass == SmpFields.DIRECTED_ROUTE
              && (method == Mad.METHOD_GET_RESPONSE || received.unanswered());
      if (!(answers && smps.receive(received)) && !received.unanswered()) {
        straySmps.incrementAndGet();
      }
    }
  }

  /** Afterwards the port is no longer used. */
  @Override
  public void close() {
    stop();
    responders.close();
    performance.close();
    closed = true;
    try {
      // A wait inside libibumad cannot be interrupted, but an answer from our own node ends it.
      byte[] wakeUp = DirectedRoute.LOCAL.request(Mad.METHOD_GET, SmpFields.NODE_INFO, 0);
      port.send(wakeUp, MadPeer.DIRECTED, 10);
    } catch (IOException _) {
      // The receiver's wait then runs out.
    }
    try {
      receiver.join();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
