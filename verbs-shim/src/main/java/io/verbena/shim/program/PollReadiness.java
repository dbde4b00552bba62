package io.verbena.shim.program;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;

/**
 * Makes poll and epoll work on a device file whose program holds the other end of its connection:
 * one byte waits there for as long as there is something to read. That end comes along with each
 * command, so that the byte can be taken back.
 */
public final class PollReadiness {
  private final SeqpacketSockets sockets;
  private final int connection;
  private final String identity;
  private boolean readable;

  /** The program's end comes with the request that opens the file. */
  public PollReadiness(SeqpacketSockets sockets, int connection, LibraryRequest opening) {
    this.sockets = sockets;
    this.connection = connection;
    if (opening.descriptors().isEmpty()) {
      throw ErrnoException.quietly(EINVAL);
    }
    identity = Libc.identityOf(opening.descriptors().getFirst());
  }

  public boolean isProgramsEnd(int descriptor) {
    return Libc.identityOf(descriptor).equals(identity);
  }

  /** The program's end, which a command must bring. */
  public int programsEnd(LibraryRequest request) {
    if (request.descriptors().isEmpty() || !isProgramsEnd(request.descriptors().getFirst())) {
      throw ErrnoException.quietly(EINVAL);
    }
    return request.descriptors().getFirst();
  }

  /** The byte is sent anew while more remains, which wakes the next thread that waits. */
  public void settle(int programsEnd, boolean more) {
    if (readable) {
      SeqpacketSockets.Message token = sockets.receive(programsEnd, SeqpacketSockets.DONT_WAIT);
      if (token != null) {
        token.descriptors().forEach(Libc::close);
      }
      readable = false;
    }
    if (more) {
      announce();
    }
  }

  public void announce() {
    readable = readable || sockets.send(connection, new byte[1], -1);
  }
}
