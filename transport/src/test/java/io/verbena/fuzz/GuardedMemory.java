package io.verbena.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Packet;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.Access;
import io.verbena.verbs.Device;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Regions of each kind in one block, with guard bytes between them. */
final class GuardedMemory {
  static final int REGION = 2048;

  private static final int GUARD = 64;
  private static final int STRIDE = REGION + GUARD;
  private static final int REGIONS = 5;
  private static final byte SECRET = (byte) 0xA5;

  /** Longer than anything that a peer's operands could spell by chance. */
  private static final int TELLING_RUN = 16;

  final List<MemoryRegion> regions = new ArrayList<>();

  private final MemorySegment block = Arena.ofAuto().allocate(GUARD + REGIONS * STRIDE, 64);
  private final MemorySegment expected = MemorySegment.ofArray(new byte[(int) block.byteSize()]);
  private final boolean[] writable = {true, true, true, false, false};

  GuardedMemory(Device device) {
    block.fill(SECRET);
    ProtectionDomain domain = device.defaultDomain();
    // Chosen addresses, since the block's own would differ from one run of an input to the next.
    regions.add(domain.register(part(0).fill((byte) 0), 0x10000, End.ALL));
    regions.add(domain.register(part(1).fill((byte) 0), 0, End.ALL));
    regions.add(
        domain.register(part(2).fill((byte) 0), 0x20000, Access.LOCAL_WRITE, Access.BIND_WINDOW));
    regions.add(
        domain.register(part(3).fill((byte) 1), 0x30000, Access.REMOTE_READ, Access.BIND_WINDOW));
    regions.add(device.allocateProtectionDomain().register(part(4), 0x40000, End.ALL));
    expected.copyFrom(block);
  }

  private MemorySegment part(int region) {
    return block.asSlice(start(region), REGION);
  }

  private static long start(int region) {
    return GUARD + (long) region * STRIDE;
  }

  /** Mostly a region that allows everything. */
  MemoryRegion pick(Input input) {
    return regions.get(input.rarely() ? input.below(REGIONS) : input.below(2));
  }

  /** Mostly an aligned offset, at which {@code length} bytes fit, often only just. */
  static long offset(Input input, long length) {
    long room = Math.max(0, REGION - length);
    int choice = input.u8();
    return input.mostly(choice >= 192 ? room : Math.min(room, 8L * choice) & ~7);
  }

  /** From here on, the region's bytes must stay as they are. */
  void deregister(int region) {
    regions.get(region).close();
    if (writable[region]) {
      writable[region] = false;
      expected.asSlice(start(region), REGION).copyFrom(part(region));
    }
  }

  void checkUntouched() {
    for (int region = 0; region < REGIONS; region++) {
      if (writable[region]) {
        expected.asSlice(start(region), REGION).copyFrom(part(region));
      }
    }
    assertThat(block.mismatch(expected)).as("the first byte written without right").isEqualTo(-1);
  }

  static void checkNotLeaked(Packet packet) {
    int run = 0;
    for (byte value : ScriptedPeer.payloadOf(packet)) {
      run = value == SECRET ? run + 1 : 0;
      Scene.check(run < TELLING_RUN, "A packet carries guard bytes, or another domain's.");
    }
  }
}
