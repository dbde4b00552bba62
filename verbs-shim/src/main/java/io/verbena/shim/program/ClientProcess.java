package io.verbena.shim.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.engine.Conductor;
import io.verbena.linux.ErrnoException;
import io.verbena.timer.Timers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A process, from its first use of RDMA until it exits or execs. */
public final class ClientProcess implements Conductor {
  private static final int MOST_CAUSES = 256;
  private static final int HEAP_BYTES = 16 << 10;

  private final int pid;
  private final ProcessMappings mappings;
  private final ProcessMemory memory;
  private final Set<String> causes = new HashSet<>();

  private final PageResidency pages;
  private final RegionTable regions;
  private final HeapBudget.Account heap;
  private final Conductor conductor;

  /** The process itself, and the conductor's jobs that use its descriptors. */
  private final AtomicInteger users = new AtomicInteger(1);

  /**
   * Takes over the process's own descriptors for its maps, mem and pagemap in /proc, or -1.
   *
   * @param pid 0 if the daemon cannot see the process
   */
  public ClientProcess(
      int pid,
      int[] files,
      ProcessCopyBatch transfers,
      HeapBudget.Account heap,
      Conductor conductor,
      Timers timers) {
    this.pid = pid;
    this.conductor = conductor;
    this.heap = heap;
    mappings = new ProcessMappings(files[0]);
    memory = new ProcessMemory(pid, files[1], transfers);
    pages = new PageResidency(files[2], memory, this, timers);
    heap.require(HEAP_BYTES);
    try {
      regions = new RegionTable(memory, pages, new ProtectionCheck(mappings, this, timers), timers);
    } catch (ErrnoException e) {
      heap.giveBack(HEAP_BYTES);
      throw e;
    }
  }

  @Override
  public <T> void offload(Supplier<T> work, Consumer<Supplier<T>> then) {
    conductor.offload(
        work,
        outcome -> {
          release();
          then.accept(outcome);
        });
    users.incrementAndGet();
  }

  public RegionTable regions() {
    return regions;
  }

  public HeapBudget.Account heap() {
    return heap;
  }

  /**
   * Checks a range as registration must, and faults it in. Returns how many pages would not come.
   */
  public int checkAndFetch(long start, long length, boolean writable) {
    var _ = mappings.check(start, length, writable);
    return length == 0 ? 0 : pages.fetchAll(start, start + length);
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
    memory.end();
    regions.close();
    heap.giveBack(HEAP_BYTES);
    release();
  }

  private void release() {
    if (users.decrementAndGet() == 0) {
      memory.close();
      mappings.close();
      pages.close();
    }
  }
}
