package io.verbena.shim;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.verbena.linux.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What the daemon has inherited from the job that started it, and had no privilege to shed. It
 * reads /proc, so it is for the conductor.
 */
final class InheritedLimits {
  private static final int RLIMIT_CPU = 0;
  private static final Map<Integer, String> LIMITS =
      new TreeMap<>(
          Map.of(RLIMIT_CPU, "-t", 1, "-f", 2, "-d", 6, "-u", Libc.RLIMIT_NOFILE, "-n", 9, "-v"));

  /**
   * How the daemon compares with a program.
   *
   * @param stricter the settings in which the daemon is worse off, as a shell would name them
   * @param replace whether a daemon that the program started would be better
   */
  record Comparison(List<String> stricter, boolean replace) {}

  private InheritedLimits() {}

  static Comparison compareWith(int pid) {
    List<String> stricter = new ArrayList<>();
    LIMITS.forEach(
        (resource, flag) -> {
          if (Long.compareUnsigned(hardLimit(0, resource), hardLimit(pid, resource)) < 0) {
            stricter.add("`ulimit " + flag + "`");
          }
        });
    if ((int) Libc.callLong("getpriority", 0, 0)
        > Math.max(0, (int) Libc.callLong("getpriority", 0, pid))) {
      stricter.add("`nice`");
    }
    // CPU time adds up over programs, and a job's cgroup may limit or kill all that is in it.
    boolean tied =
        hardLimit(0, RLIMIT_CPU) != -1 || (pid > 0 && !cgroup("self").equals(cgroup("" + pid)));
    return new Comparison(stricter, tied || !stricter.isEmpty());
  }

  /** Returns 0 if the process cannot be asked. Process 0 is the daemon. */
  private static long hardLimit(int pid, int resource) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment limits = arena.allocate(JAVA_LONG, 2);
      Libc.call("prlimit", pid, resource, 0, limits.address());
      return limits.getAtIndex(JAVA_LONG, 1);
    }
  }

  private static String cgroup(String process) {
    try {
      return Files.readString(Path.of("/proc", process, "cgroup"), ISO_8859_1);
    } catch (IOException _) {
      return "";
    }
  }
}
