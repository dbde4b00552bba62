package io.verbena.bench;

import static io.verbena.bench.BenchTarget.Relation.AT_LEAST;
import static io.verbena.bench.BenchTarget.Relation.AT_MOST;

import java.util.List;

/** The rows that run the same Netty handlers on RDMA and on epoll's TCP. */
final class NettyRows {

  private NettyRows() {}

  static List<BenchRow> all() {
    return List.of(
        row("bandwidth", 8, "Netty, 64 KiB writes", "Gbit/s", "gbit_per_s", AT_LEAST.of(0.9)),
        row("echo", 5, "Netty, 64-byte echo, round trip", "us", "p50_us", AT_MOST.of(1.2)),
        row(
            "rate",
            2,
            "Netty, 64-byte writes, each flushed",
            "M/s",
            "million_per_s",
            AT_LEAST.of(3)));
  }

  private static BenchRow row(
      String work, int warmUp, String title, String unit, String field, BenchTarget target) {
    return BenchRows.versus(
        "netty-" + work,
        title,
        unit,
        BenchRows.field(trial("rdma", work, warmUp), field),
        BenchRows.field(trial("epoll", work, warmUp), field),
        target);
  }

  private static BenchTrial trial(String transport, String work, int warmUpSeconds) {
    String program = "netty.ChannelBench " + transport + " " + work;
    return new ClientServerTrial(
        transport,
        (_, _) -> BenchPrograms.java(program),
        "listening",
        (address, options) ->
            BenchPrograms.java(
                "%s %s %d %d".formatted(program, address, warmUpSeconds, options.seconds())));
  }
}
