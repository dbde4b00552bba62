package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.EADDRNOTAVAIL;
import static io.verbena.linux.Errno.EINVAL;
import static java.util.Objects.requireNonNull;

import io.verbena.link.LocalAddress;
import io.verbena.link.RocePort;
import io.verbena.linux.ErrnoException;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The GIDs of one interface as programs see them, in rxe's order: link-local, IPv4, then the rest.
 * An address keeps its index for as long as it is there. On an interface with no link-local address
 * GID 0 is made up from the GUID, as rxe does, and reaches only this device.
 */
public final class GidTable {
  private static final long LINK_LOCAL = 0xFE80L << 48;

  /** Programs read the length once, so there is room for addresses that come later. */
  private static final int LEAST_LENGTH = 16;

  private final String interfaceName;
  private final Gid madeUp;
  private final RocePort port;
  private final int copies;

  /** Each address once. Any event loop reads this and {@code real}, so both are replaced whole. */
  private volatile List<Gid> shown;

  /** The engine's index of each of the interface's addresses. */
  private volatile Map<Gid, Integer> real = Map.of();

  /** Makes a table that has each address {@code copies} times, of which the last is for RoCE v2. */
  public GidTable(String interfaceName, long guid, RocePort port, int copies) {
    this.copies = copies;
    this.interfaceName = interfaceName;
    this.port = port;
    madeUp = new Gid(LINK_LOCAL, guid);
    shown = List.of(madeUp);
    update();
  }

  /** Follows the port's addresses. Returns whether programs see a change. */
  boolean update() {
    List<LocalAddress> all = port.addresses();
    Map<Gid, Integer> present = new LinkedHashMap<>();
    IntStream.range(0, all.size())
        .filter(
            index ->
                all.get(index).isPresent() && all.get(index).interfaceName().equals(interfaceName))
        .boxed()
        .sorted(Comparator.comparing(index -> !all.get(index).gid().isIpv4()))
        .forEach(index -> present.put(all.get(index).gid(), index));
    real = present;
    List<Gid> next = new ArrayList<>(shown);
    next.replaceAll(gid -> has(gid) ? gid : Gid.ZERO);
    if (!has(next.getFirst())) {
      next.set(
          0,
          present.keySet().stream()
              .filter(gid -> gid.high() == LINK_LOCAL && !next.contains(gid))
              .findFirst()
              .orElse(madeUp));
    }
    for (Gid gid : present.keySet()) {
      if (!next.contains(gid) && next.contains(Gid.ZERO)) {
        next.set(next.indexOf(Gid.ZERO), gid);
      } else if (!next.contains(gid)) {
        next.add(gid);
      }
    }
    while (next.getLast().equals(Gid.ZERO)) {
      next.removeLast();
    }
    boolean changed = !next.equals(shown);
    shown = next;
    return changed;
  }

  /** An empty entry is all zeros. */
  public List<Gid> gids() {
    return shown.stream().flatMap(gid -> Collections.nCopies(copies, gid).stream()).toList();
  }

  public int length() {
    return copies * Math.max(LEAST_LENGTH, shown.size() + 1);
  }

  /** Such an entry carries RoCE v2 all the same. */
  boolean isListedAsV1(int index) {
    return index % copies != copies - 1;
  }

  /** Whether the interface has this address. */
  public boolean has(Gid gid) {
    return real.containsKey(gid);
  }

  /** The address that the device talks to itself on. */
  public Gid primary() {
    return real.keySet().stream()
        .findFirst()
        .orElseThrow(() -> new ErrnoException(EADDRNOTAVAIL, "%s has no address.", interfaceName));
  }

  /** The address that suits a destination best. */
  public Gid sourceFor(Gid destination) {
    List<LocalAddress> own = real.values().stream().map(port.addresses()::get).toList();
    return own.isEmpty() ? primary() : own.get(RocePort.bestSource(own, destination)).gid();
  }

  /** The path from one of the interface's addresses. */
  public AddressVector path(Gid source, Gid destination) {
    return AddressVector.to(destination).withSourceGidIndex(requireNonNull(real.get(source)));
  }

  /** The path from an entry of the table. */
  public AddressVector path(int index, Gid destination) {
    List<Gid> entries = gids();
    if (index >= entries.size() || entries.get(index).equals(Gid.ZERO)) {
      throw new ErrnoException(EINVAL, "sgid_index is %d, and the GID table is: %s.", index, this);
    }
    Gid source = entries.get(index);
    if (!has(source) && destination.equals(source)) {
      return path(primary(), primary());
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

  /** The engine's entry for the source of a path. */
  LocalAddress sourceOf(AddressVector path) {
    return port.addresses().get(path.sourceGidIndex().orElseThrow());
  }

  @Override
  public String toString() {
    List<Gid> entries = gids();
    return IntStream.range(0, entries.size())
        .filter(index -> !entries.get(index).equals(Gid.ZERO) && !isListedAsV1(index))
        .mapToObj(index -> index + " is " + entries.get(index).toAddress().getHostAddress())
        .collect(Collectors.joining(", "));
  }
}
