package io.verbena.memory;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.verbena.packet.header.AtomicEth;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.queue.Wqe;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One engine's access to registered memory. Every transfer looks its key up afresh, since a region
 * may go at any time. A method that returns false leaves the reason in {@link #fault()}.
 */
public final class Dma {
  private enum Direction {
    READ,
    WRITE,
    WRITE_LAST
  }

  private final Regions regions;
  private final MemorySegment word = MemorySegment.ofArray(new long[1]);

  private @Nullable Memory recent;
  private boolean uncommitted;
  private String fault = "";

  public Dma(Regions regions) {
    this.regions = regions;
  }

  public String fault() {
    return fault;
  }

  /** Checks a range without touching it. An empty range needs no key. */
  public boolean allows(Object domain, int key, long address, long length, int rights) {
    return length == 0 || find(domain, key, address, length, rights) != null;
  }

  /** Checks every entry of a list. */
  public boolean allows(Object domain, Wqe list, int rights) {
    for (int entry = 0; entry < list.entries(); entry++) {
      if (!allows(domain, list.key(entry), list.address(entry), list.length(entry), rights)) {
        return false;
      }
    }
    return true;
  }

  /** Copies part of the message that a gather list names into a packet. */
  public boolean gather(
      Object domain, Wqe list, long offset, MemorySegment to, int at, int length) {
    return walk(Direction.READ, domain, list, offset, to, at, length);
  }

  /** Copies a payload into its place in a scatter list. */
  public boolean scatter(
      Object domain, Wqe list, long offset, MemorySegment from, int at, int length) {
    return walk(Direction.WRITE, domain, list, offset, from, at, length);
  }

  /** Scatters and commits one word, in this host's byte order. */
  public boolean scatterWord(Object domain, Wqe list, long value) {
    word.set(JAVA_LONG, 0, value);
    return scatter(domain, list, 0, word, 0, Long.BYTES) && commit();
  }

  public boolean remoteRead(
      Object domain, int key, long address, MemorySegment to, int at, int length) {
    return copy(Direction.READ, domain, key, address, Rights.REMOTE_READ, to, at, length);
  }

  public boolean remoteWrite(
      Object domain, int key, long address, MemorySegment from, int at, int length, boolean last) {
    Direction direction = last ? Direction.WRITE_LAST : Direction.WRITE;
    return copy(direction, domain, key, address, Rights.REMOTE_WRITE, from, at, length);
  }

  /** Runs the atomic operation of a packet; its old value is then in {@link #original()}. */
  public boolean atomic(Object domain, Packet request) {
    AtomicEth header = request.atomicEth();
    Region region = find(domain, header.rkey(), header.address(), Long.BYTES, Rights.REMOTE_ATOMIC);
    if (region == null) {
      return false;
    }
    long offset = header.address() - region.address();
    try {
      word.set(
          JAVA_LONG,
          0,
          request.operation() == Operation.COMPARE_SWAP
              ? region.memory().compareAndSwap(offset, header.compare(), header.swapOrAdd())
              : region.memory().fetchAndAdd(offset, header.swapOrAdd()));
      return true;
    } catch (Memory.Gone e) {
      return gone(e);
    }
  }

  public long original() {
    return word.get(JAVA_LONG, 0);
  }

  /** Finishes the transfers that a {@link Memory} has queued. */
  public boolean commit() {
    if (!uncommitted) {
      return true;
    }
    uncommitted = false;
    try {
      requireNonNull(recent).commit();
      return true;
    } catch (Memory.Gone e) {
      return gone(e);
    }
  }

  private boolean walk(
      Direction direction,
      Object domain,
      Wqe list,
      long offset,
      MemorySegment packet,
      int at,
      int length) {
    int rights = direction == Direction.READ ? Rights.LOCAL_READ : Rights.LOCAL_WRITE;
    for (int entry = 0; length > 0; entry++) {
      long left = list.length(entry) - offset;
      if (left <= 0) {
        offset = -left;
        continue;
      }
      int part = (int) Math.min(left, length);
      long address = list.address(entry) + offset;
      if (!copy(direction, domain, list.key(entry), address, rights, packet, at, part)) {
        return false;
      }
      offset = 0;
      at += part;
      length -= part;
    }
    return true;
  }

  private boolean copy(
      Direction direction,
      Object domain,
      int key,
      long address,
      int rights,
      MemorySegment packet,
      int at,
      int length) {
    if (length == 0) {
      return true;
    }
    Region region = find(domain, key, address, length, rights);
    if (region == null || !switchTo(region.memory())) {
      return false;
    }
    long offset = address - region.address();
    try {
      if (direction == Direction.READ) {
        region.memory().read(offset, packet, at, length);
      } else if (direction == Direction.WRITE) {
        region.memory().write(offset, packet, at, length);
      } else {
        region.memory().writeLast(offset, packet, at, length);
      }
      return true;
    } catch (Memory.Gone e) {
      uncommitted = false;
      return gone(e);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean switchTo(Memory memory) {
    if (recent != memory) {
      if (!commit()) {
        return false;
      }
      recent = memory;
    }
    uncommitted = true;
    return true;
  }

  private @Nullable Region find(Object domain, int key, long address, long length, int rights) {
    Region region = regions.find(domain, key, address, length, rights);
    if (region == null) {
      commit(); // Nothing may stay queued behind a failure.
      fault = regions.explain(domain, key, address, length, rights);
    }
    return region;
  }

  private boolean gone(Memory.Gone cause) {
    fault = "the region's memory is gone: " + cause.getMessage();
    return false;
  }
}
