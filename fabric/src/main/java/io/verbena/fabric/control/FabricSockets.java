package io.verbena.fabric.control;

import io.verbena.control.ControlChannel;
import io.verbena.control.ControlProtocol;
import io.verbena.control.ControlServer;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * Where fabrics listen: one socket for each process, in a directory private to a user and a network
 * namespace.
 */
public final class FabricSockets {
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  private static final ControlProtocol PROTOCOL =
      new ControlProtocol(
          1,
          "The fabric and this program are of different Verbenas: their control protocols are %d and %d.",
          "The fabric has stopped.");

  private FabricSockets() {}

  /** Not under TMPDIR, which differs from one shell to the next. */
  private static Path directory() throws IOException {
    Path temporary = Path.of("/tmp");
    Path probe = Files.createTempFile(temporary, "verbena", null);
    Object user = Files.getAttribute(probe, "unix:uid");
    Files.delete(probe);
    Path namespace = Path.of("/proc/self/ns/net");
    String network =
        Files.isSymbolicLink(namespace)
            ? Files.readSymbolicLink(namespace).toString().replaceAll("\\D", "")
            : "0";
    Path directory = temporary.resolve("verbena-fabric-" + user + "-" + network);
    if (Files.exists(directory, LinkOption.NOFOLLOW_LINKS)
        && !(user.equals(Files.getAttribute(directory, "unix:uid", LinkOption.NOFOLLOW_LINKS))
            && Files.getPosixFilePermissions(directory, LinkOption.NOFOLLOW_LINKS)
                .equals(PRIVATE))) {
      throw new IOException(directory + " is not private to this user. Remove it.");
    }
    return directory;
  }

  /** Serves a socket of this process's own. Closing the last one removes the directory. */
  public static Closeable serve(ControlServer.Handler handler) throws IOException {
    Path directory = directory();
    Files.createDirectories(directory, PosixFilePermissions.asFileAttribute(PRIVATE));
    // The second call checks the owner of the directory, which now exists.
    Path socket = directory().resolve(UUID.randomUUID().toString());
    ControlServer server = new ControlServer(socket, PROTOCOL, handler);
    return () -> {
      server.close();
      try {
        Files.deleteIfExists(directory);
      } catch (DirectoryNotEmptyException _) {
        // Another process still listens.
      }
    };
  }

  /** Connects to every running fabric process. There is at least one. */
  public static List<ControlChannel> connectAll() throws IOException {
    List<ControlChannel> channels = new ArrayList<>();
    try (DirectoryStream<Path> sockets = Files.newDirectoryStream(directory())) {
      for (Path socket : sockets) {
        try {
          channels.add(ControlChannel.connect(socket, PROTOCOL));
        } catch (SocketException _) {
          // Its process was killed.
        }
      }
    } catch (NoSuchFileException _) {
      // None has run here.
    }
    if (channels.isEmpty()) {
      throw new ConnectException(
          "No fabric is running for this user in this network namespace. Start one with `verbena fabric up`.");
    }
    return channels;
  }

  /** Connects to the process that runs a node. */
  public static ControlChannel holderOf(String name) throws IOException {
    List<ControlChannel> channels = connectAll();
    try {
      for (int index = 0; index < channels.size(); index++) {
        if (channels.get(index).request(FabricRequests.HOLDS, name).hasNext()) {
          return channels.remove(index);
        }
      }
      throw new ConnectException(
          "No node named "
              + name
              + " runs in this network namespace. `verbena fabric nodes` lists the nodes, and where each is.");
    } finally {
      channels.forEach(ControlChannel::close);
    }
  }
}
