package io.verbena.sm.sa;

import static java.util.Objects.requireNonNull;

import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetPort;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The GUIDs that ports have besides their own, which virtual functions use with SR-IOV. */
final class AliasGuids {
  static final int PER_BLOCK = 8;

  private static final long OPENFABRICS_OUI = 0x001405;
  private static final int SERIAL_BITS = 24;

  /**
   * By port GUID, as many whole blocks as were ever set. The arrays are replaced, never changed.
   */
  private final Map<Long, long[]> tables = new HashMap<>();

  private final Map<Long, Long> owners = new HashMap<>();

  /** The GUID of the port that has this alias, or else the same GUID. */
  long portGuid(long guid) {
    return owners.getOrDefault(guid, guid);
  }

  /** An entry of a port's table, or 0. The first is the port's own GUID. */
  long get(SubnetPort port, int index) {
    long[] table = tables.get(port.guid());
    return index == 0 ? port.guid() : table == null || index >= table.length ? 0 : table[index];
  }

  boolean isTaken(long guid, Subnet subnet) {
    return owners.containsKey(guid) || subnet.portWithGuid(guid) != null;
  }

  /** Replaces an entry other than the first. A GUID of 0 empties it. */
  void set(SubnetPort port, int index, long guid) {
    long[] old = tables.getOrDefault(port.guid(), new long[] {port.guid()});
    long[] table = Arrays.copyOf(old, Math.max(old.length, (index / PER_BLOCK + 1) * PER_BLOCK));
    owners.remove(table[index]);
    table[index] = guid;
    tables.put(port.guid(), table);
    if (guid != 0) {
      owners.put(guid, port.guid());
    }
  }

  /** A free GUID. It follows from the port and the index, so a new master gives the same again. */
  long generate(SubnetPort port, int index, int mark, Subnet subnet) {
    long serial =
        ((port.guid() * 257 + index) * 0x9E37_79B9_7F4A_7C15L) >>> (Long.SIZE - SERIAL_BITS);
    while (true) {
      long guid = OPENFABRICS_OUI << 40 | (long) mark << 32 | (serial++ & ((1 << SERIAL_BITS) - 1));
      if (!isTaken(guid, subnet)) {
        return guid;
      }
    }
  }

  /** Forgets the aliases of ports that left, and those that a new port has as its own GUID. */
  void reconcile(Subnet subnet) {
    tables.keySet().removeIf(guid -> subnet.portWithGuid(guid) == null);
    owners.values().removeIf(owner -> !tables.containsKey(owner));
    for (var table : Map.copyOf(tables).entrySet()) {
      for (int index = 1; index < table.getValue().length; index++) {
        if (subnet.portWithGuid(table.getValue()[index]) != null) {
          set(requireNonNull(subnet.portWithGuid(table.getKey())), index, 0);
        }
      }
    }
  }

  Map<Long, long[]> tables() {
    return Map.copyOf(tables);
  }

  void clear() {
    tables.clear();
    owners.clear();
  }
}
