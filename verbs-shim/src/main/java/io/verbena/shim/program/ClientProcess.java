package io.verbena.shim.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** A process, from its first use of RDMA until it exits or execs. */
public final class ClientProcess {
  private static final int MOST_CAUSES = 256;

  private final int pid;
  private final ProcessMappings mappings;
  private final ProcessMemory memory;
  private final Set<String> causes = new HashSet<>();

  /**
   * Takes over the process's own descriptors for /proc/self/maps and /proc/self/mem, or -1.
   *
   * @param pid 0 if the daemon cannot see the process
   */
  public ClientProcess(int pid, int mapsFile, int memoryFile, ProcessCopyBatch transfers) {
    this.pid = pid;
    this.mappings = new ProcessMappings(mapsFile);
    this.memory = new ProcessMemory(pid, memoryFile, transfers);
  }

  public int pid() {
    return pid;
  }

  public String name() {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/" + pid + "/comm")), UTF_8).strip();
    } catch (IOException _) {
      return "";
    }
  }

  public ProcessMemory memory() {
    return memory;
  }

  public ProcessMappings mappings() {
    return mappings;
  }

  /** Those explanations that differ, in more than numbers, from all that the program has had. */
  public List<String> untold(List<String> explanations) {
    return explanations.stream()
        .filter(
            text -> causes.size() < MOST_CAUSES && causes.add(PendingExplanations.causeOf(text)))
        .toList();
  }

  /** Explanations as they appear on standard error. */
  public static String lines(List<String> explanations) {
    return explanations.stream()
        .filter(text -> !text.isEmpty())
        .map(text -> "verbena: " + text + "\n")
        .collect(Collectors.joining());
  }

  public void close() {
    memory.close();
    mappings.close();
  }
}
