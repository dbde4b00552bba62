package io.verbena.shim;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import io.verbena.shim.program.LibraryProtocol;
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

/** Asks things of this user's daemon in this network namespace, or else of the system service. */
public final class DaemonClient {
  private DaemonClient() {}

  /** Empty if no daemon is running. */
  public static Optional<DaemonStatus> status() throws IOException {
    Optional<SeqpacketSockets.Message> reply = ask(LibraryProtocol.STATUS, "");
    if (reply.isEmpty() || reply.get().descriptors().isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(DaemonStatus.readFrom(fileOf(reply.get()), Daemon.version()));
  }

  /**
   * Carries a request out, and returns the faults that there are then. Empty if no daemon is
   * running.
   */
  public static Optional<FaultStatus> fault(FaultRequest request) throws IOException {
    // This checks the daemon's version.
    if (status().isEmpty()) {
      return Optional.empty();
    }
    Optional<SeqpacketSockets.Message> reply = ask(LibraryProtocol.FAULT, request.toString());
    if (reply.isEmpty() || reply.get().bytes().limit() < LibraryProtocol.REPLY_HEADER) {
      return Optional.empty();
    }
    if (reply.get().descriptors().isEmpty()) {
      String refusal =
          UTF_8.decode(reply.get().bytes().position(LibraryProtocol.REPLY_HEADER)).toString();
      throw new IOException(refusal.replaceFirst("^verbena: ", "").strip());
    }
    return Optional.of(ActivitySnapshot.PROTOCOL.read(fileOf(reply.get())).next(FaultStatus.class));
  }

  private static DataInputStream fileOf(SeqpacketSockets.Message reply) throws IOException {
    int file = reply.descriptors().getFirst();
    try {
      return new DataInputStream(
          new ByteArrayInputStream(Files.readAllBytes(Path.of("/proc/self/fd/" + file))));
    } finally {
      Libc.close(file);
    }
  }

  /** Ends the daemon, and waits until its ports are free. Returns whether one was running. */
  public static boolean stop() throws IOException {
    Optional<SeqpacketSockets.Message> reply = ask(LibraryProtocol.STOP, "");
    if (reply.isPresent() && reply.get().bytes().hasRemaining()) {
      throw new IOException("Only root can stop the system service.");
    }
    return reply.isPresent();
  }

  static boolean isServiceRunning() {
    int connection = connectToService(new SeqpacketSockets());
    Libc.close(connection);
    return connection >= 0;
  }

  /** Any user can take the service's name, so only root's socket counts. */
  private static int connectToService(SeqpacketSockets sockets) {
    int connection = sockets.connectWithoutWaiting(LibraryProtocol.SERVICE_SOCKET);
    if (connection >= 0 && sockets.peerOf(connection).uid() == 0) {
      return connection;
    }
    Libc.close(connection);
    return -1;
  }

  private static Optional<SeqpacketSockets.Message> ask(int kind, String text) throws IOException {
    byte[] data = text.getBytes(UTF_8);
    Daemon.checkPlatform();
    SeqpacketSockets sockets = new SeqpacketSockets();
    int own = sockets.connect(LibraryProtocol.socketName());
    int connection = own >= 0 ? own : connectToService(sockets);
    if (connection < 0) {
      return Optional.empty();
    }
    int[] pair = sockets.pair();
    try {
      SeqpacketSockets.Credentials owner = sockets.peerOf(connection);
      if (own >= 0 && owner.uid() != Libc.user()) {
        throw new IOException(
            "Process %d of user %d holds this user's socket, @%s. Have it stopped."
                .formatted(owner.pid(), owner.uid(), LibraryProtocol.socketName()));
      }
      sockets.send(
          connection,
          ByteBuffer.allocate(LibraryProtocol.REQUEST_HEADER + data.length)
              .order(ByteOrder.nativeOrder())
              .putInt(kind)
              .put(LibraryProtocol.REQUEST_HEADER, data)
              .array(),
          pair[1]);
      Libc.close(pair[1]);
      pair[1] = -1;
      if (!sockets.awaitReadable(pair[0], Duration.ofSeconds(20))) {
        throw new IOException(
            "The daemon does not answer. `ss -xlp src @%s` names its process."
                .formatted(
                    own >= 0 ? LibraryProtocol.socketName() : LibraryProtocol.SERVICE_SOCKET));
      }
      return Optional.ofNullable(sockets.receive(pair[0], SeqpacketSockets.DONT_WAIT));
    } finally {
      IntStream.of(connection, pair[0], pair[1]).forEach(Libc::close);
    }
  }
}
