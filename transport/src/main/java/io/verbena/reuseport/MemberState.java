package io.verbena.reuseport;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What one member of a {@link PortGroup} tells the others. */
final class MemberState {
  static final int UNKNOWN_INDEX = -1;
  static final int MOST_SERVICES = 8192;
  private static final int MOST_FORMER = 64;

  final int slot;
  final int loops;

  /** Where each of its sockets stands in the kernel's list for that address. */
  final Map<BoundAddress, Integer> indexes = new HashMap<>();

  /** The same for the sockets of its other event loops, by address and then by loop. */
  final Map<BoundAddress, Map<Integer, Integer>> loopIndexes = new HashMap<>();

  final Set<Integer> services = new LinkedHashSet<>();

  /** Services that it has lately given up. A repeated request may belong to a connection of one. */
  final LinkedHashSet<Integer> former = new LinkedHashSet<>();

  MemberState(int slot, int loops) {
    this.slot = slot;
    this.loops = loops;
  }

  /** Notes where a socket stands. Returns whether that is news. */
  boolean place(BoundAddress address, int loop, Integer index) {
    return !index.equals(
        loop == 0
            ? indexes.put(address, index)
            : loopIndexes.computeIfAbsent(address, _ -> new HashMap<>()).put(loop, index));
  }

  Map<Integer, Integer> loopsOn(BoundAddress address) {
    return loopIndexes.getOrDefault(address, Map.of());
  }

  void release(int service) {
    if (services.remove(service)) {
      former.addLast(service);
    }
    if (former.size() > MOST_FORMER) {
      former.removeFirst();
    }
  }

  void write(ByteBuffer out) {
    out.putInt(slot).putInt(loops).putInt(indexes.size());
    indexes.forEach(
        (address, index) -> {
          address.write(out);
          out.putInt(index).put((byte) loopsOn(address).size());
          loopsOn(address)
              .forEach((loop, at) -> out.put(loop.byteValue()).putShort(at.shortValue()));
        });
    for (Set<Integer> ids : List.of(services, former)) {
      out.putInt(Math.min(ids.size(), MOST_SERVICES));
      ids.stream().limit(MOST_SERVICES).forEach(out::putInt);
    }
  }

  static MemberState read(ByteBuffer in) {
    MemberState state = new MemberState(in.getInt(), in.getInt());
    for (int left = in.getInt(); left > 0; left--) {
      BoundAddress address = BoundAddress.read(in);
      state.indexes.put(address, in.getInt());
      for (int others = in.get(); others > 0; others--) {
        state.place(address, in.get(), (int) in.getShort());
      }
    }
    for (Set<Integer> ids : List.of(state.services, state.former)) {
      for (int left = in.getInt(); left > 0; left--) {
        ids.add(in.getInt());
      }
    }
    return state;
  }
}
