package io.verbena.verbs;

import java.util.Locale;

/** How a device waits for and moves its datagrams. */
public enum IoMode {
  /** Linux, where the host allows it; containers often do not. */
  IO_URING,
  /** Linux. */
  EPOLL,
  /** Any system, one packet to a system call. See {@link Port#caveats()}. */
  NIO,
  /** No sockets: a device of {@code io.verbena.sim.SimulatedNetwork}. */
  SIMULATED,
  /** No sockets: hardware, or another device of the kernel's, through libibverbs. */
  LIBIBVERBS;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
