package io.verbena.shim.program;

import io.verbena.memory.Memory;
import io.verbena.timer.Timers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** A process's registered regions by address, so that unmapping can take their pages from them. */
public final class RegionTable {
  /** How soon an access tries again, if its range is in a call that may or may not unmap it. */
  private static final long RETRY_NANOS = 200_000;

  /** A region's start and number. */
  private record Key(long start, long number) {}

  private static final Comparator<Key> ORDER =
      Comparator.comparingLong(Key::start).thenComparingLong(Key::number);

  final ProcessMemory memory;
  final PageResidency pages;
  final ProtectionCheck protection;
  final UnmapLog log;
  final Memory.Absent beingUnmapped;

  /** By the bits that their lengths take, which bounds how far before a range they can start. */
  private final Map<Integer, NavigableMap<Key, RegionMemory>> bySize = new HashMap<>();

  /** What waits for an unmapping to end. One that asks twice runs once. */
  private final Set<Runnable> retries = new LinkedHashSet<>();

  private long registered;
  private long live;
  private boolean closed;

  RegionTable(
      ProcessMemory memory, PageResidency pages, ProtectionCheck protection, Timers timers) {
    this.protection = protection;
    this.memory = memory;
    this.pages = pages;
    log = new UnmapLog(this::onUnmapped);
    Timers.Timer pause = timers.create(this::retryAll);
    beingUnmapped =
        new Memory.Absent(
            retry -> {
              if (retries.add(retry) && !pause.isRunning()) {
                pause.startIn(RETRY_NANOS);
              }
            });
  }

  private void retryAll() {
    List<Runnable> due = List.copyOf(retries);
    retries.clear();
    due.forEach(Runnable::run);
  }

  /** The log, to hand to the process. */
  public int descriptor() {
    return log.descriptor();
  }

  public RegionMemory add(long start, long length, boolean onDemand) {
    if (onDemand) {
      memory.learnWhetherDirect();
    }
    RegionMemory region = new RegionMemory(this, start, start + length, ++registered, onDemand);
    sizeClassOf(region).put(new Key(start, region.number), region);
    log.setRegions(registered, ++live);
    return region;
  }

  private NavigableMap<Key, RegionMemory> sizeClassOf(RegionMemory region) {
    int bits = Long.SIZE - Long.numberOfLeadingZeros(region.end - region.start);
    return bySize.computeIfAbsent(bits, _ -> new TreeMap<>(ORDER));
  }

  /** Forgets a region that reaches nothing any more. */
  void remove(RegionMemory region) {
    if (sizeClassOf(region).remove(new Key(region.start, region.number)) != null && !closed) {
      log.setRegions(registered, --live);
    }
  }

  /** Catches up with the log, so that the process need not wait for room in it. */
  public void readLog() {
    log.read(0, 0);
  }

  private void onUnmapped(long start, long end, long regions) {
    if (regions == 0) {
      pages.forget();
      return;
    }
    List<RegionMemory> near = new ArrayList<>();
    bySize.forEach(
        (bits, sized) -> {
          long earliest = start - (bits >= Long.SIZE - 1 ? start : 1L << bits);
          near.addAll(sized.subMap(new Key(earliest, 0), new Key(end, 0)).values());
        });
    for (RegionMemory region : near) {
      if (region.onDemand) {
        pages.forget();
        protection.forget(start, end);
      } else if (region.number <= regions && region.end > start) {
        region.revoke(start, end);
      }
    }
  }

  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
    log.close();
  }
}
