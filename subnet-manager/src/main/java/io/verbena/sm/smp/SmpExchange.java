package io.verbena.sm.smp;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.port.MadPort.Received;
import io.verbena.sm.port.TransactionIds;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a window of SMPs in flight.
 *
 * <p>One thread makes requests, and their callbacks run on it, inside {@link #await} or a later
 * request. The thread that receives refills the window itself, so the two meet once for hundreds of
 * SMPs and not once for each.
 *
 * <p>A link that dies during a sweep would cost each later batch all its timeouts, while
 * connections wait for new routes. So when an agent falls silent, the ports on the way to it are
 * read, and if one is down, every request that would leave by it ends at once.
 */
public final class SmpExchange {
  /** The slot of a request is the low byte of its TransactionID. */
  public static final int MAX_WINDOW = 128;

  /** VL15 has no flow control, and an agent drops what it has no room for. */
  private static final int PER_AGENT = 4;

  /** A requester is held up at this many open requests, until half are done. */
  private static final int BACKLOG = 2048;

  /** After the attempts of this many requests with no answer, an agent's batch is given up. */
  private static final int MAX_UNANSWERED = 4;

  /** One miss is more likely a dropped SMP than a dead link. */
  private static final int MISSES_BEFORE_CHECK = 2;

  private final MadPort port;
  private final @Nullable PendingSmp[] slots = new PendingSmp[MAX_WINDOW];
  private final ArrayDeque<PendingSmp> ready = new ArrayDeque<>();

  /** Routes whose last hop is a link that is down. */
  private final List<DirectedRoute> deadRoutes = new ArrayList<>();

  private List<PendingSmp> done = new ArrayList<>();
  private Limits limits = new Limits(1, 200, 3, List.of(0L));
  private int inFlight;
  private int open;
  private int wakeAt = -1;
  private int batch;
  private int serial;
  private long sent;
  private long lost;
  private @Nullable RuntimeException failure;

  /** Only the requester uses this. */
  private boolean inCallback;

  /**
   * How to send.
   *
   * @param keys the M_Keys to try on an agent, the likeliest first
   */
  public record Limits(int window, int timeoutMillis, int retries, List<Long> keys) {}

  public SmpExchange(MadPort port) {
    this.port = port;
  }

  public synchronized void configure(Limits limits) {
    this.limits = limits;
  }

  /** How many SMPs were sent, retries included. */
  public synchronized long sent() {
    return sent;
  }

  /** How many of them got no answer. */
  public synchronized long lost() {
    return lost;
  }

  public void get(SmpTarget agent, int attribute, int modifier, Consumer<SmpReply> then) {
    submit(new PendingSmp(agent, Mad.METHOD_GET, attribute, modifier, then));
  }

  /** Copies {@code data} before it returns. */
  public void set(
      SmpTarget agent, int attribute, int modifier, byte[] data, Consumer<SmpReply> then) {
    PendingSmp request = new PendingSmp(agent, Mad.METHOD_SET, attribute, modifier, then);
    System.arraycopy(data, 0, request.smp, SmpFields.DATA_OFFSET, data.length);
    submit(request);
  }

  /** Whether a check has found a link down, since {@link #forgetDeadLinks}. */
  public synchronized boolean foundDeadLink() {
    return !deadRoutes.isEmpty();
  }

  /** For when the routes are worked out anew: a link that was down may be back. */
  public synchronized void forgetDeadLinks() {
    deadRoutes.clear();
  }

  /**
   * Ends a batch: returns when every request has had its callback, even those made by callbacks.
   *
   * @throws UncheckedIOException if the port has failed
   * @throws CancellationException after {@link #abort}
   */
  public void await() {
    while (runCallbacks(0)) {}
    synchronized (this) {
      batch++;
    }
  }

  /** Makes the requester throw this, now and from now on. */
  public synchronized void abort(RuntimeException cause) {
    if (failure == null) {
      failure = cause;
    }
    notifyAll();
  }

  /** Takes a response, or a request of ours that timed out. False if nobody awaits it. */
  public synchronized boolean receive(Received received) {
    byte[] smp = received.message();
    int transaction = Mad.TRANSACTION_ID.get(smp);
    PendingSmp request = slots[transaction & (MAX_WINDOW - 1)];
    if (request == null
        || request.transaction != transaction
        || Mad.ATTRIBUTE_ID.get(smp) != Mad.ATTRIBUTE_ID.get(request.smp)) {
      return false;
    }
    if (received.unanswered()) {
      miss(request);
    } else {
      release(request);
      request.agent.misses = 0;
      if (request.attempts > 1) {
        request.agent.setKey(SmpFields.M_KEY.getLong(request.smp));
      }
      request.reply = new SmpReply(SmpFields.STATUS.get(smp), SmpFields.DATA.getBytes(smp));
      finish(request);
    }
    fill();
    return true;
  }

  private void submit(PendingSmp request) {
    boolean full;
    synchronized (this) {
      SmpTarget agent = request.agent;
      if (agent.batch != batch) {
        agent.batch = batch;
        agent.misses = 0;
      }
      if (agent.admitted < PER_AGENT) {
        agent.admitted++;
        ready.add(request);
      } else {
        if (agent.waiting == null) {
          agent.waiting = new ArrayDeque<>();
        }
        agent.waiting.add(request);
      }
      open++;
      fill();
      full = open + done.size() >= BACKLOG;
    }
    if (full && !inCallback) {
      runCallbacks(BACKLOG / 2);
    }
  }

  /** Returns whether there were any. */
  private boolean runCallbacks(int mostOpen) {
    List<PendingSmp> finished = awaitFinished(mostOpen);
    inCallback = true;
    try {
      for (PendingSmp request : finished) {
        request.then.accept(request.reply);
      }
    } finally {
      inCallback = false;
    }
    return !finished.isEmpty();
  }

  private synchronized List<PendingSmp> awaitFinished(int mostOpen) {
    wakeAt = mostOpen;
    while (failure == null && open > mostOpen) {
      try {
        wait(limits.timeoutMillis);
        expire();
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
        abort(new CancellationException());
      }
    }
    wakeAt = -1;
    if (failure != null) {
      throw failure;
    }
    List<PendingSmp> finished = done;
    done = new ArrayList<>();
    return finished;
  }

  private void expire() {
    long now = System.nanoTime();
    for (PendingSmp request : slots) {
      if (request != null && now - request.deadline > 0) {
        miss(request);
      }
    }
    fill();
  }

  private void miss(PendingSmp request) {
    release(request);
    lost++;
    if (++request.agent.misses == MISSES_BEFORE_CHECK && !request.isCheck) {
      check(request.route, 0);
    }
    if (request.attempts < (request.isCheck ? limits.keys.size() : attemptsAllowed())) {
      ready.add(request);
    } else {
      finish(request);
    }
  }

  /** Reads the ports that a route leaves by, one after another, from that after so many hops. */
  private void check(DirectedRoute route, int hops) {
    if (hops == route.hops()) {
      return;
    }
    PendingSmp request =
        new PendingSmp(
            new SmpTarget(route.first(hops)),
            Mad.METHOD_GET,
            SmpFields.PORT_INFO,
            route.exitAfter(hops),
            reply -> onChecked(route, hops, reply));
    request.isCheck = true;
    request.agent.admitted++;
    open++;
    ready.addFirst(request);
  }

  private void onChecked(DirectedRoute route, int hops, SmpReply reply) {
    if (!reply.ok()) {
      return;
    }
    if (PortInfo.PORT_STATE.get(reply.data()) != PortInfo.DOWN) {
      check(route, hops + 1);
      return;
    }
    deadRoutes.add(route.first(hops + 1));
    for (PendingSmp request : slots) {
      if (request != null && isCutOff(request)) {
        release(request);
        lost++;
        finish(request);
      }
    }
  }

  private boolean isCutOff(PendingSmp request) {
    return foundDeadLink() && deadRoutes.stream().anyMatch(request.route::startsWith);
  }

  private int attemptsAllowed() {
    return (limits.retries + 1) * limits.keys.size();
  }

  private void release(PendingSmp request) {
    slots[request.transaction & (MAX_WINDOW - 1)] = null;
    inFlight--;
  }

  private void finish(PendingSmp request) {
    SmpTarget agent = request.agent;
    PendingSmp next = agent.waiting == null ? null : agent.waiting.poll();
    if (next == null) {
      agent.admitted--;
      agent.waiting = null;
    } else {
      ready.add(next);
    }
    if (request.isCheck) {
      request.then.accept(request.reply);
    } else {
      done.add(request);
    }
    if (--open == wakeAt) {
      notifyAll();
    }
  }

  private void fill() {
    while (failure == null && inFlight < limits.window && !ready.isEmpty()) {
      PendingSmp request = ready.remove();
      if (request.agent.misses >= MAX_UNANSWERED * attemptsAllowed() || isCutOff(request)) {
        finish(request);
      } else {
        send(request);
      }
    }
  }

  /** Each attempt has a TransactionID of its own: the kernel refuses one that is still open. */
  private void send(PendingSmp request) {
    do {
      serial = TransactionIds.SWEEP.of(serial + 1);

    } while (slots[serial & (MAX_WINDOW - 1)] != null);
    slots[serial & (MAX_WINDOW - 1)] = request;
    inFlight++;
    sent++;
    request.transaction = serial;
    // Later than the port's own timeout, for which this only stands in.
    request.deadline = System.nanoTime() + 2 * MILLISECONDS.toNanos(limits.timeoutMillis);
    Mad.TRANSACTION_ID.set(request.smp, Integer.toUnsignedLong(serial));
    SmpFields.M_KEY.set(request.smp, nextKey(request));
    try {
      port.send(request.smp, MadPeer.DIRECTED, limits.timeoutMillis);
    } catch (IOException e) {
      abort(new UncheckedIOException(e));
    }
  }

  /** A wrong M_Key is met with silence, so retries take turns with the keys. */
  private long nextKey(PendingSmp request) {
    List<Long> keys = limits.keys;
    int attempt = request.attempts++;
    if (attempt == 0) {
      Long known = request.agent.key;
      request.firstKey = known == null ? keys.getFirst() : known;
      return request.firstKey;
    }
    int first = keys.indexOf(request.firstKey);
    int turn = (first + attempt) % (first < 0 ? keys.size() + 1 : keys.size());
    return turn < keys.size() ? keys.get(turn) : request.firstKey;
  }
}
