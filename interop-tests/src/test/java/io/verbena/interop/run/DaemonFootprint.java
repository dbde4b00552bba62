package io.verbena.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a host's daemon holds. */
final class DaemonFootprint {
  record Held(long descriptors, long mappings, long heap, long resident) {}

  private final Host host;
  private final long pid;
  private final Path proc;

  DaemonFootprint(Host host) {
    this.host = host;
    pid = host.daemon();
    proc = Path.of("/proc/" + pid);
    // The first look at the heap opens a socket, which stays.
    var _ = liveHeapBytes();
  }

  /** A row for each queue pair, and for each program that has none. */
  List<String> statusRows() {
    return host.status().lines().filter(line -> line.matches(" *\\d+  (?!.* LISTEN ).*")).toList();
  }

  Held held() throws IOException {
    return new Held(descriptors(), sharedMappings(), liveHeapBytes(), residentBytes());
  }

  long descriptors() throws IOException {
    try (Stream<Path> open = Files.list(proc.resolve("fd"))) {
      return open.count();
    }
  }

  /** The rings and pages that it shares with programs. */
  private long sharedMappings() throws IOException {
    return Files.readAllLines(proc.resolve("maps")).stream()
        .filter(line -> line.contains("/memfd:"))
        .count();
  }

  private long residentBytes() throws IOException {
    return 1024 * number("VmRSS:\\s+(\\d+) kB", Files.readString(proc.resolve("status")));
  }

  /** After a full collection. */
  private long liveHeapBytes() {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    return number("Total +\\d+ +(\\d+)", host.run(jcmd, Long.toString(pid), "GC.class_histogram"));
  }

  /** What the host has received and sent, less 256 bytes a packet: small packets add nothing. */
  long bulkBytes() throws IOException {
    String devices = Files.readString(proc.resolve("net/dev"));
    String[] counts = find("eth0: *(.*)", devices).split(" +", -1);
    long bytes = Long.parseLong(counts[0]) + Long.parseLong(counts[8]);
    long packets = Long.parseLong(counts[1]) + Long.parseLong(counts[9]);
    return bytes - 256 * packets;
  }

  private static long number(String pattern, String text) {
    return Long.parseLong(find(pattern, text));
  }

  private static String find(String pattern, String text) {
    Matcher matcher = Pattern.compile(pattern).matcher(text);
    assertThat(matcher.find()).as("%s in %s", pattern, text).isTrue();
    return matcher.group(1);
  }
}
