package io.verbena.cli;

import io.verbena.cli.observe.ObserveOptions;
import io.verbena.cli.observe.RecorderAndMetrics;
import io.verbena.shim.Daemon;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * The run from which the JVM makes its AOT cache: each kind of traffic for a moment, from Java and
 * through a daemon. All of it stays on loopback, on ports that the system picks.
 */
public final class AotTraining {
  private static final List<String> WORKLOADS =
      List.of("write", "read", "send", "send --latency", "write --size 64");

  /** Each connection runs the code that sets one up, which so gets a profile too. */
  private static final String BRIEFLY = "--port 0 --qps 2 --warmup 0 --seconds 0.4 --json";

  private static final String CLIENT = "--client";
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private AotTraining() {}

  /** Takes the path of {@code libverbena.so}, which need not exist. */
  public static void main(String[] arguments) throws InterruptedException {
    // A build must not wait for ever for what only makes it faster.
    CompletableFuture.delayedExecutor(4 * PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .execute(() -> Runtime.getRuntime().halt(1));
    boolean client = arguments[0].equals(CLIENT);
    for (String workload : WORKLOADS) {
      run(
          "perf %s %s %s"
              .formatted(
                  workload,
                  BRIEFLY,
                  client ? "--device rxe0" : "--address 127.0.0.1 --udp-port 0"));
    }
    if (!client && Files.exists(Path.of(arguments[0]))) {
      run("daemon --help");
      serveClient(Path.of(arguments[0]).toAbsolutePath());
    }
    System.exit(0);
  }

  private static void run(String line) {
    String[] words = line.split(" ", -1);
    Verbena.commandLine(words).execute(words);
  }

  /**
   * A host without rdma-core fails the client, and then only the daemon's start is in the cache.
   */
  private static void serveClient(Path library) throws InterruptedException {
    String name = "training-" + ProcessHandle.current().pid();
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                AotTraining.class.getName(),
                CLIENT)
            .inheritIO();
    builder.environment().put("VERBENA_NODE", name);
    builder.environment().put("LD_LIBRARY_PATH", String.valueOf(library.getParent()));
    builder.environment().put("LD_PRELOAD", library.getFileName().toString());
    try (RecorderAndMetrics observer = new ObserveOptions().start();
        Daemon _ = Daemon.startApart(name, observer)) {
      Process process = builder.start();
      if (!process.waitFor(PATIENCE)) {
        process.destroyForcibly();
      }
    } catch (IOException e) {
      System.err.println("The daemon is left out: " + e.getMessage());
    }
  }
}
