package io.verbena.bench;

import static io.verbena.bench.BenchRows.field;
import static io.verbena.bench.BenchRows.versus;
import static io.verbena.bench.BenchTarget.Relation.AT_LEAST;
import static io.verbena.bench.BenchTarget.Relation.AT_MOST;
import static io.verbena.bench.FirstRunTrial.Place.BUSY_HOST;
import static io.verbena.bench.FirstRunTrial.Place.ONE_HOST;
import static io.verbena.bench.FirstRunTrial.Place.TWO_HOSTS;

import io.verbena.bench.BenchRow.Figure;
import io.verbena.bench.FirstRunTrial.Place;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** The rows of what a user sees at first: no warm-up, no pinning, no option and a fresh daemon. */
final class FirstRunRows {
  private static final String GIGABITS = "Gbit/s";
  private static final String RATE = "messages/s";
  private static final int LARGE = 64 << 10;

  private static final BenchTrial WRITE = java("write --size 64K");
  private static final Figure TCP = tcp(TWO_HOSTS);
  private static final Figure LOCAL_TCP = tcp(ONE_HOST);
  private static final Figure LOCAL_WRITE = bandwidth("ib_write_bw", ONE_HOST);

  static final List<BenchRow> ALL =
      Stream.of(fromJava(), underRun(), onOneHost()).flatMap(List::stream).toList();

  private FirstRunRows() {}

  private static List<BenchRow> fromJava() {
    Figure write = field(WRITE, "gbit_per_s");
    Figure udp = figure(BenchPrograms.udpCeilingLatency(8), TWO_HOSTS, OutputParser::lastNumber);
    Figure ceiling = figure(BenchPrograms.roceCeiling(), TWO_HOSTS, OutputParser::lastNumber);
    return List.of(
        versus("write", "64 KiB WRITE", GIGABITS, write, TCP, AT_LEAST.of(0.95)),
        versus(
            "ceiling",
            "64 KiB WRITE, beside the ceiling",
            GIGABITS,
            write,
            ceiling,
            AT_LEAST.of(0.8)),
        versus(
            "send",
            "64 KiB SEND",
            GIGABITS,
            field(java("send --size 64K"), "gbit_per_s"),
            TCP,
            AT_LEAST.of(0.95)),
        versus(
            "read",
            "64 KiB READ",
            GIGABITS,
            field(java("read --size 64K"), "gbit_per_s"),
            TCP,
            AT_LEAST.of(0.9)),
        versus(
            "latency",
            "8-byte SEND, half trip",
            "us",
            field(java("send --size 8 --latency"), "p50_us"),
            udp,
            AT_MOST.of(1.5)),
        versus(
            "rate",
            "64-byte WRITE",
            RATE,
            field(java("write --size 64"), "messages_per_s"),
            ucxPuts(TWO_HOSTS),
            AT_LEAST.of(25)),
        lossy(1),
        lossy(3),
        lossy(5));
  }

  private static BenchRow lossy(int percent) {
    String path = "--loss " + percent;
    return versus(
        "loss",
        "64 KiB WRITE, " + percent + "% loss",
        GIGABITS,
        field(new CustomLinkTrial(WRITE, path), "gbit_per_s"),
        new Figure(new CustomLinkTrial(TCP.trial(), path), TCP.reader()),
        AT_LEAST.of(1));
  }

  private static List<BenchRow> underRun() {
    Figure stock =
        figure(BenchPrograms.stockIbWriteBandwidth(), TWO_HOSTS, OutputParser::perftestGigabits);
    return List.of(
        versus(
            "run-write",
            "ib_write_bw",
            GIGABITS,
            bandwidth("ib_write_bw", TWO_HOSTS),
            TCP,
            AT_LEAST.of(0.75)),
        versus(
            "run-stock", "ib_write_bw, 5,000 iterations", GIGABITS, stock, TCP, BenchTarget.NONE),
        latency("run-latency", "ib_send_lat", TWO_HOSTS, 1.3),
        versus(
            "ucx",
            "UCX tag_bw, 64 KiB",
            GIGABITS,
            ucxBandwidth("rc"),
            ucxBandwidth("tcp"),
            BenchTarget.NONE),
        versus(
            "ucx",
            "UCX tag_lat, 8 bytes",
            "us",
            ucxLatency("rc"),
            ucxLatency("tcp"),
            BenchTarget.NONE_IF_LESS_IS_BETTER));
  }

