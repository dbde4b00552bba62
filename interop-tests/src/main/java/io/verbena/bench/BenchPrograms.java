package io.verbena.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The command lines of Verbena and its peers. All measure for about the same time. */
final class BenchPrograms {
  /** The JIT compiler shares the one core that each end is pinned to, and needs about this long. */
  static final int WARM_UP_SECONDS = 8;

  /** ib_send_lat gives percentiles only for a count. This is about its rate of round trips. */
  private static final int ROUND_TRIPS_PER_SECOND = 12_000;

  private BenchPrograms() {}

  static ClientServerTrial verbena(String workload) {
    return verbena(workload, WARM_UP_SECONDS);
  }

  static ClientServerTrial verbena(String workload, int warmUpSeconds) {
    return verbena(workload, "", warmUpSeconds);
  }

  /** Returns a {@code verbena perf} trial that gives the same options to both ends' devices. */
  static ClientServerTrial verbenaWith(String workload, String both) {
    return verbena(workload, " " + both, WARM_UP_SECONDS);
  }

  private static ClientServerTrial verbena(String workload, String both, int warmUpSeconds) {
    return new ClientServerTrial(
        "verbena " + workload + both,
        (_, options) -> perf(options, "--listen" + both),
        "listening on",
        (host, options) ->
            perf(
                options,
                "%s %s --json --warmup %d --seconds %d%s"
                    .formatted(workload, host, warmUpSeconds, options.seconds(), both)));
  }

  /**
   * Returns a trial that runs both ends of rxe, and then both of Verbena, on the one emulated core
   * of a guest.
   */
  static BenchTrial inGuest() {
    return new SingleProcessTrial(
        "rxe",
        options ->
            List.of(
                "env",
                "RXE_SHARE=" + System.getProperty("verbena.jars", "."),
                tool("rxe-vm"),
                "run",
                """
        set -e
        rxe='ib_write_bw -x 1 -F --report_gbits --margin 1 --duration %d'
        $rxe >/dev/null &
        until ss -ltn | grep -q :18515; do sleep 1; done
        $rxe 127.0.0.1
        '%s/bin/java' --enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -cp '/share/*' \\
            io.verbena.cli.Verbena perf write --udp-port 0 --json --warmup 60 --seconds %d
        """
                    .formatted(
                        options.seconds() + 2,
                        System.getProperty("java.home"),
                        options.seconds())));
  }

  /** Returns the path of a script in {@code interop-tests/bin}. */
  static String tool(String name) {
    return Path.of(System.getProperty("bench.tools", "."), name).toString();
  }

  static ClientServerTrial manyQueuePairs(int queuePairs, int warmUpSeconds) {
    return new ClientServerTrial(
        "many queue pairs",
        (host, options) -> manyQueuePairs(options, host),
        "listening",
        (host, options) ->
            manyQueuePairs(
                options,
                "%s %s %d %d %d"
                    .formatted(
                        System.getenv("A_IP"),
                        host,
                        queuePairs,
                        warmUpSeconds,
                        options.seconds())));
  }

  private static List<String> manyQueuePairs(BenchOptions options, String arguments) {
    return java("scale.ManyQueuePairs " + options.io().orElse("default") + " " + arguments);
  }

  /**
   * Returns the command line that runs a class below this package, given with its arguments. The
   * heap is fixed and touched first, so that what the process then gains is native memory.
   */
  static List<String> java(String arguments) {
    String jvm =
        "--enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -XX:MarkSweepDeadRatio=0"
            + " -Xms512m -Xmx512m -XX:+AlwaysPreTouch";
    List<String> line =
        new ArrayList<>(command(System.getProperty("java.home") + "/bin/java", jvm));
    line.addAll(List.of("-cp", System.getProperty("bench.class.path", ".")));
    line.addAll(List.of(("io.verbena.bench." + arguments).split(" ")));
    return line;
  }

  static ClientServerTrial iperf3(int warmUpSeconds) {
    return new ClientServerTrial(
        "iperf3",
        (_, _) -> command("iperf3", "--server --one-off --forceflush"),
        "Server listening",
        (host, options) ->
            command(
                "iperf3",
                "--client %s --format m --interval 0 --omit %d --time %d"
                    .formatted(host, warmUpSeconds, options.seconds())));
  }

  static ClientServerTrial qperfLatency(int bytes) {
    // The server says nothing, and the client waits for it.
    return new ClientServerTrial(
        "qperf tcp_lat",
        (_, _) -> List.of("qperf"),
        "",
        (host, options) ->
            command(
                "qperf",
                "%s --time %d --msg_size %d tcp_lat".formatted(host, options.seconds(), bytes)));
  }

  /** perftest leaves the margin out at each end. */
  static ClientServerTrial perftestBandwidth(String program, int marginSeconds, String... options) {
    return served(
        program,
        seconds ->
            "-x 1 -F --report_gbits --margin %d --duration %d %s"
                .formatted(marginSeconds, seconds + 2 * marginSeconds, String.join(" ", options))
                .strip());
  }

