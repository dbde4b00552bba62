package io.verbena.shim;

import java.util.List;

/** The faults of a daemon that a user may see, oldest first. */
public record FaultStatus(int daemonPid, List<InjectedFault> faults) {
  /**
   * One fault.
   *
   * @param words those that asked for it
   * @param active false while it waits for its time
   * @param programs the processes that it selects now
   */
  public record InjectedFault(
      String words, boolean active, long packets, long dropped, List<Integer> programs) {}
}
