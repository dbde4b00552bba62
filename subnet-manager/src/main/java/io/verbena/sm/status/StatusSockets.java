package io.verbena.sm.status;

import io.verbena.control.ControlChannel;
import io.verbena.control.ControlProtocol;
import io.verbena.control.ControlServer;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Serves and asks the status sockets: one for each port, in a private directory in the cache. */
public final class StatusSockets {
  static final ControlProtocol PROTOCOL =
      new ControlProtocol(3, "it speaks version %d, and this command version %d", "it hung up");

  private static final String SUFFIX = ".sock";

  private StatusSockets() {}

  static Path directory(Path cache) {
    return cache.toAbsolutePath().resolve("verbena-sm");
  }

  static Path of(Path cache, long guid) {
    return directory(cache).resolve("%016x%s".formatted(guid, SUFFIX));
  }

  /** Answers whoever connects, as only our user can. */
  public static Closeable serve(
      Path cache, long guid, Supplier<SmStatus> status, SmRequest.Handler others)
      throws IOException {
    Path directory = Files.createDirectories(directory(cache));
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
    ControlServer.Handler handler =
        client -> {
          SmRequest request = client.read().next(SmRequest.class);
          client.answer(
              request.kind() == SmRequest.Kind.STATUS ? status.get() : others.answer(request));
        };
    return new ControlServer(of(cache, guid), PROTOCOL, handler)::close;
  }

  /** Has the SM on a port do something, and waits for as long as that takes. */
  public static SmRequest.Answer send(Path cache, long guid, SmRequest request) throws IOException {
    Path usual = of(cache, guid);
    Path socket =
        sockets(cache).stream()
            .filter(found -> found.endsWith(usual.getFileName()))
            .max(Comparator.comparingLong(found -> found.toFile().lastModified()))
            .orElse(usual);
    try (ControlChannel channel = ControlChannel.connect(socket, PROTOCOL)) {
      return channel.request(request).next(SmRequest.Answer.class);
    }
  }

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
        throw failure(socket, Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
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

  /**
   * The unit for each port has a cache of its own inside the usual one, named by the port's GUID.
   */
  private static List<Path> sockets(Path cache) throws IOException {
    List<Path> sockets = new ArrayList<>(list(directory(cache), ".*\\" + SUFFIX));
    for (Path ofPort : list(cache, "(0x)?\\p{XDigit}{1,16}")) {
      sockets.addAll(list(directory(ofPort), ".*\\" + SUFFIX));
    }
    return sockets;
  }

  private static List<Path> list(Path directory, String pattern) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> file.getFileName().toString().matches(pattern)).sorted().toList();
    } catch (NoSuchFileException | NotDirectoryException e) {
      return List.of();
    } catch (AccessDeniedException e) {
      throw new IOException(
          "Cannot read " + directory + ". Ask as the user who runs the subnet manager.", e);
    }
  }

  /** The status, or null if the socket's SM was killed. */
  private static @Nullable SmStatus read(Path socket) throws IOException {
    try (ControlChannel channel = ControlChannel.connect(socket, PROTOCOL)) {
      return channel.request(new SmRequest(SmRequest.Kind.STATUS, List.of())).next(SmStatus.class);
    } catch (ConnectException e) {
      return null;
    }
  }
}
