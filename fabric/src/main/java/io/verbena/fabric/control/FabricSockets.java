package io.verbena.fabric.control;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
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

  /** Binds a socket of this process's own, and returns its path. */
  public static Path bind(ServerSocketChannel server) throws IOException {
    Files.createDirectories(directory(), PosixFilePermissions.asFileAttribute(PRIVATE));
    Path path = directory().resolve(UUID.randomUUID().toString());
    server.bind(UnixDomainSocketAddress.of(path));
    return path;
  }

  /** Removes a socket, and with the last one the directory. */
  public static void remove(Path socket) throws IOException {
    Files.deleteIfExists(socket);
    try {
      Files.deleteIfExists(socket.getParent());
    } catch (DirectoryNotEmptyException _) {
      // Another process still listens.
    }
  }

  /** Connects to every running fabric process. There is at least one. */
  public static List<FabricChannel> connectAll() throws IOException {
    List<FabricChannel> channels = new ArrayList<>();
    try (DirectoryStream<Path> sockets = Files.newDirectoryStream(directory())) {
      for (Path socket : sockets) {
        try {
          channels.add(new FabricChannel(SocketChannel.open(UnixDomainSocketAddress.of(socket))));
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
  public static FabricChannel holderOf(String name) throws IOException {
    List<FabricChannel> channels = connectAll();
    try {
      for (int index = 0; index < channels.size(); index++) {
        if (!channels.get(index).request(List.of(FabricRequests.HOLDS, name)).isEmpty()) {
          return channels.remove(index);
        }
      }
      throw new ConnectException(
          "No node named "
              + name
              + " runs in this network namespace. `verbena fabric nodes` lists the nodes, and where each is.");
    } finally {
      channels.forEach(FabricChannel::close);
    }
  }
}
