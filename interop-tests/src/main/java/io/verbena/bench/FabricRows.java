package io.verbena.bench;

import io.verbena.bench.BenchRow.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The soft fabric's rows. The fabric's processes may use either core: there is none to spare for
 * them.
 */
final class FabricRows {
  private static final Path REAL_FABRIC =
      BenchOptions.OWN_LAUNCHER.resolveSibling(
          "../shared/data/fabrics/topograph-example.ibnetdiscover");

  private FabricRows() {}

  /** Returns the rows, of which the real fabric's need a file that is no part of a checkout. */
  static List<BenchRow> against(Figure roce) {
    BenchRow speed =
        BenchRows.versus(
            "fabric-write",
            "64 KiB WRITE through a switch",
            "Gbit/s",
            BenchRows.field(new ThroughSwitchTrial(), "gbit_per_s"),
            roce,
            BenchTarget.Relation.AT_LEAST.of(0.4));
    BenchRow local =
        BenchRows.versus(
            "fabric-write",
            "the same on one host, MTU 4096",
            "Gbit/s",
            BenchRows.field(new OneHostTrial(), "gbit_per_s"),
            roce,
            BenchTarget.NONE);
    BenchTrial start = new FabricStartupTrial();
    return Files.exists(REAL_FABRIC)
        ? List.of(
            speed,
            local,
            startRow(start, "ready", "s", 10),
            startRow(start, "peak memory", "MiB", 1024))
        : List.of(speed, local);
  }

  private static BenchRow startRow(BenchTrial trial, String what, String unit, double most) {
    return BenchRows.alone(
        "fabric-start",
        "582 adapters, " + what,
        unit,
        BenchRows.field(trial, unit),
        BenchTarget.Relation.UNDER.of(most));
  }

  /**
   * The switch is a process on the client's host, so each packet crosses two sockets, one of them
   * on the veth pair.
   */
  private record ThroughSwitchTrial() implements BenchTrial {
    @Override
    public String name() {
      return "verbena fabric write";
    }

    @Override
    public String run(PinnedHosts hosts, BenchOptions options)
        throws IOException, InterruptedException {
      String client = System.getenv("A_IP");
      String up =
          "fabric up star:2 --place H1=%s --place *=%s --listen "
              .formatted(hosts.serverAddress(), client);
      try (BenchProcess near =
              PinnedHosts.startUnpinned(hosts.onClient(), options.verbena(up + client));
          BenchProcess far =
              PinnedHosts.startUnpinned(
                  hosts.onServer(), options.verbena(up + hosts.serverAddress()))) {
        near.awaitOutput("fabric ready");
        far.awaitOutput("fabric ready");
        return write(name()).run(hosts, options);
      }
    }
  }

  /**
   * Measures {@code fabric up} with no options, where the cables to the two programs are loopback.
   */
  private record OneHostTrial() implements BenchTrial {
    @Override
    public String name() {
      return "verbena fabric write, one host";
    }

    @Override
    public String run(PinnedHosts hosts, BenchOptions options)
        throws IOException, InterruptedException {
      String host = hosts.onClient();
      try (BenchProcess fabric =
          PinnedHosts.startUnpinned(host, options.verbena("fabric up star:2"))) {
        fabric.awaitOutput("fabric ready");
        return write(name())
            .run(
                new PinnedHosts(host, hosts.clientCore(), host, hosts.serverCore(), "H1"), options);
      }
    }
  }

  private static ClientServerTrial write(String name) {
    ClientServerTrial plain = BenchPrograms.verbena("write --size 64K --node H0");
    return new ClientServerTrial(
        name,
        (_, given) -> given.verbena("perf --listen --node H1"),
        plain.ready(),
        (_, given) -> plain.client().apply("H1", given));
  }

  private record FabricStartupTrial() implements BenchTrial {
    @Override
    public String name() {
      return "verbena fabric up";
    }

    @Override
    public String run(PinnedHosts hosts, BenchOptions options)
        throws IOException, InterruptedException {
      long start = System.nanoTime();
      List<String> command =
          Stream.concat(options.verbena("fabric up").stream(), Stream.of(REAL_FABRIC.toString()))
              .toList();
      try (BenchProcess fabric = PinnedHosts.startUnpinned(hosts.onClient(), command)) {
        fabric.awaitOutput("fabric ready");
        double seconds = (System.nanoTime() - start) / 1e9;
        String peak =
            Files.readAllLines(Path.of("/proc/" + fabric.pid() + "/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .findFirst()
                .orElseThrow();
        return "{\"s\":"
            + seconds
            + ",\"MiB\":"
            + Long.parseLong(peak.replaceAll("\\D", "")) / 1024
            + "}";
      }
    }
  }
}
