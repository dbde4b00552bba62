package io.verbena.shim;

import static io.verbena.shim.os.Errno.EHOSTUNREACH;

import io.verbena.link.Directory;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.Protocol;
import io.verbena.shim.program.Reply;
import io.verbena.verbs.Gid;
import java.net.Inet4Address;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Tells the library what a fabric's names and addresses stand for. */
final class Locations {
  private Locations() {}

  /** The library's {@code struct location}, for an adapter's name or address. */
  static Reply find(Directory directory, String text) {
    Directory.Entry entry =
        directory
            .named(text)
            .or(() -> at(directory, text))
            .orElseThrow(() -> Refused.quietly(EHOSTUNREACH));
    // A listener here has to be within reach of the fabric's other machines, if it has any.
    boolean everywhere = isHere(entry) && !directory.entries().stream().allMatch(Locations::isHere);
    Gid host = Gid.of(entry.host());
    return Reply.ofBytes(
        ByteBuffer.allocate(Protocol.LOCATION_BYTES)
            .put(entry.address().getAddress())
            .put(host.toBytes())
            .put((everywhere ? Gid.ofIpv4(0) : host).toBytes())
            .array());
  }

  private static boolean isHere(Directory.Entry entry) {
    return entry.host().isLoopbackAddress();
  }

  private static Optional<Directory.Entry> at(Directory directory, String address) {
    try {
      return directory.at(Inet4Address.ofLiteral(address));
    } catch (IllegalArgumentException _) {
      return Optional.empty();
    }
  }
}
