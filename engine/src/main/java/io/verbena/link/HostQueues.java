package io.verbena.link;

/**
 * What waits in this host for the link, for each peer. Senders keep it short, so that their packets
 * wait in the engine, where they take turns and no timer runs. Used inside one engine.
 */
public interface HostQueues {
  /** For a link that takes packets from the engine only as it sends them. */
  HostQueues NONE = new HostQueues() {};

  /** How many packets of a size may be written now. */
  default int room(Route route, int mtu) {
    return Integer.MAX_VALUE;
  }

  /** Counts bytes that have been written for the route. */
  default void add(Route route, int bytes) {}

  /** Runs {@code wake} when there is room again. */
  default void await(Route route, Runnable wake) {}

  /** Tells a route what the network has reported of its silent peer. */
  default void diagnose(Route route) {}
}
