package io.verbena.cli;

import io.verbena.cli.observe.ObserveOptions;
import io.verbena.cli.observe.RecorderAndMetrics;
import io.verbena.cli.option.CommandBase;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.status.StatusSockets;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.text.TextFile;
import io.verbena.sm.umad.UmadPort;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

@Command(
    name = "sm",
    description = "Manages an InfiniBand subnet, in place of OpenSM. SIGHUP reloads its files.",
    subcommands = {
      SmStatusCommand.class,
      SmCheckCommand.class,
      SmPlanCommand.class,
      SmDrainCommand.class,
      SmRerouteCommand.class
    })
final class SmCommand extends CommandBase implements Callable<Integer> {
  private static final Path DAEMON_LOG = Path.of("/var/log/verbena-sm.log");

  @Option(
      names = {"-o", "--once"},
      description = "Bring the subnet up, and exit.")
  private boolean once;

  /** The running settings, once a reload has replaced the first. */
  private @Nullable SmConfiguration reloaded;

  @Mixin private SmDaemonOptions options = new SmDaemonOptions();

  @Mixin private ObserveOptions observe = new ObserveOptions();

  /** Where guid2lid is kept. */
  static Path cacheDirectory() {
    String directory = System.getenv("OSM_CACHE_DIR");
    return Path.of(directory == null || directory.isEmpty() ? "/var/cache/opensm" : directory);
  }

  @Override
  public Integer call() throws IOException {
    List<String> warnings = new ArrayList<>();
    SmConfiguration configuration = options.load(warnings::add);
    Path file = logFile(configuration);
    PrintWriter out = out();
    SmLog log =
        new SmLog(BackgroundProcess.isDaemon() ? new PrintWriter(Writer.nullWriter()) : out, file);
    if (file != null && configuration.get(SmSetting.DAEMON) && !BackgroundProcess.isDaemon()) {
      warnings.forEach(this::say);
      out.println(
          "Running as process " + BackgroundProcess.start(file) + ", with its log in " + file);
      out.flush();
      return ExitCode.OK;
    }
    try (RecorderAndMetrics observer = observe.start(log::info)) {
      log.copyTo(observer::note);
      log.info(options.describeFiles(configuration));
      warnings.forEach(log::warn);
      manage(configuration, log, observer);
    } catch (IOException | ParameterException e) {
      BackgroundProcess.report(String.valueOf(e.getMessage()));
      throw e;
    }
    return ExitCode.OK;
  }

  private static @Nullable Path logFile(SmConfiguration configuration) {
    return configuration
        .get(SmSetting.LOG_FILE)
        .filter(file -> !file.toString().equals("stdout") && !file.toString().equals("-"))
        .orElse(configuration.get(SmSetting.DAEMON) ? DAEMON_LOG : null);
  }

  private void manage(SmConfiguration configuration, SmLog log, RecorderAndMetrics observer)
      throws IOException {
    CompletableFuture<SubnetManager> running = new CompletableFuture<>();
    SignalHandlers.on("HUP", () -> reload(running.join(), configuration, log));
    // OpenSM's logrotate rule sends this. Our log needs no reopening.
    SignalHandlers.on("USR1", () -> {});
    try (UmadPort port = UmadPort.open(configuration.get(SmSetting.GUID), log::warn);
        Closeable _ = keepPidFile(configuration);
        SubnetManager manager =
            new SubnetManager(
                observer.watch(port, () -> running.isDone() ? running.join().lid() : 0),
                configuration,
                cacheDirectory(),
                log);
        Closeable _ = once ? null : serveStatus(port.guid(), manager, log)) {
      // Until now these two just end the JVM, even if it hangs on a simulator that is not there.
      SignalHandlers.on("TERM", manager::stop);
      SignalHandlers.on("INT", manager::stop);
      running.complete(manager);
      observer.watch(manager, () -> manager.status(log.journal()));
      log.info("Verbena's subnet manager runs on " + port + ".");
      BackgroundProcess.report("");
      if (once) {
        manager.runOnce();
      } else {
        manager.run();
        log.info("Stopped.");
      }
    }
  }

  private static @Nullable Closeable keepPidFile(SmConfiguration configuration) throws IOException {
    Path file = configuration.get(SmSetting.PID_FILE).orElse(null);
    if (file == null) {
      return null;
    }
    TextFile.replace(file, ProcessHandle.current().pid() + "\n");
    return () -> Files.deleteIfExists(file);
  }

  private static @Nullable Closeable serveStatus(long guid, SubnetManager manager, SmLog log) {
    try {
      return StatusSockets.serve(
          cacheDirectory(), guid, () -> manager.status(log.journal()), manager::answer);
    } catch (IOException e) {
      log.warn(
          "`verbena sm status` will not work: %s: %s."
              .formatted(cacheDirectory(), TextFile.cause(e)));
      return null;
    }
  }

  private synchronized void reload(SubnetManager manager, SmConfiguration first, OperatorLog log) {
    try {
      SmConfiguration next = options.load(log::warn);
      Objects.requireNonNullElse(reloaded, first).checkReload(next);
      reloaded = next;
      for (SmSetting<?> fixed :
          List.of(
              SmSetting.GUID,
              SmSetting.LOG_FILE,
              SmSetting.DAEMON,
              SmSetting.PID_FILE,
              SmSetting.SM_INACTIVE)) {
        if (!next.get(fixed).equals(first.get(fixed))) {
          log.warn("A new " + fixed.name() + " takes effect only after a restart.");
        }
      }
      log.info("Reloaded the settings. " + options.describeFiles(next));
      manager.reload(next);
    } catch (IOException e) {
      log.warn("The reload failed, and the running settings stay: " + e.getMessage());
    }
  }
}
