package io.verbena.cm;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A port that takes connection requests, and those of them that the program has not yet seen. */
public final class CmListener {
  private final int port;
  private final Runnable changed;
  private final Set<CmId> unseen = new LinkedHashSet<>();
  private volatile boolean ready;
  private volatile boolean closed;

  CmListener(int port, Runnable changed) {
    this.port = port;
    this.changed = changed;
  }

  public int port() {
    return port;
  }

  /** Whether {@link #take} has something to say. May be called from outside the engine. */
  public boolean isReady() {
    return ready || closed;
  }

  public boolean isClosed() {
    return closed;
  }

  public @Nullable CmId take() {
    CmId oldest = unseen.isEmpty() ? null : unseen.iterator().next();
    if (oldest != null) {
      remove(oldest);
    }
    return oldest;
  }

  void add(CmId request) {
    unseen.add(request);
    ready = true;
    changed.run();
  }

  void remove(CmId request) {
    unseen.remove(request);
    ready = !unseen.isEmpty();
  }

  void close() {
    closed = true;
    List.copyOf(unseen).forEach(CmId::disconnect);
    changed.run();
  }
}
