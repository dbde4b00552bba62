package io.verbena.bench.scale;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The memory of this process, in bytes.
 *
 * @param heap what a full collection leaves
 * @param resident all anonymous pages. If the heap has a fixed size and is touched at start-up,
 *     this figure grows by native memory alone, whoever allocates it: the JIT compiler counts too.
 */
record ProcessFootprint(long heap, long resident) {
  private static final Pattern ANONYMOUS = Pattern.compile("RssAnon:\\s*(\\d+) kB");

  static ProcessFootprint now() throws IOException {
    System.gc();
    long heap =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .map(MemoryPoolMXBean::getCollectionUsage)
            .filter(Objects::nonNull)
            .mapToLong(usage -> usage.getUsed())
            .sum();
    Matcher anonymous = ANONYMOUS.matcher(Files.readString(Path.of("/proc/self/status")));
    if (!anonymous.find()) {
      throw new IOException("/proc/self/status has no RssAnon: use Linux 4.5 or later.");
    }
    return new ProcessFootprint(heap, 1024 * Long.parseLong(anonymous.group(1)));
  }

  /** Native memory that was given back does not offset the heap's growth. */
  ProcessFootprint growthSince(ProcessFootprint earlier) {
    return new ProcessFootprint(heap - earlier.heap, Math.max(0, resident - earlier.resident));
  }
}
