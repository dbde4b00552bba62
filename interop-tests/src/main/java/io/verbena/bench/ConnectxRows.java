package io.verbena.bench;

import static io.verbena.bench.BenchRows.alone;
import static io.verbena.bench.BenchRows.versus;
import static io.verbena.bench.BenchTarget.Relation.AT_LEAST;
import static io.verbena.bench.BenchTarget.Relation.UNDER;

import io.verbena.bench.BenchRow.Figure;
import io.verbena.bench.FirstRunTrial.Place;
import java.io.IOException;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** The software ConnectX beside {@code rxe0}, as first runs. */
final class ConnectxRows {
  private static final String NAME = "connectx";

  static final List<BenchRow> ALL =
      List.of(
          bandwidth("mlx5_0: ib_write_bw", Place.TWO_HOSTS),
          bandwidth("mlx5_0, one host: ib_write_bw", Place.ONE_HOST),
          beside(
              "mlx5_0: ib_send_lat",
              "us",
              BenchPrograms.ibSendLatency(),
              Place.TWO_HOSTS,
              output -> OutputParser.perftestColumn(output, 4),
              BenchTarget.NONE_IF_LESS_IS_BETTER),
          alone(
              NAME,
              "mlx5_0: idle daemon",
              "% of a core",
              new Figure(
                  new FirstRunTrial(new IdleTrial(), Place.ONE_HOST), OutputParser::lastNumber),
              UNDER.of(2)));

  private ConnectxRows() {}

  private static BenchRow bandwidth(String title, Place place) {
    return beside(
        title,
        "Gbit/s",
        BenchPrograms.perftestBandwidth("ib_write_bw", 0),
        place,
        OutputParser::perftestGigabits,
        AT_LEAST.of(0.8));
  }

  private static BenchRow beside(
      String title,
      String unit,
      ClientServerTrial onRxe,
      Place place,
      ToDoubleFunction<String> reader,
      BenchTarget target) {
    return versus(
        NAME,
        title,
        unit,
        new Figure(new FirstRunTrial(BenchPrograms.onConnectx(onRxe), place), reader),
        new Figure(new FirstRunTrial(onRxe, place), reader),
        target);
  }

  /** The daemon of a program that has its queues, and waits for a client. */
  private record IdleTrial() implements BenchTrial {
    @Override
    public String name() {
      return "idle mlx5_0";
    }

    @Override
    public String run(PinnedHosts hosts, BenchOptions options)
        throws IOException, InterruptedException {
      try (BenchProcess _ =
              BenchPrograms.onConnectx(BenchPrograms.rcPingPong()).startServer(hosts, options);
          BenchProcess status = hosts.startServer(options.verbena("status --json"))) {
        String json = status.awaitSuccess(ClientServerTrial.patience(options));
        return IdleCpuTrial.percentOfCore((long) OutputParser.jsonNumber(json, "pid"));
      }
    }
  }
}
