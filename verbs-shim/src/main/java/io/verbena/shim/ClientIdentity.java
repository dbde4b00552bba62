package io.verbena.shim;

import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.UserQuota;

/**
 * Who is at the other end of a connection.
 *
 * @param pid 0 if the daemon cannot see the process
 * @param byName whether the process connected to the daemon's socket. A connection that was asked
 *     for through another keeps that one's user, though its process may be another user's by now.
 */
record ClientIdentity(int pid, int uid, UserQuota quota, boolean byName) {
  ClientIdentity derivedFor(int process) {
    return new ClientIdentity(process, uid, quota, false);
  }

  boolean isUserOf(ClientProcess program) {
    return program.heap().user().equals(quota);
  }

  boolean maySee(ClientProcess program) {
    return uid == 0 || isUserOf(program);
  }
}
