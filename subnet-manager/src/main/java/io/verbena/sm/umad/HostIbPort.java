package io.verbena.sm.umad;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** A port of one of this host's adapters. */
record HostIbPort(String adapter, int number, long guid, boolean infiniBand, boolean linkUp) {
  private static final int MAX_ADAPTERS = 256;
  private static final int MAX_PORTS = 256;
  private static final int NAME_LENGTH = 20;

  // struct umad_port, on a 64-bit system.
  private static final int PORT_LENGTH = 112;
  private static final int PHYSICAL_STATE = 44;
  private static final int LINK_LAYER = 88;
  private static final int LINK_UP = 5;

  static List<HostIbPort> all() {
    List<HostIbPort> ports = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment names = arena.allocate(MAX_ADAPTERS * NAME_LENGTH);
      MemorySegment guids = arena.allocate(JAVA_LONG, MAX_PORTS);
      MemorySegment port = arena.allocate(PORT_LENGTH, Long.BYTES);
      int adapters = Libibumad.adapterNames(names, MAX_ADAPTERS);
      for (long i = 0; i < adapters; i++) {
        MemorySegment name = names.asSlice(i * NAME_LENGTH, NAME_LENGTH);
        int count = Libibumad.portGuids(name, guids, MAX_PORTS);
        for (int number = 0; number < count; number++) {
          long guid = guids.getAtIndex(JAVA_LONG.withOrder(BIG_ENDIAN), number);
          if (guid != 0 && Libibumad.getPort(name, number, port) == 0) {
            ports.add(
                new HostIbPort(
                    name.getString(0),
                    number,
                    guid,
                    !port.getString(LINK_LAYER).equals("Ethernet"),
                    port.get(JAVA_INT, PHYSICAL_STATE) == LINK_UP));
            Libibumad.releasePort(port);
          }
        }
      }
    }
    return ports;
  }

  /** The port with this GUID. For 0, the first InfiniBand port, with a link if any has one. */
  static HostIbPort choose(List<HostIbPort> ports, long guid) throws IOException {
    List<HostIbPort> usable =
        ports.stream().filter(port -> port.infiniBand && (guid == 0 || port.guid == guid)).toList();
    if (!usable.isEmpty()) {
      return usable.stream().filter(HostIbPort::linkUp).findFirst().orElse(usable.getFirst());
    }
    String wanted = guid == 0 ? "" : " with GUID 0x%016x".formatted(guid);
    throw new IOException(
        "This host has no InfiniBand port%s. %s"
            .formatted(
                wanted,
                ports.isEmpty()
                    ? "Load the adapter's driver and ib_umad, or run under ibsim-run."
                    : ports.stream()
                        .map(HostIbPort::toString)
                        .collect(joining(", ", "It has ", "."))));
  }

  @Override
  public String toString() {
    return "%s port %d (0x%016x%s)"
        .formatted(adapter, number, guid, infiniBand ? "" : ", Ethernet");
  }
}
