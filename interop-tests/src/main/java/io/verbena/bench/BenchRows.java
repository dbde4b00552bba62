package io.verbena.bench;

import static io.verbena.bench.BenchTarget.Relation.AT_LEAST;
import static io.verbena.bench.BenchTarget.Relation.AT_MOST;
import static io.verbena.bench.BenchTarget.Relation.UNDER;
import static java.util.stream.Collectors.joining;

import io.verbena.bench.BenchRow.Figure;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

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
      new Figure(BenchPrograms.iperf3(), OutputParser::iperf3Gigabits);
  private static final Figure UDP =
      new Figure(BenchPrograms.udpCeilingLatency(8), OutputParser::lastNumber);
  private static final Figure UCX = new Figure(BenchPrograms.ucxPut(64), OutputParser::lastNumber);

  /**
   * The smallest object has 16 bytes, so one for each train of 64 packets would miss this target.
   */
  private static final BenchTarget NO_ALLOCATION = UNDER.of(0.1);

  static final List<BenchRow> ALL = all();

  private BenchRows() {}

  private static List<BenchRow> all() {
    List<BenchRow> rows = new ArrayList<>();
    rows.add(
        versus("write", "64 KiB WRITE", "Gbit/s", field(WRITE, "gbit_per_s"), TCP, AT_LEAST.of(1)));
    rows.add(
        versus("read", "64 KiB READ", "Gbit/s", field(READ, "gbit_per_s"), TCP, AT_LEAST.of(0.9)));
    rows.add(
        versus(
            "send", "64 KiB SEND", "Gbit/s", field(STREAM, "gbit_per_s"), TCP, AT_LEAST.of(0.9)));
    rows.add(
        versus(
            "latency",
            "8-byte SEND, half trip",
            "us",
            field(SEND, "p50_us"),
            UDP,
            AT_MOST.of(1.4)));
    rows.add(
        versus(
            "latency",
            "the same, p99 to median",
            "us",
            field(SEND, "p99_us"),
            field(SEND, "p50_us"),
            AT_MOST.of(3)));
    rows.add(
        versus(
            "rate",
            "64-byte WRITE",
            "messages/s",
            field(RATE, "messages_per_s"),
            UCX,
            AT_LEAST.of(20)));
    rows.addAll(allocation("write", WRITE));
    rows.addAll(allocation("read", READ));
    rows.addAll(allocation("send", STREAM));
    rows.addAll(allocation("latency", SEND));
    rows.addAll(allocation("rate", RATE));
    Figure idle = new Figure(new IdleCpuTrial(), OutputParser::lastNumber);
    rows.add(alone("idle", "idle listener", "% of a core", idle, UNDER.of(1)));
    rows.addAll(scale());
    rows.addAll(served());
    rows.addAll(IsolationRows.all());
    rows.addAll(FabricRows.against(field(WRITE, "gbit_per_s")));
    rows.add(observed("metrics", false, 0.98));
    rows.add(observed("record", true, 0.85));
    rows.addAll(NetworkConditionRows.all(field(WRITE, "gbit_per_s")));
    return List.copyOf(rows);
  }

  /** qperf gives a mean, so the latency row compares it with perftest's mean and not its median. */
  private static List<BenchRow> served() {
    Figure bandwidth =
        new Figure(
            new UnderRunTrial(BenchPrograms.ibWriteBandwidth(1)), OutputParser::perftestGigabits);
    Figure latency =
        new Figure(
            new UnderRunTrial(BenchPrograms.ibSendLatency()),
            output -> OutputParser.perftestColumn(output, 5));
    Figure tcpLatency = new Figure(BenchPrograms.qperfLatency(), OutputParser::qperfMicroseconds);
    BenchTrial backend = new LibibverbsBackendTrial();
    BenchTrial start = new RunStartupTrial();
    return List.of(
        versus("run-write", "ib_write_bw under run", "Gbit/s", bandwidth, TCP, AT_LEAST.of(0.6)),
        versus(
            "backend",
            "Java on libibverbs to ib_write_bw",
            "Gbit/s",
            field(backend, "java"),
            field(backend, "perftest"),
            AT_LEAST.of(0.9)),
        versus("run-latency", "ib_send_lat under run", "us", latency, tcpLatency, AT_MOST.of(2.5)),
        alone("run-start", "run ibv_devices, cold", "s", field(start, "cold"), UNDER.of(2)),
        alone("run-start", "run ibv_devices, daemon up", "s", field(start, "warm"), UNDER.of(0.1)));
  }

  private static BenchRow observed(String name, boolean recorded, double least) {
    BenchTrial both = new ObservationCostTrial(recorded);
    Figure figure = field(both, "observed");
    Figure plain = field(both, "plain");
    return versus(name, "64 KiB WRITE, --" + name, "Gbit/s", figure, plain, AT_LEAST.of(least));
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

  /** Returns the rows of a name: a speed comes with the allocation of the same runs. */
  static List<BenchRow> named(String name) {
    List<BenchRow> rows = ALL.stream().filter(row -> row.name().equals(name)).toList();
    if (rows.isEmpty()) {
      throw new IllegalArgumentException("There is no row '%s': use %s.".formatted(name, names()));
    }
    return rows;
  }

  static String names() {
    return ALL.stream().map(BenchRow::name).distinct().collect(joining(", "));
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
    return alone(name, title, "bytes/packet", figure, NO_ALLOCATION);
  }
}
