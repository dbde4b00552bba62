package io.verbena.shim;

import static io.verbena.linux.Errno.EHOSTUNREACH;

import io.verbena.link.AdapterDirectory;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.program.LibraryProtocol;
import io.verbena.shim.program.LibraryReply;
import io.verbena.verbs.Gid;
import java.net.Inet4Address;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Tells the library what a fabric's names and addresses stand for. */
final class FabricAddressLookup {
  private FabricAddressLookup() {}

  /** The library's {@code struct location}, for an adapter's name or address. */
  static LibraryReply find(AdapterDirectory directory, String text) {
    AdapterDirectory.Entry entry =
        directory
            .named(text)
            .or(() -> at(directory, text))
            .orElseThrow(() -> ErrnoException.quietly(EHOSTUNREACH));
    // A listener here has to be within reach of the fabric's other machines, if it has any.
    boolean everywhere =
        isHere(entry) && !directory.entries().stream().allMatch(FabricAddressLookup::isHere);
    Gid host = Gid.of(entry.host());
    return LibraryReply.ofBytes(
        ByteBuffer.allocate(LibraryProtocol.LOCATION_BYTES)
            .put(entry.address().getAddress())
            .put(host.toBytes())
            .put((everywhere ? Gid.ofIpv4(0) : host).toBytes())
            .array());
  }

  private static boolean isHere(AdapterDirectory.Entry entry) {
    return entry.host().isLoopbackAddress();
  }

  private static Optional<AdapterDirectory.Entry> at(AdapterDirectory directory, String address) {
    try {
      return directory.at(Inet4Address.ofLiteral(address));
    } catch (IllegalArgumentException _) {
      return Optional.empty();
    }
  }
}
