package io.verbena.bench;

import static io.verbena.bench.BenchTarget.Relation.AT_LEAST;
import static io.verbena.bench.BenchTarget.Relation.AT_MOST;
import static io.verbena.bench.BenchTarget.Relation.UNDER;
import static java.util.stream.Collectors.joining;

import io.verbena.bench.BenchRow.Figure;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * All rows of the benchmark, with their peers and targets. Rows that name the same trial share its
 * runs.
 */
final class BenchRows {
  private static final ClientServerTrial WRITE = BenchPrograms.verbena("write --size 64K");
  private static final BenchTrial READ = BenchPrograms.verbena("read --size 64K");
  private static final BenchTrial STREAM = BenchPrograms.verbena("send --size 64K");
  private static final BenchTrial SEND = BenchPrograms.verbena("send --size 8 --latency");
  private static final BenchTrial RATE = BenchPrograms.verbena("write --size 64");

  private static final Figure TCP =
      new Figure(BenchPrograms.iperf3(BenchPrograms.WARM_UP_SECONDS), OutputParser::iperf3Gigabits);

  /** What {@code --rows} calls all of {@link FirstRunRows}. */
  private static final String FIRST_RUN = "first";

  /**
   * The smallest object has 16 bytes, so one for each train of 64 packets would miss this target.
   */
  private static final BenchTarget NO_ALLOCATION = UNDER.of(0.1);

  static final List<BenchRow> ALL = all();

  private BenchRows() {}

  private static List<BenchRow> all() {
    List<BenchRow> rows = new ArrayList<>(FirstRunRows.ALL);
    rows.add(
        versus(
            "warm",
            "64 KiB WRITE, warm and pinned",
            "Gbit/s",
            field(WRITE, "gbit_per_s"),
            TCP,
            AT_LEAST.of(1)));
    rows.add(
        versus(
            "warm",
            "8-byte SEND, p99 to median",
            "us",
            field(SEND, "p99_us"),
            field(SEND, "p50_us"),
            AT_MOST.of(3)));
    rows.addAll(allocation("write", WRITE));
    rows.addAll(allocation("read", READ));
    rows.addAll(allocation("send", STREAM));
    rows.addAll(allocation("latency", SEND));
    rows.addAll(allocation("rate", RATE));
    Figure idle = new Figure(new IdleCpuTrial(), OutputParser::lastNumber);
    rows.add(alone("idle", "idle listener", "% of a core", idle, UNDER.of(1)));
    rows.addAll(ConnectxRows.ALL);
    rows.addAll(scale());
    rows.add(
        versus(
            "loops",
            "Two senders, on two loops to one",
            "Gbit/s",
            senders(2),
            senders(1),
            BenchTarget.NONE));
    rows.add(
        versus(
            "loops",
            "Two programs, on two loops of the daemon to one",
            "Gbit/s",
            daemonSenders(2),
            daemonSenders(1),
            BenchTarget.NONE));
    rows.addAll(served());
    rows.addAll(NettyRows.all());
    rows.addAll(IsolationRows.all());
    rows.addAll(FabricRows.against(field(WRITE, "gbit_per_s")));
    rows.add(observed("metrics", false, 0.98));
    rows.add(observed("record", true, 0.85));
    rows.addAll(NetworkConditionRows.all(field(WRITE, "gbit_per_s")));
    return List.copyOf(rows);
  }

  private static List<BenchRow> served() {
    BenchTrial backend = new LibibverbsBackendTrial();
    BenchTrial start = new RunStartupTrial();
    return List.of(
        versus(
            "backend",
            "Java on libibverbs to ib_write_bw",
            "Gbit/s",
            field(backend, "java"),
            field(backend, "perftest"),
            AT_LEAST.of(0.9)),
        alone("run-start", "run ibv_devices, cold", "s", field(start, "cold"), UNDER.of(2)),
        alone("run-start", "run ibv_devices, daemon up", "s", field(start, "warm"), UNDER.of(0.1)));
  }

  private static BenchRow observed(String name, boolean recorded, double least) {
    BenchTrial both = new ObservationCostTrial(recorded);
    Figure figure = field(both, "observed");
    Figure plain = field(both, "plain");
    return versus(name, "64 KiB WRITE, --" + name, "Gbit/s", figure, plain, AT_LEAST.of(least));
  }

  private static Figure daemonSenders(int loops) {
    return field(
        new FirstRunTrial(new DaemonLoopsTrial(loops), FirstRunTrial.Place.TWO_HOSTS),
        "gbit_per_s");
  }

  private static Figure senders(int loops) {
    return field(
        new SingleProcessTrial(
            loops + (loops == 1 ? " loop" : " loops"),
            options ->
                Stream.concat(
                        Stream.of(System.getenv("A").split(" ")),
                        BenchPrograms.java(
                            "scale.ParallelSenders %s %s %d %d"
                                .formatted(
                                    System.getenv("A_IP"),
                                    System.getenv("B_IP"),
                                    loops,
                                    options.seconds()))
                            .stream())
                    .toList()),
        "gbit_per_s");
  }

  private static List<BenchRow> scale() {
    BenchTrial both = new ManyQueuePairsTrial();
    Figure memory = new Figure(both, OutputParser::kibibytesPerQueuePair);
    return List.of(
        alone("scale", "idle QP, each of 10,000", "KiB", memory, UNDER.of(16)),
        versus(
            "scale",
            "64 KiB WRITE, 1 QP of 10,000",
            "Gbit/s",
            field(both, "crowded"),
            field(both, "alone"),
            AT_LEAST.of(0.9)));
  }

  static List<BenchRow> named(String name) {
    if (name.equals(FIRST_RUN)) {
      return FirstRunRows.ALL;
    }
    List<BenchRow> rows = ALL.stream().filter(row -> row.name().equals(name)).toList();
    if (rows.isEmpty()) {
      throw new IllegalArgumentException("There is no row '%s': use %s.".formatted(name, names()));
    }
    return rows;
  }

  static String names() {
    return FIRST_RUN + ", " + ALL.stream().map(BenchRow::name).distinct().collect(joining(", "));
  }

  static BenchRow alone(
      String name, String title, String unit, Figure verbena, BenchTarget target) {
    return new BenchRow(name, title, unit, verbena, Optional.empty(), target);
  }

  static BenchRow versus(
      String name, String title, String unit, Figure verbena, Figure peer, BenchTarget target) {
    return new BenchRow(name, title, unit, verbena, Optional.of(peer), target);
  }

  static Figure field(BenchTrial trial, String name) {
    return new Figure(trial, output -> OutputParser.jsonNumber(output, name));
  }

  private static List<BenchRow> allocation(String name, BenchTrial trial) {
    return List.of(
        allocation(name, trial, "client", ""), allocation(name, trial, "listener", "listener_"));
  }

  private static BenchRow allocation(String name, BenchTrial trial, String end, String prefix) {
    Figure figure = new Figure(trial, output -> OutputParser.bytesPerPacket(output, prefix));
    String title = "%s: allocated by %s".formatted(name, end);
    return alone("warm", title, "bytes/packet", figure, NO_ALLOCATION);
  }
}
