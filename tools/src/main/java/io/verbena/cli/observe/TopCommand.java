package io.verbena.cli.observe;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.output.TextTable;
import io.verbena.shim.ActivitySnapshot;
import io.verbena.shim.DaemonClient;
import io.verbena.shim.DaemonStatus;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "top", description = "Shows live queue pairs, the busiest first.")
public final class TopCommand extends CommandBase implements Callable<Integer> {
  private static final int TIMEOUT_MILLIS = 5_000;

  @Parameters(
      arity = "0..1",
      paramLabel = "[HOST:]PORT",
      description = "A command on this host that was given --metrics. Default: the daemon.")
  private @Nullable HostAndPort source;

  @Option(
      names = "--interval",
      paramLabel = "S",
      description = "Seconds between looks, 0.1 or more. Default: 1.")
  private Duration interval = Duration.ofSeconds(1);

  @Option(
      names = "--once",
      description = "Print one table, and exit. This is the default outside a terminal.")
  private boolean once;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (interval.toMillis() < 100) {
      throw misuse("--interval is too short: use 0.1 or more.");
    }
    PrintWriter out = out();
    if (once || !FullScreenTerminal.isPresent()) {
      TopSample before = look();
      Thread.sleep(interval);
      new TopTable(before, look()).lines().forEach(out::println);
      out.flush();
    } else {
      // The daemon comes and goes with its programs, but a wrong port is a mistake.
      show(out, source == null ? null : look());
    }
    return ExitCode.OK;
  }

  private void show(PrintWriter out, @Nullable TopSample first)
      throws IOException, InterruptedException {
    try (FullScreenTerminal terminal = new FullScreenTerminal(out)) {
      TopSample before = first;
      do {
        List<String> lines;
        try {
          TopSample now = look();
          lines = new TopTable(before == null ? now : before, now).lines();
          before = now;
        } catch (IOException e) {
          lines = List.of(TextTable.printable(String.valueOf(e.getMessage())));
          before = null;
        }
        terminal.draw(lines);
      } while (!terminal.awaitQuit(interval));
    }
  }

  private TopSample look() throws IOException {
    if (source != null) {
      return new TopSample("Metrics port " + source.text(), fetch(source), System.nanoTime());
    }
    DaemonStatus status =
        DaemonClient.status()
            .orElseThrow(
                () ->
                    new IOException(
                        "No daemon is running. For another command, name its --metrics port."));
    String title =
        status.devices().stream()
            .map(device -> device.name() + " on " + device.interfaceName())
            .collect(Collectors.joining(", "));
    return new TopSample(title, status.activity(), System.nanoTime());
  }

  private static ActivitySnapshot fetch(HostAndPort from) throws IOException {
    URL url = URI.create(HostAndPort.url(from.address(), MetricsServer.TOP)).toURL();
    HttpURLConnection connection = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
    connection.setConnectTimeout(TIMEOUT_MILLIS);
    connection.setReadTimeout(TIMEOUT_MILLIS);
    connection.setInstanceFollowRedirects(false);
    try {
      switch (connection.getResponseCode()) {
        case HttpURLConnection.HTTP_OK -> {}
        case HttpURLConnection.HTTP_FORBIDDEN ->
            throw new IOException("it shows them only on loopback");
        default -> throw new IOException("it has none to show");
      }
      return ActivitySnapshot.readFrom(
          new DataInputStream(new BufferedInputStream(connection.getInputStream())));
    } catch (IOException | IllegalArgumentException e) {
      String why = e.getMessage() == null ? "the answer is not Verbena's" : e.getMessage();
      throw new IOException("Cannot get queue pairs from %s: %s.".formatted(from.text(), why), e);
    } finally {
      connection.disconnect();
    }
  }
}
