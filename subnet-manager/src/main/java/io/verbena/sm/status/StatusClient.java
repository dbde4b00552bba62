package io.verbena.sm.status;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks the subnet managers of this machine how they are. */
public final class StatusClient {
  private StatusClient() {}

  /** The status of each SM that runs with this cache directory, by port GUID. */
  public static List<SmStatus> ask(Path cache, Duration timeout) throws IOException {
    List<SmStatus> all = new ArrayList<>();
    for (Path socket : sockets(cache)) {
      FutureTask<@Nullable SmStatus> reading = new FutureTask<>(() -> read(socket));
      Thread.startVirtualThread(reading);
      try {
        SmStatus status = reading.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        if (status != null) {
          all.add(status);
        }
      } catch (ExecutionException e) {
        Throwable cause = e.getCause() == null ? e : e.getCause();
        throw failure(socket, cause instanceof EOFException ? "it hung up" : cause.getMessage(), e);
      } catch (TimeoutException e) {
        throw failure(socket, "no answer in " + timeout.toSeconds() + " s", e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw failure(socket, "interrupted", e);
      } finally {
        reading.cancel(true);
      }
    }
    return all;
  }

  private static IOException failure(Path socket, @Nullable String why, Exception cause) {
    return new IOException("Cannot ask the subnet manager at " + socket + ": " + why + ".", cause);
  }

  private static List<Path> sockets(Path cache) throws IOException {
    Path directory = StatusSockets.directory(cache);
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> file.toString().endsWith(StatusSockets.SUFFIX)).sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    } catch (AccessDeniedException e) {
      throw new IOException(
          "Cannot read " + directory + ". Ask as the user who runs the subnet manager.", e);
    }
  }

  /** The status, or null if the socket's SM was killed. */
  private static @Nullable SmStatus read(Path socket) throws IOException {
    try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      StatusSockets.reach(socket, channel::connect);
      return StatusFormat.read(
          new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel))));
    } catch (ConnectException e) {
      return null;
    }
  }
}
