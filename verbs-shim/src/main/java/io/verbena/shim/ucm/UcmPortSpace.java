package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EADDRINUSE;
import static io.verbena.linux.Errno.EADDRNOTAVAIL;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.CmAddresses;
import io.verbena.cm.CmListener;
import io.verbena.cm.CmPortSpace;
import io.verbena.linux.ErrnoException;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One of rdma_cm's port spaces, with the rules of sockets. Identifiers that listen on one port, at
 * different addresses, share one listener of the engine.
 *
 * @param <R> the kind of request
 */
final class UcmPortSpace<R> {
  private static final int FIRST_EPHEMERAL = 32768;
  private static final int EPHEMERAL = 28232;

  /**
   * How long requests wait for a listener to come back. perftest listens anew while its client is
   * already connecting, and relies on a system call being quicker than a request to a daemon is.
   */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** On a busy host that takes longer. perftest keeps its first connection meanwhile. */
  private static final long LONGEST_LINGER_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Timers timers;
  private final CmPortSpace<R> space;
  private final Function<R, CmAddresses> endsOf;
  private final Function<R, AddressVector> pathOf;
  private final BiConsumer<UcmId, R> deliver;
  private final Consumer<R> refuse;
  private final Map<Integer, List<UcmId>> bound = new HashMap<>();
  private final Map<Integer, CmListener<R>> listeners = new HashMap<>();
  private final Map<Integer, Timers.Timer> lingering = new HashMap<>();
  private int next = new SecureRandom().nextInt(EPHEMERAL);

  UcmPortSpace(
      Timers timers,
      CmPortSpace<R> space,
      Function<R, CmAddresses> endsOf,
      Function<R, AddressVector> pathOf,
      BiConsumer<UcmId, R> deliver,
      Consumer<R> refuse) {
    this.timers = timers;
    this.space = space;
    this.endsOf = endsOf;
    this.pathOf = pathOf;
    this.deliver = deliver;
    this.refuse = refuse;
  }

  /** Returns the end with its port, which is chosen if it was 0. */
  IpEndpoint bind(UcmId id, IpEndpoint wanted) {
    IpEndpoint end =
        wanted.port() == 0 ? new IpEndpoint(wanted.ip(), freePort(), wanted.scope()) : wanted;
    checkFree(id, end, id.options.reuseAddress);
    bound.computeIfAbsent(end.port(), _ -> new ArrayList<>()).add(id);
    return end;
  }

  private int freePort() {
    for (int tried = 0; tried < EPHEMERAL; tried++) {
      next = (next + 1) % EPHEMERAL;
      if (!bound.containsKey(FIRST_EPHEMERAL + next)) {
        return FIRST_EPHEMERAL + next;
      }
    }
    throw new ErrnoException(EADDRNOTAVAIL, "All %d ephemeral ports are in use.", EPHEMERAL);
  }

  private void checkFree(UcmId id, IpEndpoint end, boolean reuse) {
    for (UcmId other : bound.getOrDefault(end.port(), List.of())) {
      boolean shares = reuse && other.options.reuseAddress && !other.isListening();
      if (!other.equals(id)
          && !shares
          && (covers(other, other.local(), end.ip()) || covers(id, end, other.local().ip()))) {
        throw new ErrnoException(
            EADDRINUSE, "%s is in use, by process %d.", end, other.creator.pid());
      }
    }
  }

  private static boolean covers(UcmId id, IpEndpoint end, Gid ip) {
    boolean bothFamilies = !end.ip().isIpv4() && !id.options.familyOnly;
    return end.ip().equals(ip)
        || (end.isAny() && (bothFamilies || end.ip().isIpv4() == ip.isIpv4()));
  }

  void listen(UcmId id) {
    int port = id.local().port();
    checkFree(id, id.local(), false);
    if (!space.claim(port)) {
      throw new ErrnoException(EADDRINUSE, "%s is in use, by a Java program's device.", id.local());
    }
    listeners.computeIfAbsent(
        port, _ -> requireNonNull(space.listen(port, () -> takeRequests(port))));
  }

  /** Hands over the requests that waited for a listener, or refuses them if none came. */
  void stopLingering(int port) {
    Timers.Timer timer = lingering.remove(port);
    if (timer != null) {
      timer.release();
      takeRequests(port);
      if (listening(port).findAny().isEmpty()) {
        requireNonNull(listeners.remove(port)).close();
      }
    }
  }

  private void onLingered(UcmId closed, long end) {
    int port = closed.local().port();
    if (closed.hasConnections() && timers.now() < end) {
      requireNonNull(lingering.get(port)).startIn(LINGER_NANOS);
    } else {
      stopLingering(port);
    }
  }

  private void takeRequests(int port) {
    CmListener<R> listener = listeners.get(port);
    while (listener != null && !lingering.containsKey(port)) {
      R request = listener.take();
      if (request == null) {
        return;
      }
      listenerAt(endsOf.apply(request))
          .filter(id -> id.resolver.linkOf(pathOf.apply(request)) != null)
          .ifPresentOrElse(id -> deliver.accept(id, request), () -> refuse.accept(request));
    }
  }

  /** The identifier that listens at a request's local end. No two listeners' addresses overlap. */
  Optional<UcmId> listenerAt(CmAddresses ends) {
    return listening(ends.localPort())
        .filter(id -> covers(id, id.local(), ends.local()))
        .findFirst();
  }

  private Stream<UcmId> listening(int port) {
    return bound.getOrDefault(port, List.of()).stream().filter(UcmId::isListening);
  }

  void unbind(UcmId id) {
    int port = id.local().port();
    bound.computeIfPresent(port, (_, ids) -> ids.remove(id) && ids.isEmpty() ? null : ids);
    if (id.isListening() && listening(port).findAny().isEmpty()) {
      long end = timers.now() + LONGEST_LINGER_NANOS;
      Timers.Timer timer = timers.create(() -> onLingered(id, end));
      space.release(port);
      lingering.put(port, timer);
      timer.startIn(LINGER_NANOS);
    }
  }
}
