package io.verbena.cli;

import static java.util.stream.Collectors.joining;

import io.verbena.cli.observe.ObserveOptions;
import io.verbena.cli.observe.RecorderAndMetrics;
import io.verbena.cli.option.CommandBase;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.option.OptionConverters;
import io.verbena.perf.PerfClient;
import io.verbena.perf.PerfListener;
import io.verbena.perf.PerfOperation;
import io.verbena.perf.PerfResult;
import io.verbena.perf.PerfWorkload;
import io.verbena.verbs.Device;
import io.verbena.verbs.Port;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "perf",
    description = "Measures bandwidth or latency, against `verbena perf --listen` or by itself.",
    customSynopsis = {
      "verbena perf write|read|send|atomic [HOST] [OPTIONS]",
      "       verbena perf --listen [OPTIONS]"
    })
final class PerfCommand extends CommandBase implements Callable<Integer> {
  private static final String[] CLIENT_OPTIONS = {
    "--size", "--seconds", "--warmup", "--qps", "--latency", "--verify", "--json"
  };

  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "OPERATION",
      description = "write, read, send or atomic (fetch-and-add).")
  private @Nullable PerfOperation operation;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "HOST",
      description = "Where the listener runs. Default: both ends in this process, on loopback.")
  private @Nullable String host;

  @Option(names = "--listen", description = "Serve one client after another, until stopped.")
  private boolean listen;

  @Option(
      names = "--size",
      paramLabel = "N",
      converter = OptionConverters.Size.class,
      description = "Bytes a message, 0 to 2GiB. Default: 64K, or 8 for --latency and atomic.")
  private @Nullable Long size;

  @Option(names = "--seconds", paramLabel = "S", description = "How long to measure. Default: 3.")
  private Duration duration = Duration.ofSeconds(3);

  @Option(
      names = "--warmup",
      paramLabel = "S",
      description = "How long to run before measuring. Default: 2.")
  private Duration warmUp = Duration.ofSeconds(2);

  @Option(names = "--qps", paramLabel = "N", description = "Queue pairs, 1 to 256. Default: 1.")
  private int queuePairs = 1;

  @Option(names = "--latency", description = "Time one message after another.")
  private boolean latency;

  @Option(names = "--verify", description = "Compare every byte where it arrives.")
  private boolean verify;

  @Mixin private JsonOption json = new JsonOption();

  @Mixin private PerfNetworkOptions network = new PerfNetworkOptions();

  @Mixin private ObserveOptions observe = new ObserveOptions();

  @Override
  public Integer call() throws IOException {
    network.check(host == null);
    if (listen) {
      refuseClientOptions();
    }
    PerfWorkload workload = listen ? null : workload();
    try (RecorderAndMetrics observer = observe.start();
        OpenDevices devices = new OpenDevices(network, observer, this::say)) {
      return workload == null
          ? serve(devices.observed(devices.forListener(), "listener"))
          : report(measure(devices, workload));
    }
  }

  private void refuseClientOptions() {
    if (operation != null) {
      throw misuse("--listen takes no operation: each client names its own.");
    }
    refuse("is for the client, not for --listen.", CLIENT_OPTIONS);
  }

  private PerfWorkload workload() {
    if (operation == null) {
      throw misuse("Name write, read, send or atomic, or give --listen.");
    }
    if (duration.isZero()) {
      throw misuse("--seconds is 0: use more than that.");
    }
    long usual = latency || operation == PerfOperation.ATOMIC ? Long.BYTES : 64 << 10;
    try {
      return new PerfWorkload(operation, size == null ? usual : size, queuePairs, latency, verify);
    } catch (IllegalArgumentException e) {
      throw misuse(String.valueOf(e.getMessage()));
    }
  }

  private int serve(Device device) throws IOException {
    try (PerfListener listener = new PerfListener(device, network.port, this::say)) {
      say(
          "listening on %s, %s, port %d (%s)"
              .formatted(
                  device.port().gids().stream()
                      .map(entry -> entry.address().getHostAddress())
                      .distinct()
                      .collect(joining(", ")),
                  device.port().linkLayer() == Port.LinkLayer.INFINIBAND
                      ? "LID " + device.port().lid()
                      : "UDP port " + device.port().udpPort(),
                  listener.port(),
                  device.port().io()));
      listener.serve();
      return ExitCode.OK;
    }
  }

  private PerfResult measure(OpenDevices devices, PerfWorkload workload) throws IOException {
    if (network.node != null) {
      if (host == null) {
        throw misuse(
            "With --node, HOST names the adapter where `verbena perf --listen --node` runs.");
      }
      Device near = devices.observed(devices.forNode(network.node), "client");
      return run(
          new PerfClient(
              near, InetSocketAddress.createUnresolved(host, network.port), network.udpPort),
          workload);
    }
    if (host != null) {
      InetAddress address = OpenDevices.resolve(host);
      if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
        throw misuse("HOST is " + host + ": use the address of one host.");
      }
      Device near = devices.observed(devices.forClientOf(address), "client");
      var listener = new InetSocketAddress(address, network.port);
      return run(new PerfClient(near, listener, network.udpPort), workload);
    }
    Device far = devices.forOwnEnd();
    Device near = devices.observed(devices.forOwnEnd(), "client");
    try (InProcessPerfListener listener = new InProcessPerfListener(far, network.port)) {
      return run(new PerfClient(near, listener.address(), far.port().udpPort()), workload);
    }
  }

  private PerfResult run(PerfClient client, PerfWorkload workload) throws IOException {
    try (ProgressLine progress = new ProgressLine(commandLine().getErr(), workload.size())) {
      return client.run(workload, warmUp, duration, progress);
    }
  }

  private int report(PerfResult result) throws IOException {
    json.print(PerfReport.toJson(result), out -> PerfReport.printText(out, result));
    if (verify && !result.verified()) {
      say(result.unverifiedMessages() + " messages did not arrive as they were sent.");
      return ExitCode.SOFTWARE;
    }
    return ExitCode.OK;
  }
}
