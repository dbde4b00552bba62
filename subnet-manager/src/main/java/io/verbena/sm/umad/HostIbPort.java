package io.verbena.sm.umad;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.util.stream.Collectors.joining;

import io.verbena.linux.NativeLibrary;
import io.verbena.linux.NativeMemory;
import io.verbena.linux.Struct;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * A port of one of this host's adapters.
 *
 * @param smDisabled it has IsSMDisabled, and so no QP0
 */
record HostIbPort(
    String adapter, int number, long guid, boolean infiniBand, boolean linkUp, boolean smDisabled) {
  private static final int MAX_ADAPTERS = 256;
  private static final int MAX_PORTS = 256;
  private static final int NAME_LENGTH = 20;

  private static final Struct PORT = new Struct("umad_port", 112);
  private static final Struct.Member PHYSICAL_STATE = PORT.at("phys_state", 44, 4);
  private static final Struct.Member LINK_LAYER = PORT.at("link_layer", 88, NAME_LENGTH);
  private static final Struct.Member CAPABILITY_MASK = PORT.at("capmask", 52, 4);
  private static final int LINK_UP = 5;
  private static final int IS_SM_DISABLED = 1 << 10;

  static List<HostIbPort> all(NativeLibrary umad) {
    List<HostIbPort> ports = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      long names = arena.allocate(MAX_ADAPTERS * NAME_LENGTH).address();
      MemorySegment guids = arena.allocate(JAVA_LONG, MAX_PORTS);
      long port = PORT.allocate(arena);
      int adapters = umad.call("umad_get_cas_names", names, MAX_ADAPTERS);
      for (long i = 0; i < adapters; i++) {
        long name = names + i * NAME_LENGTH;
        int count = umad.call("umad_get_ca_portguids", name, guids.address(), MAX_PORTS);
        for (int number = 0; number < count; number++) {
          long guid = guids.getAtIndex(JAVA_LONG.withOrder(BIG_ENDIAN), number);
          if (guid != 0 && umad.call("umad_get_port", name, number, port) == 0) {
            ports.add(
                new HostIbPort(
                    NativeMemory.stringAt(name),
                    number,
                    guid,
                    !LINK_LAYER.getString(port).equals("Ethernet"),
                    PHYSICAL_STATE.get(port) == LINK_UP,
                    (bigEndian(CAPABILITY_MASK.get(port)) & IS_SM_DISABLED) != 0));
            umad.call("umad_release_port", port);
          }
        }
      }
    }
    return ports;
  }

  private static int bigEndian(long stored) {
    return ByteOrder.nativeOrder().equals(BIG_ENDIAN)
        ? (int) stored
        : Integer.reverseBytes((int) stored);
  }

  /** The port with this GUID that has a QP0. For 0, the first, with a link if any has one. */
  static HostIbPort choose(List<HostIbPort> ports, long guid) throws IOException {
    List<HostIbPort> usable =
        ports.stream()
            .filter(port -> port.infiniBand && !port.smDisabled && (guid == 0 || port.guid == guid))
            .toList();
    if (!usable.isEmpty()) {
      return usable.stream().filter(HostIbPort::linkUp).findFirst().orElse(usable.getFirst());
    }
    String wanted = guid == 0 ? "" : " with GUID 0x%016x".formatted(guid);
    throw new IOException(
        "This host has no InfiniBand port%s that can run a subnet manager. %s"
            .formatted(
                wanted,
                ports.isEmpty()
                    ? "Load the adapter's driver and ib_umad, or run under ibsim-run."
                    : ports.stream()
                        .map(HostIbPort::toString)
                        .collect(joining(", ", "It has ", "."))));
  }

  /**
   * The device that has this port's QP1. A multi-plane card shows a port twice under one GUID: an
   * SMI device has QP0, and the one with IsSMDisabled has QP1.
   */
  HostIbPort gsiAmong(List<HostIbPort> ports) {
    return ports.stream()
        .filter(port -> port.guid == guid && port.infiniBand && port.smDisabled)
        .findFirst()
        .orElse(this);
  }

  @Override
  public String toString() {
    return "%s port %d (0x%016x%s)"
        .formatted(
            adapter, number, guid, !infiniBand ? ", Ethernet" : smDisabled ? ", IsSMDisabled" : "");
  }
}
