package io.verbena.shim;

import io.verbena.shim.os.Libc;
import io.verbena.shim.os.Sockets;
import io.verbena.shim.program.Protocol;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;

/** Asks things of this user's daemon in this network namespace. */
public final class DaemonClient {
  private DaemonClient() {}

  /** Empty if no daemon is running. */
  public static Optional<DaemonStatus> status() throws IOException {
    Optional<Sockets.Message> reply = ask(Protocol.STATUS);
    if (reply.isEmpty() || reply.get().descriptors().isEmpty()) {
      return Optional.empty();
    }
    int file = reply.get().descriptors().getFirst();
    try {
      byte[] bytes = Files.readAllBytes(Path.of("/proc/self/fd/" + file));
      return Optional.of(
          DaemonStatus.readFrom(
              new DataInputStream(new ByteArrayInputStream(bytes)), Daemon.version()));
    } finally {
      Libc.close(file);
    }
  }

  /** Ends the daemon, and waits until its ports are free. Returns whether one was running. */
  public static boolean stop() throws IOException {
    return ask(Protocol.STOP).isPresent();
  }

  private static Optional<Sockets.Message> ask(int kind) throws IOException {
    Daemon.checkPlatform();
    Sockets sockets = new Sockets();
    int connection = sockets.connect(Protocol.socketName());
    if (connection < 0) {
      return Optional.empty();
    }
    int[] pair = sockets.pair();
    try {
      Sockets.Credentials owner = sockets.peerOf(connection);
      if (owner.uid() != Libc.user()) {
        throw new IOException(
            "Process %d of user %d holds this user's socket, @%s. Have it stopped."
                .formatted(owner.pid(), owner.uid(), Protocol.socketName()));
      }
      sockets.send(
          connection,
          ByteBuffer.allocate(Protocol.REQUEST_HEADER)
              .order(ByteOrder.nativeOrder())
              .putInt(kind)
              .array(),
          pair[1]);
      Libc.close(pair[1]);
      pair[1] = -1;
      if (!sockets.awaitReadable(pair[0], Duration.ofSeconds(20))) {
        throw new IOException(
            "The daemon does not answer. `ss -xlp src @%s` names its process."
                .formatted(Protocol.socketName()));
      }
      return Optional.ofNullable(sockets.receive(pair[0], Sockets.DONT_WAIT));
    } finally {
      IntStream.of(connection, pair[0], pair[1]).forEach(Libc::close);
    }
  }
}