  private static List<BenchRow> onOneHost() {
    Figure small =
        figure(
            BenchPrograms.perftestBandwidth("ib_write_bw", 0, "-s", "64"),
            ONE_HOST,
            output -> 1e6 * OutputParser.perftestColumn(output, 4));
    Figure busy = figure(BenchPrograms.rcPingPong(), BUSY_HOST, OutputParser::pingPongHalfTrip);
    Figure busyTcp =
        figure(BenchPrograms.qperfLatency(4096), BUSY_HOST, OutputParser::qperfMicroseconds);
    Figure fabric = figure(new TwoSwitchesTrial(), ONE_HOST, OutputParser::perftestGigabits);
    BenchTrial connections = new FirstRunTrial(new ConnectionsTrial(), ONE_HOST);
    return List.of(
        versus(
            "local", "One host: ib_write_bw", GIGABITS, LOCAL_WRITE, LOCAL_TCP, AT_LEAST.of(1.5)),
        versus(
            "local",
            "One host: ib_read_bw",
            GIGABITS,
            bandwidth("ib_read_bw", ONE_HOST),
            LOCAL_TCP,
            AT_LEAST.of(1.5)),
        versus(
            "local",
            "One host: ib_send_bw",
            GIGABITS,
            bandwidth("ib_send_bw", ONE_HOST),
            LOCAL_TCP,
            AT_LEAST.of(1.5)),
        latency("local-latency", "One host: ib_send_lat", ONE_HOST, 0.7),
        versus(
            "local-rate",
            "One host: ib_write_bw -s 64",
            RATE,
            small,
            ucxPuts(ONE_HOST),
            AT_LEAST.of(5)),
        versus("busy", "Busy host: ibv_rc_pingpong, half trip", "us", busy, busyTcp, AT_MOST.of(5)),
        versus(
            "fabric-run",
            "ib_write_bw through two soft switches",
            GIGABITS,
            fabric,
            LOCAL_WRITE,
            AT_LEAST.of(0.5)),
        versus(
            "connect",
            "First connection to the hundredth",
            "us",
            field(connections, "first_us"),
            field(connections, "hundredth_us"),
            AT_MOST.of(10)));
  }

  private static BenchTrial java(String workload) {
    return new FirstRunTrial(BenchPrograms.verbena(workload, 0), TWO_HOSTS);
  }

  private static Figure figure(BenchTrial trial, Place place, ToDoubleFunction<String> reader) {
    return new Figure(new FirstRunTrial(trial, place), reader);
  }

  private static Figure tcp(Place place) {
    return figure(BenchPrograms.iperf3(0), place, OutputParser::iperf3Gigabits);
  }

  private static Figure bandwidth(String program, Place place) {
    return figure(
        BenchPrograms.perftestBandwidth(program, 0), place, OutputParser::perftestGigabits);
  }

  /** qperf gives a mean, so the row compares it with perftest's mean and not its median. */
  private static BenchRow latency(String name, String title, Place place, double most) {
    return versus(
        name,
        title,
        "us",
        figure(
            BenchPrograms.ibSendLatency(), place, output -> OutputParser.perftestColumn(output, 5)),
        figure(BenchPrograms.qperfLatency(2), place, OutputParser::qperfMicroseconds),
        AT_MOST.of(most));
  }

  private static Figure ucxPuts(Place place) {
    return figure(
        BenchPrograms.ucx("tcp", "ucp_put_bw", 64, 200_000), place, OutputParser::lastNumber);
  }

  private static Figure ucxBandwidth(String transport) {
    return figure(
        BenchPrograms.ucx(transport, "tag_bw", LARGE, 20_000),
        TWO_HOSTS,
        output -> OutputParser.lastNumber(output) * LARGE * 8 / 1e9);
  }

  private static Figure ucxLatency(String transport) {
    return figure(
        BenchPrograms.ucx(transport, "tag_lat", 8, 20_000),
        TWO_HOSTS,
        output -> 1e6 / OutputParser.lastNumber(output));
  }

  private record ConnectionsTrial() implements BenchTrial {
    @Override
    public String name() {
      return "connections";
    }

    @Override
    public String run(PinnedHosts hosts, BenchOptions options)
        throws IOException, InterruptedException {
      List<String> line = new ArrayList<>(options.verbena("run"));
      line.addAll(List.of(BenchPrograms.built("connections"), hosts.serverAddress()));
      try (BenchProcess child = hosts.startClient(line)) {
        return child.awaitSuccess(ClientServerTrial.patience(options));
      }
    }
  }

  /** Each of the two adapters has a switch of its own, all in one process. */
  private record TwoSwitchesTrial() implements BenchTrial {
    @Override
    public String name() {
      return "ib_write_bw on a fabric";
    }

    @Override
    public String run(PinnedHosts hosts, BenchOptions options)
        throws IOException, InterruptedException {
      String program =
          " stdbuf -oL ib_write_bw -F --report_gbits --margin 0 --duration " + options.seconds();
      try (BenchProcess _ =
          hosts.startServer(options.verbena("fabric up ring:2")).ready("fabric ready")) {
        return new ClientServerTrial(
                name(),
                (_, given) -> given.verbena("run --node H1" + program),
                "Waiting for client",
                (_, given) -> given.verbena("run --node H0" + program + " H1"))
            .run(hosts, options);
      }
    }
  }
}
