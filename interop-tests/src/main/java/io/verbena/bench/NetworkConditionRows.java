package io.verbena.bench;

import static io.verbena.bench.BenchRows.alone;
import static io.verbena.bench.BenchRows.field;
import static io.verbena.bench.BenchRows.versus;
import static io.verbena.bench.BenchTarget.Relation.AT_LEAST;
import static io.verbena.bench.BenchTarget.Relation.UNDER;

import io.verbena.bench.BenchRow.Figure;
import java.util.ArrayList;
import java.util.List;

/** The rows about networks that delay or congest packets, or differ in some other way. */
final class NetworkConditionRows {
  private static final String WRITE = "write --size 64K";

  private NetworkConditionRows() {}

  /** Returns the rows. {@code usual} is the 64 KiB WRITE on the usual link, for comparison. */
  static List<BenchRow> all(Figure usual) {
    List<BenchRow> rows = new ArrayList<>();

    Figure capped = gigabits(BenchPrograms.verbenaWith(WRITE, "--receive-buffer 208K"));
    rows.add(
        versus(
            "buffer", "64 KiB WRITE, 208 KiB buffer", "Gbit/s", capped, usual, AT_LEAST.of(0.5)));
    List.of("dcqcn", "timely", "hpcc").forEach(algorithm -> rows.addAll(incast(algorithm)));
    rows.add(onPath("jumbo", "MTU 9000", "--mtu 9000", BenchTarget.NONE));
    rows.add(onPath("far", "20 ms round trip", "--delay 10", BenchTarget.NONE));
    rows.add(
        versus(
            "io",
            "64 KiB WRITE on io_uring",
            "Gbit/s",
            gigabits(BenchPrograms.verbenaWith(WRITE, "--io io_uring")),
            gigabits(BenchPrograms.verbenaWith(WRITE, "--io epoll")),
            AT_LEAST.of(1)));
    BenchTrial guest = BenchPrograms.inGuest();
    rows.add(
        versus(
            "rxe",
            "64 KiB WRITE in a guest, emulated",
            "Gbit/s",
            gigabits(guest),
            new Figure(guest, output -> OutputParser.perftestColumn(output, 3)),
            BenchTarget.NONE));
    return rows;
  }

  private static BenchRow onPath(String name, String what, String path, BenchTarget target) {
    return versus(
        name,
        "64 KiB WRITE, " + what,
        "Gbit/s",
        gigabits(new CustomLinkTrial(BenchPrograms.verbena(WRITE), path)),
        new Figure(
            new CustomLinkTrial(BenchPrograms.iperf3(BenchPrograms.WARM_UP_SECONDS), path),
            OutputParser::iperf3Gigabits),
        target);
  }

  private static List<BenchRow> incast(String algorithm) {
    BenchTrial trial =
        new SingleProcessTrial(algorithm, _ -> BenchPrograms.java("incast.Incast " + algorithm));
    String title = "16 senders, simulated, " + algorithm + ": ";
    return List.of(
        alone("incast", title + "link used", "%", field(trial, "use_percent"), AT_LEAST.of(90)),
        alone("incast", title + "fairness", "Jain", field(trial, "fairness"), AT_LEAST.of(0.95)),
        alone("incast", title + "dropped", "%", field(trial, "dropped_percent"), UNDER.of(1)));
  }

  private static Figure gigabits(BenchTrial trial) {
    return field(trial, "gbit_per_s");
  }
}
