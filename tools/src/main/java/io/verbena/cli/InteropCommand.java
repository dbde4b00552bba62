package io.verbena.cli;

import static io.verbena.verbs.DeviceOptions.SOFTWARE;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.output.TextTable;
import io.verbena.conformance.ConformanceRule;
import io.verbena.conformance.ConformanceTester;
import io.verbena.conformance.RuleVerdict;
import io.verbena.conformance.control.TesterConnection;
import io.verbena.conformance.serve.ConformanceServer;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.GidEntry;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "interop",
    description = "Tests an RDMA device on another host against the transport rules.",
    customSynopsis = {
      "verbena interop [HOST] [OPTIONS]",
      "       verbena interop --serve [--device NAME] [OPTIONS]"
    })
final class InteropCommand extends CommandBase implements Callable<Integer> {
  /** Apart from 1, which means that there is no verdict. */
  private static final int RULES_FAILED = 3;

  private static final Duration LONGEST_PATIENCE = Duration.ofSeconds(30);

  @Parameters(
      arity = "0..1",
      paramLabel = "HOST",
      description = "Where --serve runs. Default: test Verbena's own device, on loopback.")
  private @Nullable String host;

  @Option(
      names = "--rules",
      paramLabel = "NAME",
      split = ",",
      description = "Only these rules, or groups of them.")
  private List<String> chosen = new ArrayList<>();

  @Option(names = "--list", description = "Print the rules, and test nothing.")
  private boolean list;

  @Option(names = "--junit", paramLabel = "FILE", description = "Write JUnit XML.")
  private @Nullable Path junit;

  @Option(names = "--pcap", paramLabel = "FILE", description = "Write every packet.")
  private @Nullable Path pcap;

  @Option(
      names = "--timeout",
      paramLabel = "S",
      description = "How long to wait for what a rule demands, up to 30. Default: 2.")
  private Duration patience = Duration.ofSeconds(2);

  @Option(names = "--serve", description = "Set up queue pairs for one tester after another.")
  private boolean serve;

  @Option(
      names = "--device",
      paramLabel = "NAME",
      description = "With --serve: the device to test, such as mlx5_0. Default: software.")
  private String deviceName = SOFTWARE;

  @Option(names = "--once", description = "With --serve: end after one tester.")
  private boolean once;