  /**
   * Returns a trial of Java on libibverbs, which uses the same device as {@link
   * #perftestBandwidth}.
   */
  static ClientServerTrial backendWrite(int warmUpSeconds) {
    return new ClientServerTrial(
        "verbena write --device rxe0",
        (_, options) -> backend(options, "--listen"),
        "listening on",
        (host, options) ->
            backend(
                options,
                "write %s --size 64K --json --warmup %d --seconds %d"
                    .formatted(host, warmUpSeconds, options.seconds())));
  }

  private static List<String> backend(BenchOptions options, String arguments) {
    return Stream.concat(
            options.verbena("run").stream(),
            options.verbena("perf --device rxe0 " + arguments).stream())
        .toList();
  }

  static ClientServerTrial ibSendLatency() {
    return served("ib_send_lat", seconds -> "-x 1 -F --iters " + seconds * ROUND_TRIPS_PER_SECOND);
  }

  static ClientServerTrial stockIbWriteBandwidth() {
    return served("ib_write_bw", _ -> "-x 1 -F --report_gbits");
  }

  static ClientServerTrial rcPingPong() {
    return served("ibv_rc_pingpong", seconds -> "-g 1 -n " + seconds * ROUND_TRIPS_PER_SECOND / 2);
  }

  /** Returns a trial on {@code mlx5_0}, whose GID 3 is the GID 1 of {@code rxe0}. */
  static ClientServerTrial onConnectx(ClientServerTrial onRxe) {
    UnaryOperator<List<String>> change =
        line -> {
          List<String> words = new ArrayList<>(line);
          words.set(Math.max(words.indexOf("-x"), words.indexOf("-g")) + 1, "3");
          words.add(words.indexOf("run") + 1, "--model=connectx");
          return words;
        };
    return new ClientServerTrial(
        onRxe.name() + " on mlx5_0",
        (host, options) -> change.apply(onRxe.server().apply(host, options)),
        onRxe.ready(),
        (host, options) -> change.apply(onRxe.client().apply(host, options)));
  }

  private static ClientServerTrial served(String program, IntFunction<String> length) {
    Function<BenchOptions, String> line =
        options -> "run stdbuf -oL %s %s".formatted(program, length.apply(options.seconds()));
    return new ClientServerTrial(
        program,
        (_, options) -> options.verbena(line.apply(options)),
        program.startsWith("ibv_") ? "local address" : "Waiting for client",
        (host, options) -> options.verbena(line.apply(options) + " " + host));
  }

  /** Returns the path of a C program that the script has compiled. */
  static String built(String name) {
    return Path.of(System.getProperty("bench.programs", "."), name).toString();
  }

  static ClientServerTrial roceCeiling() {
    String program = built("roce-ceiling");
    return new ClientServerTrial(
        "roce-ceiling",
        (host, _) -> command(program, "serve " + host),
        "listening",
        (host, options) -> command(program, "bw %s %d".formatted(host, options.seconds())));
  }

  static ClientServerTrial udpCeilingLatency(int bytes) {
    String program = built("udp-ceiling");
    return new ClientServerTrial(
        "udp-ceiling",
        (host, _) -> command(program, "serve " + host),
        "listening",
        (host, options) ->
            command(program, "lat %s %d %d".formatted(host, bytes, options.seconds())));
  }

  /**
   * ucx_perftest runs for a count and not a time, so this takes about how many it does in a second.
   */
  static ClientServerTrial ucx(String transport, String test, int bytes, int perSecond) {
    boolean tcp = transport.equals("tcp");
    // Without stdbuf the server keeps its first line to itself.
    String line =
        "UCX_TLS=%s UCX_NET_DEVICES=%s stdbuf -oL ucx_perftest"
            .formatted(transport, tcp ? "eth0" : "rxe0:1");
    BiFunction<BenchOptions, String, List<String>> start =
        (options, words) -> tcp ? command("env", words) : options.verbena("run env " + words);
    return new ClientServerTrial(
        "UCX on " + transport,
        (_, options) -> start.apply(options, line),
        "Waiting for connection",
        (host, options) ->
            start.apply(
                options,
                "%s %s -t %s -f -s %d -w 1 -n %d"
                    .formatted(line, host, test, bytes, options.seconds() * perSecond)));
  }

  private static List<String> perf(BenchOptions options, String arguments) {
    String io =
        options
            .io()
            .filter(_ -> !arguments.contains("--io"))
            .map(mode -> " --io " + mode)
            .orElse("");
    return options.verbena("perf " + arguments + io);
  }

  /** Splits the arguments at spaces, so only the program's path may hold any. */
  static List<String> command(String program, String arguments) {
    return Stream.concat(Stream.of(program), Stream.of(arguments.split(" "))).toList();
  }
}
