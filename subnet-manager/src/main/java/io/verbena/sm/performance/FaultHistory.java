package io.verbena.sm.performance;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The faults that ports' links have shown of late. Times are the caller's, in nanoseconds. */
public final class FaultHistory {
  /** A fault counts for this long after it was last seen, so that a bad link stays drained. */
  static final long HOLD_DOWN = TimeUnit.MINUTES.toNanos(5);

  private static final int FLAPS = 4;
  private static final int FLAP_SECONDS = 60;

  private record Sighting(long time, String detail) {}

  private final Map<CableEnd, Map<LinkFault, Sighting>> faults = new LinkedHashMap<>();
  private final Map<CableEnd, Deque<Long>> downs = new HashMap<>();

  public void note(CableEnd end, LinkFault fault, String detail, long now) {
    faults
        .computeIfAbsent(end, _ -> new EnumMap<>(LinkFault.class))
        .put(fault, new Sighting(now, detail));
  }

  /** A link that is held down for flapping starts its time again whenever it goes down. */
  public void wentDown(CableEnd end, long now) {
    Deque<Long> times = downs.computeIfAbsent(end, _ -> new ArrayDeque<>());
    times.add(now);
    times.removeIf(time -> isOld(time, now));
    if (times.size() >= FLAPS || of(end).containsKey(LinkFault.FLAPPING)) {
      note(
          end, LinkFault.FLAPPING, "down %d times within %d s".formatted(FLAPS, FLAP_SECONDS), now);
    }
  }

  private static boolean isOld(long down, long now) {
    return now - down > TimeUnit.SECONDS.toNanos(FLAP_SECONDS);
  }

  /** Forgets the faults whose hold-down is over. */
  public void expire(long now) {
    faults
        .values()
        .forEach(seen -> seen.values().removeIf(sighting -> now - sighting.time >= HOLD_DOWN));
    faults.values().removeIf(Map::isEmpty);
    downs.values().removeIf(times -> isOld(times.getLast(), now));
  }

  /** How long it is until the next hold-down ends, or the largest long. */
  public long timeToExpiry(long now) {
    return faults.values().stream()
        .flatMap(seen -> seen.values().stream())
        .mapToLong(sighting -> sighting.time + HOLD_DOWN - now)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  public void forget(CableEnd end) {
    faults.remove(end);
    downs.remove(end);
  }

  /** The ports that have a fault, from the one that has had it longest. */
  public List<CableEnd> ends() {
    return List.copyOf(faults.keySet());
  }

  /** A port's faults, each with what was seen of it. */
  public Map<LinkFault, String> of(CableEnd end) {
    Map<LinkFault, String> details = new EnumMap<>(LinkFault.class);
    faults
        .getOrDefault(end, Map.of())
        .forEach((fault, sighting) -> details.put(fault, sighting.detail));
    return details;
  }
}
