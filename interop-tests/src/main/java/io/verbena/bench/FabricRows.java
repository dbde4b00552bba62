package io.verbena.bench;

import io.verbena.bench.Row.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The soft fabric's rows. Its processes may use either core: there is none to spare for them. */
final class FabricRows {
  private static final Path REAL_FABRIC =
      Options.OWN_LAUNCHER.resolveSibling("../shared/data/fabrics/topograph-example.ibnetdiscover");

  private FabricRows() {}

  /** The rows, of which the real fabric's need a file that is no part of a checkout. */
  static List<Row> against(Figure roce) {
    Row speed =
        Rows.versus(
            "fabric-write",
            "64 KiB WRITE through a switch",
            "Gbit/s",
            Rows.field(new ThroughSwitch(), "gbit_per_s"),
            roce,
            Target.Relation.AT_LEAST.of(0.4));
    Row local =
        Rows.versus(
            "fabric-write",
            "the same on one host, MTU 4096",
            "Gbit/s",
            Rows.field(new OnOneHost(), "gbit_per_s"),
            roce,
            Target.NONE);
    Trial start = new Start();
    return Files.exists(REAL_FABRIC)
        ? List.of(
            speed,
            local,
            startRow(start, "ready", "s", 10),
            startRow(start, "peak memory", "MiB", 1024))
        : List.of(speed, local);
  }

  private static Row startRow(Trial trial, String what, String unit, double most) {
    return Rows.alone(
        "fabric-start",
        "582 adapters, " + what,
        unit,
        Rows.field(trial, unit),
        Target.Relation.UNDER.of(most));
  }

  /**
   * The switch is a process on the client's host, so each packet crosses two sockets, one of them
   * on the veth pair.
   */
  private record ThroughSwitch() implements Trial {
    @Override
    public String name() {
      return "verbena fabric write";
    }

    @Override
    public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
      String client = System.getenv("A_IP");
      String up =
          "fabric up star:2 --place H1=%s --place *=%s --listen "
              .formatted(hosts.serverAddress(), client);
      try (Child near = Hosts.startUnpinned(hosts.onClient(), options.verbena(up + client));
          Child far =
              Hosts.startUnpinned(hosts.onServer(), options.verbena(up + hosts.serverAddress()))) {
        near.awaitOutput("fabric ready");
        far.awaitOutput("fabric ready");
        return write(name()).run(hosts, options);
      }
    }
  }

  /** What {@code fabric up} gives with no options: the cables to the two programs are loopback. */
  private record OnOneHost() implements Trial {
    @Override
    public String name() {
      return "verbena fabric write, one host";
    }

    @Override
    public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
      String host = hosts.onClient();
      try (Child fabric = Hosts.startUnpinned(host, options.verbena("fabric up star:2"))) {
        fabric.awaitOutput("fabric ready");
        return write(name())
            .run(new Hosts(host, hosts.clientCore(), host, hosts.serverCore(), "H1"), options);
      }
    }
  }

  private static PairTrial write(String name) {
    PairTrial plain = Programs.verbena("write --size 64K --node H0");
    return new PairTrial(
        name,
        (_, given) -> given.verbena("perf --listen --node H1"),
        plain.ready(),
        (_, given) -> plain.client().apply("H1", given));
  }

  private record Start() implements Trial {
    @Override
    public String name() {
      return "verbena fabric up";
    }

    @Override
    public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
      long start = System.nanoTime();
      List<String> command =
          Stream.concat(options.verbena("fabric up").stream(), Stream.of(REAL_FABRIC.toString()))
              .toList();
      try (Child fabric = Hosts.startUnpinned(hosts.onClient(), command)) {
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
