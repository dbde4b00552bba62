package io.verbena.sm.smp;

import io.verbena.sm.port.DirectedRoute;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The subnet management agent of a switch or of an adapter's port, as we address it. */
public final class SmpTarget {
  private DirectedRoute route;

  /** The M_Key that it last took, or null to start with the configured one. */
  volatile @Nullable Long key;

  // The rest is guarded by the exchange.

  /** How many of its requests are in flight or about to be. */
  int admitted;

  /** Those that wait for their turn. */
  @Nullable ArrayDeque<PendingSmp> waiting;

  /** How many SMPs in a row it has not answered, in batch number {@link #batch}. */
  int misses;

  int batch;

  public SmpTarget(DirectedRoute route) {
    this.route = route;
  }

  public DirectedRoute route() {
    return route;
  }

  public void setRoute(DirectedRoute route) {
    this.route = route;
  }

  /** Notes the M_Key that the agent is known to have. */
  public void setKey(long key) {
    this.key = key;
  }
}
