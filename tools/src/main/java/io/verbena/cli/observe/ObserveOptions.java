package io.verbena.cli.observe;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.option.OptionConverters;
import io.verbena.record.Recorder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that let others see what a command does. */
public final class ObserveOptions extends CommandBase {
  private static final long USUAL_LIMIT = 256 << 20;

  static final class Limit extends OptionConverters.Size {
    Limit() {
      super(Recorder.LEAST_LIMIT, 1L << 40, "64MiB to 1024GiB, such as 500M or 4GiB");
    }
  }

  @Option(
      names = "--metrics",
      paramLabel = "[HOST:]PORT",
      description = "Serve Prometheus metrics, and `verbena top`. Default HOST: loopback.")
  private @Nullable HostAndPort metrics;

  @Option(
      names = "--record",
      paramLabel = "DIR",
      description = "Keep a flight recording, which `verbena trace` reads.")
  private @Nullable Path directory;

  @Option(names = "--record-payloads", description = "Record whole packets, not only headers.")
  private boolean payloads;

  @Option(
      names = "--record-limit",
      paramLabel = "N",
      converter = Limit.class,
      description = "The most disk space to use; the oldest entries go first. Default: 256MiB.")
  private @Nullable Long limit;

  /** Takes the options that {@code verbena run} passes to the daemon that it starts. */
  public void takeFrom(Map<String, String> environment) {
    UnaryOperator<String> get = name -> environment.getOrDefault("VERBENA_" + name, "");
    if (!get.apply("RECORD").isEmpty()) {
      directory = Path.of(get.apply("RECORD"));
      if (!directory.isAbsolute()) {
        throw misuse("VERBENA_RECORD is '" + directory + "': use an absolute path.");
      }
    }
    payloads = !get.apply("RECORD_PAYLOADS").isEmpty();
    try {
      if (!get.apply("RECORD_LIMIT").isEmpty()) {
        limit = new Limit().convert(get.apply("RECORD_LIMIT"));
      }
      if (!get.apply("METRICS").isEmpty()) {
        metrics = HostAndPort.parse(get.apply("METRICS"));
      }
    } catch (TypeConversionException e) {
      throw misuse("Invalid value for --record-limit or --metrics: " + e.getMessage());
    }
  }

  /** Starts what was asked for, and says so on standard error. */
  public RecorderAndMetrics start() throws IOException {
    return start(this::say);
  }

  public RecorderAndMetrics start(Consumer<String> say) throws IOException {
    if (directory == null && (payloads || limit != null)) {
      throw misuse("--record-payloads and --record-limit need --record DIR.");
    }
    if (directory != null && directory.toString().isEmpty()) {
      throw misuse("--record needs the name of a directory.");
    }
    RecorderAndMetrics observer = new RecorderAndMetrics(say);
    try {
      if (metrics != null) {
        observer.serve(metrics);
      }
      if (directory != null) {
        String title =
            "Recording `%s`, process %d."
                .formatted(
                    commandLine().getCommandSpec().qualifiedName(), ProcessHandle.current().pid());
        observer.record(directory, limit == null ? USUAL_LIMIT : limit, payloads, title);
      }
    } catch (IOException e) {
      observer.close();
      throw e;
    }
    return observer;
  }
}