  @Option(
      names = "--address",
      paramLabel = "ADDRESS",
      description = "This end's IPv4 address. Default: all for --serve, else the route's to HOST.")
  private @Nullable String address;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The server's TCP port. Default: 18516.")
  private int port = TesterConnection.DEFAULT_PORT;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (port < (serve ? 0 : 1) || port > 65535) {
      throw misuse("--port is " + port + ": use 1 to 65535.");
    }
    if (serve) {
      refuse(
          "is for the tester, not for --serve.",
          "--rules",
          "--list",
          "--junit",
          "--pcap",
          "--timeout");
      return serve();
    }
    refuse("is for --serve.", "--device", "--once");
    if (patience.toMillis() == 0 || patience.compareTo(LONGEST_PATIENCE) > 0) {
      throw misuse("--timeout is out of range: use 0.001 to 30 seconds.");
    }
    OutputFiles.requireApart(commandLine(), "--junit", junit, "--pcap", pcap);
    List<ConformanceRule> rules = rules();
    if (list) {
      TextTable.print(
          out(), rules.stream().map(rule -> List.of(rule.name(), rule.statement())).toList());
      return ExitCode.OK;
    }
    if (host == null) {
      refuse("needs a HOST.", "--address", "--port");
      return testOwnDevice(rules);
    }
    InetAddress far = ipv4(host);
    InetAddress near = address == null ? OpenDevices.sourceFor(far) : ipv4(address);
    return test(rules, near, new InetSocketAddress(far, port));
  }

  private InetAddress ipv4(String name) throws IOException {
    InetAddress resolved = OpenDevices.resolve(name);
    if (!(resolved instanceof Inet4Address)
        || resolved.isAnyLocalAddress()
        || resolved.isMulticastAddress()) {
      throw misuse("'" + name + "' will not do: give the IPv4 address of one host.");
    }
    return resolved;
  }

  private List<ConformanceRule> rules() {
    List<ConformanceRule> all = ConformanceRule.all();
    for (String name : chosen) {
      if (all.stream().noneMatch(rule -> names(name, rule))) {
        throw misuse("There is no rule or group '" + name + "': --list shows them.");
      }
    }
    return all.stream()
        .filter(rule -> chosen.isEmpty() || chosen.stream().anyMatch(name -> names(name, rule)))
        .toList();
  }

  private static boolean names(String name, ConformanceRule rule) {
    return name.equals(rule.name()) || name.equals(rule.group());
  }

  private int serve() throws IOException, InterruptedException {
    if (host != null) {
      throw misuse("--serve takes no HOST: give --address to listen on one address.");
    }

    InetAddress only = address == null ? null : ipv4(address);
    try (Device device = Device.open(servedDevice(only));
        ConformanceServer server = server(device, new InetSocketAddress(only, port), this::say)) {
      say(
          "serving %s on %s, TCP port %d"
              .formatted(
                  device.choice().name(),
                  device.port().gids().stream()
                      .filter(entry -> entry.gid().isIpv4())
                      .map(entry -> entry.address().getHostAddress())
                      .collect(Collectors.joining(", ")),
                  server.port()));
      server.serve(once);
      return ExitCode.OK;
    }
  }

  private DeviceOptions servedDevice(@Nullable InetAddress only) throws IOException {
    DeviceOptions options = new DeviceOptions().device(deviceName);
    if (only != null) {
      return options.address(only);
    }
    List<InetAddress> all =
        Device.usableAddresses().stream()
            .filter(entry -> entry.gid().isIpv4())
            .map(GidEntry::address)
            .toList();
    return deviceName.equals(SOFTWARE) && !all.isEmpty()
        ? OpenDevices.on(all).device(SOFTWARE)
        : options;
  }

  private ConformanceServer server(Device device, InetSocketAddress at, Consumer<String> log)
      throws IOException {
    String name = device.choice().name();
    String description =
        name.equals(SOFTWARE)
            ? commandLine().getCommandSpec().root().version()[0]
            : name + " on Linux " + System.getProperty("os.version");
    return new ConformanceServer(device, description, at, log);
  }

  private int testOwnDevice(List<ConformanceRule> rules) throws IOException {
    try (Device device = Device.open(new DeviceOptions().loopback())) {
      InetAddress own = device.port().gids().getFirst().address();
      try (ConformanceServer server = server(device, new InetSocketAddress(own, 0), _ -> {})) {
        Thread.ofPlatform()
            .daemon()
            .start(
                new FutureTask<>(
                    () -> {
                      server.serve(true);
                      return null;
                    }));
        return test(rules, own, new InetSocketAddress(own, server.port()));
      }
    }
  }

  private int test(List<ConformanceRule> rules, InetAddress near, InetSocketAddress far)
      throws IOException {
    InteropReport report = new InteropReport(out(), rules, pcap != null);
    try (OutputStream packets = OutputFiles.create(pcap);
        OutputStream xml = OutputFiles.create(junit)) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> writeOnSignal(report, xml)));
      try (ConformanceTester tester = new ConformanceTester(near, far, patience, packets)) {
        report.fill(tester);
      } finally {
        report.writeJunit(xml);
      }
    }
    return report.count(RuleVerdict.FAIL) == 0 ? ExitCode.OK : RULES_FAILED;
  }

  /** A CI job that times out ends with a signal, and still wants to know how far the run got. */
  private void writeOnSignal(InteropReport report, OutputStream xml) {
    try {
      report.writeJunit(xml);
    } catch (IOException e) {
      say(String.valueOf(e.getMessage()));
    }
  }
}
