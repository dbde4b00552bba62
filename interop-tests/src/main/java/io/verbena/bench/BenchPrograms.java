package io.verbena.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * The command lines of Verbena and its peers. Each program warms up, if it can, and all measure for
 * the same time.
 */
final class BenchPrograms {
  /** The JIT compiler shares the one core that each end is pinned to, and needs about this long. */
  static final int WARM_UP_SECONDS = 8;

  /** ucx_perftest runs for a count, not a time. This is about its rate of messages. */
  private static final int UCX_MESSAGES_PER_SECOND = 200_000;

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

  static ClientServerTrial iperf3() {
    return new ClientServerTrial(
        "iperf3",
        (_, _) -> command("iperf3", "--server --one-off --forceflush"),
        "Server listening",
        (host, options) ->
            command(
                "iperf3",
                "--client %s --format m --interval 0 --omit %d --time %d"
                    .formatted(host, WARM_UP_SECONDS, options.seconds())));
  }

  static ClientServerTrial qperfLatency() {
    // The server says nothing, and the client waits for it.
    return new ClientServerTrial(
        "qperf tcp_lat",
        (_, _) -> List.of("qperf"),
        "",
        (host, options) ->
            command("qperf", "%s --time %d tcp_lat".formatted(host, options.seconds())));
  }

  /** perftest leaves the margin out at each end. */
  static ClientServerTrial ibWriteBandwidth(int marginSeconds, String... options) {
    return served(
        "ib_write_bw",
        seconds ->
            "--report_gbits --margin %d --duration %d %s"
                .formatted(marginSeconds, seconds + 2 * marginSeconds, String.join(" ", options))
                .strip());
  }

  /**
   * Returns a trial of Java on libibverbs, which uses the same device as {@link #ibWriteBandwidth}.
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
    return served("ib_send_lat", seconds -> "--iters " + seconds * ROUND_TRIPS_PER_SECOND);
  }

  private static ClientServerTrial served(String program, IntFunction<String> length) {
    Function<BenchOptions, String> line =
        options ->
            "run stdbuf -oL %s -x 1 -F %s".formatted(program, length.apply(options.seconds()));
    return new ClientServerTrial(
        program,
        (_, options) -> options.verbena(line.apply(options)),
        "Waiting for client",
        (host, options) -> options.verbena(line.apply(options) + " " + host));
  }

  static ClientServerTrial udpCeilingLatency(int bytes) {
    String program = System.getProperty("udp.ceiling", "udp-ceiling");
    return new ClientServerTrial(
        "udp-ceiling",
        (host, _) -> command(program, "serve " + host),
        "listening",
        (host, options) ->
            command(program, "lat %s %d %d".formatted(host, bytes, options.seconds())));
  }

  static ClientServerTrial ucxPut(int bytes) {
    // Without stdbuf the server keeps its first line to itself.
    String overTcp = "UCX_TLS=tcp UCX_NET_DEVICES=eth0 stdbuf -oL ucx_perftest";
    return new ClientServerTrial(
        "ucx_perftest",
        (_, _) -> command("env", overTcp),
        "Waiting for connection",
        (host, options) ->
            command(
                "env",
                "%s %s -t ucp_put_bw -f -s %d -w %d -n %d"
                    .formatted(
                        overTcp,
                        host,
                        bytes,
                        WARM_UP_SECONDS * UCX_MESSAGES_PER_SECOND,
                        options.seconds() * UCX_MESSAGES_PER_SECOND)));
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
