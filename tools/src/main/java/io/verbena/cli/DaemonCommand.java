package io.verbena.cli;

import io.verbena.cli.observe.ObserveOptions;
import io.verbena.cli.observe.RecorderAndMetrics;
import io.verbena.cli.option.CommandBase;
import io.verbena.shim.Daemon;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "daemon",
    description = "Runs the daemon of `verbena run` in the foreground, until it is stopped.")
final class DaemonCommand extends CommandBase implements Callable<Integer> {
  private static final String IDLE = "VERBENA_IDLE_SECONDS";

  @Option(
      names = "--interface",
      paramLabel = "NAME,...",
      description =
          "The network interfaces of programs that name none. Default: all that lead to other hosts, else loopback.")
  private String interfaces = System.getenv().getOrDefault("VERBENA_INTERFACE", "");

  @Mixin private CongestionOptions congestion = new CongestionOptions();
  @Mixin private ObserveOptions observe = new ObserveOptions();

  @Option(
      names = "--system",
      description = "Serve all users, as the system service. It needs root.")
  private boolean system;

  @Option(
      names = "--no-direct-path",
      description =
          "Send packets over loopback between this daemon's programs, for tcpdump or netem. Default: only if VERBENA_DIRECT_PATH is 0.")
  private boolean noDirectPath = "0".equals(System.getenv("VERBENA_DIRECT_PATH"));

  @Option(
      names = "--event-loops",
      paramLabel = "N",
      description =
          "The most threads for programs' traffic, 1 to 4. Default: VERBENA_EVENT_LOOPS, or one for every two cores.")
  private String eventLoops = System.getenv().getOrDefault("VERBENA_EVENT_LOOPS", "");

  /** How the library starts it, with the socket already bound. */
  @Option(names = "--on-demand", hidden = true)
  private boolean onDemand;

  @Override
  public Integer call() throws IOException {
    DeviceOptions options =
        congestion.apply(new DeviceOptions().directPath(!noDirectPath).eventLoops(eventLoops()));
    if (onDemand) {
      observe.takeFrom(System.getenv());
    }
    try (RecorderAndMetrics observer = observe.start();
        Daemon daemon = start(options, observer)) {
      // A daemon that has lost a thread would hold the port and answer nobody.
      Thread.setDefaultUncaughtExceptionHandler((_, fault) -> halt(fault));
      Runtime.getRuntime().addShutdownHook(new Thread(() -> closeOnSignal(daemon)));
      daemon.port().caveats().forEach(this::say);
      daemon
          .devices()
          .forEach(device -> say("serving " + device.name() + " on " + device.interfaceName()));
      daemon.awaitEnd();
    }
    return ExitCode.OK;
  }

  private Daemon start(DeviceOptions options, RecorderAndMetrics observer) throws IOException {
    if (onDemand) {
      return Daemon.startOnDemand(interfaces, options, idleLimit(), observer);
    }
    return system
        ? Daemon.startService(interfaces, options, observer)
        : Daemon.start(interfaces, options, observer);
  }

  private void halt(Throwable fault) {
    try {
      say("The daemon has failed: " + fault);
    } finally {
      Runtime.getRuntime().halt(ExitCode.SOFTWARE);
    }
  }

  /**
   * The loops divide the queue pair numbers, and with more one program could not have the limit.
   */
  private int eventLoops() throws IOException {
    if (!eventLoops.matches("[1-4]?")) {
      throw new IOException(
          "--event-loops, or VERBENA_EVENT_LOOPS, is '" + eventLoops + "': use 1 to 4.");
    }
    return eventLoops.isEmpty()
        ? Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, 4)
        : Integer.parseInt(eventLoops);
  }

  private static Duration idleLimit() throws IOException {
    String seconds = System.getenv().getOrDefault(IDLE, "60");
    if (!seconds.matches("0*[1-9]\\d{0,8}")) {
      throw new IOException(
          IDLE + " is '" + seconds + "': use a whole number of seconds, 1 or more.");
    }
    return Duration.ofSeconds(Long.parseLong(seconds));
  }

  private void closeOnSignal(Daemon daemon) {
    try {
      daemon.close();
    } catch (IOException e) {
      say("Cannot remove the daemon's files: " + e);
    }
  }
}
