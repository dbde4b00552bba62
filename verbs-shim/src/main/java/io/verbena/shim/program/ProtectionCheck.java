package io.verbena.shim.program;

import io.verbena.engine.Conductor;
import io.verbena.linux.ErrnoException;
import io.verbena.memory.Memory;
import io.verbena.timer.Timers;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an on-demand region from pages that its process could not touch itself. Registration cannot
 * check those, and a copy through /proc/PID/mem does not. What the conductor has found holds for a
 * short time.
 */
final class ProtectionCheck {
  private static final long VALID_NANOS = 100_000_000;
  private static final int MOST_FINDINGS = 64;

  private record Finding(
      long start, long end, boolean write, @Nullable String refusal, long validUntil) {
    boolean allows(long from, long to, boolean writing) {
      return refusal == null && start <= from && to <= end && (write || !writing);
    }

    boolean refuses(long from, long to, boolean writing) {
      return refusal != null && from <= start && end <= to && (writing || !write);
    }
  }

  private final ProcessMappings mappings;
  private final Conductor conductor;
  private final Timers timers;
  private final Deque<Finding> findings = new ArrayDeque<>();
  private final Set<Runnable> waiters = new LinkedHashSet<>();
  private final Memory.Absent unknown = new Memory.Absent(waiters::add);
  private boolean asking;
  private boolean outdated;

  ProtectionCheck(ProcessMappings mappings, Conductor conductor, Timers timers) {
    this.mappings = mappings;
    this.conductor = conductor;
    this.timers = timers;
  }

  /**
   * Throws {@link Memory.Gone} for a range that lacks the right, and {@link Memory.Absent} until
   * that is known.
   */
  void check(long start, long end, boolean write) {
    while (!findings.isEmpty() && findings.getLast().validUntil <= timers.now()) {
      findings.removeLast();
    }
    for (Finding finding : findings) {
      if (finding.allows(start, end, write)) {
        return;
      }
      if (finding.refuses(start, end, write)) {
        throw new Memory.Gone(String.valueOf(finding.refusal));
      }
    }
    if (!asking) {
      conductor.offload(
          () -> mappings.check(start, end - start, write),
          outcome -> onFound(start, end, write, outcome));
      asking = true;
      outdated = false;
    }
    throw unknown;
  }

  private void onFound(long start, long end, boolean write, Supplier<Long> allowedUpTo) {
    asking = false;
    long until = timers.now() + VALID_NANOS;
    try {
      long furthest = allowedUpTo.get();
      // A finding that an unmapping has overtaken serves only the access that waited for it.
      findings.addFirst(new Finding(start, outdated ? end : furthest, write, null, until));
    } catch (ErrnoException _) {
      String why =
          "%d bytes at 0x%x are not all mapped for %s"
              .formatted(end - start, start, write ? "writing" : "reading");
      findings.addFirst(new Finding(start, end, write, why, until));
    }
    if (findings.size() > MOST_FINDINGS) {
      findings.removeLast();
    }
    List<Runnable> ready = List.copyOf(waiters);
    waiters.clear();
    ready.forEach(Runnable::run);
  }

  /** The process has unmapped a range. */
  void forget(long start, long end) {
    findings.removeIf(finding -> finding.start < end && start < finding.end);
    outdated = true;
  }
}
