package io.verbena.cm;

import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.Limit;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A port that takes requests, and those of them that the program has not yet seen.
 *
 * @param <R> the kind of request
 */
public final class CmListener<R> {
  private final int port;
  private final Runnable changed;
  private final Consumer<CmListener<R>> unbind;
  private final Consumer<R> refuse;
  private final LinkedHashSet<R> unseen = new LinkedHashSet<>();
  private final Set<R> unanswered = new HashSet<>();
  private volatile boolean ready;
  private volatile boolean closed;

  CmListener(int port, Runnable changed, Consumer<CmListener<R>> unbind, Consumer<R> refuse) {
    this.port = port;
    this.changed = changed;
    this.unbind = unbind;
    this.refuse = refuse;
  }

  public int port() {
    return port;
  }

  /** Whether a request waits or the listener is closed. May be called from outside the engine. */
  public boolean isReady() {
    return ready || closed;
  }

  public boolean isClosed() {
    return closed;
  }

  public @Nullable R take() {
    R oldest = unseen.isEmpty() ? null : unseen.removeFirst();
    ready = !unseen.isEmpty();
    return oldest;
  }

  void add(R request) {
    unseen.add(request);
    unanswered.add(request);
    ready = true;
    changed.run();
  }

  /** Each listener has its own bound, so that a neglected one cannot starve the rest. */
  boolean isFull() {
    return unanswered.size() >= DeviceLimits.of(Limit.LISTENER_BACKLOG);
  }

  /** A request has been answered, or withdrawn. */
  void remove(R request) {
    unanswered.remove(request);
    unseen.remove(request);
    ready = !unseen.isEmpty();
  }

  public void close() {
    closed = true;
    unbind.accept(this);
    List.copyOf(unseen).forEach(refuse);
    changed.run();
  }
}
