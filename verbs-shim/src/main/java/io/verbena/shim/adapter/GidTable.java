package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.link.LocalAddress;
import io.verbena.linux.ErrnoException;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The GIDs that programs see, in rxe's order: link-local, IPv4, then the rest. On an interface with
 * no link-local address GID 0 is made up from the MAC, as rxe does, and reaches only this device.
 */
public final class GidTable {
  private static final long LINK_LOCAL = 0xFE80L << 48;

  private final String interfaceName;
  private final List<Gid> real;
  private final List<Gid> shown = new ArrayList<>();
  private final Gid primary;

  public GidTable(HostInterface attachment) {
    interfaceName = attachment.name();
    real = attachment.addresses().stream().map(LocalAddress::gid).toList();
    primary = real.stream().filter(Gid::isIpv4).findFirst().orElse(real.getFirst());
    shown.add(
        real.getFirst().high() == LINK_LOCAL
            ? real.getFirst()
            : new Gid(LINK_LOCAL, attachment.guid()));
    Stream.concat(Stream.of(primary), real.stream())
        .distinct()
        .filter(gid -> !gid.equals(shown.getFirst()))
        .forEach(shown::add);
  }

  public List<Gid> gids() {
    return List.copyOf(shown);
  }

  /** As on any RoCE device, the table has room to spare, and an empty entry is all zeros. */
  public int length() {
    return shown.size() + 1;
  }

  /** Whether the interface has this address. */
  public boolean has(Gid gid) {
    return real.contains(gid);
  }

  /** The address that the device talks to itself on. */
  public Gid primary() {
    return primary;
  }

  /** The path from one of the interface's addresses. */
  public AddressVector path(Gid source, Gid destination) {
    return AddressVector.to(destination).withSourceGidIndex(real.indexOf(source));
  }

  /** The path from an entry of the table. */
  public AddressVector path(int index, Gid destination) {
    if (index >= shown.size()) {
      throw new ErrnoException(EINVAL, "sgid_index is %d, and the GID table is: %s.", index, this);
    }
    Gid source = shown.get(index);
    if (!has(source) && destination.equals(source)) {
      return path(primary, primary);
    }
    if (!has(source)) {
      throw new ErrnoException(
          EINVAL,
          "GID 0 reaches only this host, since %s has no link-local address. Use another: %s.",
          interfaceName,
          this);
    }
    if (source.isIpv4() != destination.isIpv4()) {
      throw new ErrnoException(
          EINVAL,
          "sgid_index %d and the destination %s differ in IP version. Use the same kind of GID at both ends: %s.",
          index,
          destination.toAddress().getHostAddress(),
          this);
    }
    return path(source, destination);
  }

  public Gid sourceOf(AddressVector path) {
    return real.get(path.sourceGidIndex().orElseThrow());
  }

  @Override
  public String toString() {
    return IntStream.range(0, shown.size())
        .mapToObj(index -> index + " is " + shown.get(index).toAddress().getHostAddress())
        .collect(Collectors.joining(", "));
  }
}
