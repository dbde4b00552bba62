package io.verbena.sm.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where the status sockets are: one for each port, in a private directory in the cache. */
final class StatusSockets {
  static final String SUFFIX = ".sock";

  /** What fits in a socket's address on every Unix. */
  private static final int MAX_ADDRESS_BYTES = 100;

  interface Use {
    void accept(UnixDomainSocketAddress address) throws IOException;
  }

  private StatusSockets() {}

  static Path directory(Path cache) {
    return cache.toAbsolutePath().resolve("verbena-sm");
  }

  static Path of(Path cache, long guid) {
    return directory(cache).resolve("%016x%s".formatted(guid, SUFFIX));
  }

  /** Binds or connects. A path that is too long for an address is reached through a link. */
  static void reach(Path socket, Use use) throws IOException {
    if (socket.toString().getBytes(UTF_8).length <= MAX_ADDRESS_BYTES) {
      use.accept(UnixDomainSocketAddress.of(socket));
      return;
    }
    Path temporary = Files.createTempDirectory("verbena");
    Path link = temporary.resolve("sm");
    try {
      Files.createSymbolicLink(link, socket.resolveSibling("."));
      use.accept(UnixDomainSocketAddress.of(link.resolve(socket.getFileName())));
    } finally {
      Files.deleteIfExists(link);
      Files.delete(temporary);
    }
  }
}
