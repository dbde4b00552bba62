package io.verbena.cli;

import io.verbena.cli.observe.ObserveOptions;
import io.verbena.cli.observe.RecorderAndMetrics;
import io.verbena.cli.option.CommandBase;
import io.verbena.fabric.BuiltInTopologies;
import io.verbena.fabric.Fabric;
import io.verbena.fabric.FabricMonitor;
import io.verbena.fabric.NodePlacement;
import io.verbena.shim.FabricNodeDaemon;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Mtu;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "up",
    description =
        "Runs a fabric in the foreground, and prints `fabric ready` when programs can use it.")
final class FabricUpCommand extends CommandBase implements Callable<Integer> {
  private static final Duration LOOK_EVERY = Duration.ofMillis(20);
  private static final Duration TELL_AFTER = Duration.ofSeconds(5);

  @Parameters(
      paramLabel = "TOPOLOGY",
      description = "An ibsim or ibnetdiscover file, or " + BuiltInTopologies.FORMS + ".")
  private String source = "";

  @Option(
      names = "--no-sm",
      description = "Run no subnet manager: the ports wait in INIT for yours.")
  private boolean unmanaged;

  @Option(
      names = "--place",
      paramLabel = "NODES=ADDRESS",
      description =
          "Run these nodes in the process at that UDP address; may be repeated. Give all processes the same.")
  private List<NodePlacement.Rule> places = new ArrayList<>();

  @Option(
      names = "--listen",
      paramLabel = "ADDRESS",
      description = "Which of the places this process is. The default UDP port is 4792.")
  private @Nullable InetSocketAddress listen;

  @Option(
      names = "--mtu",
      paramLabel = "BYTES",
      description = "The MTU of all links. Default: 4096, or what fits the interface of --listen.")
  private @Nullable Mtu mtu;

  @Option(
      names = "--last-hop-telemetry",
      description = "For HPCC, report the last switch of a path, and not the busiest.")
  private boolean lastHop;

  @Mixin private CongestionOptions congestion = new CongestionOptions();
  @Mixin private SmSettingsOptions settings = new SmSettingsOptions();

  @Mixin private ObserveOptions observe = new ObserveOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Consumer<String> warnings = this::say;
    SmConfiguration configuration = settings.loadWithoutSystemFiles(warnings);
    Fabric.Setup setup =
        new Fabric.Setup(places, listen, mtu, congestion.apply(new DeviceOptions()), lastHop);
    try (RecorderAndMetrics observer = observe.start();
        Fabric fabric = new Fabric(BuiltInTopologies.load(source, warnings), setup, warnings);
        FabricNodeDaemon _ = FabricNodeDaemon.start(fabric.loop())) {
      SignalHandlers.on("TERM", fabric::stop);
      SignalHandlers.on("INT", fabric::stop);
      SignalHandlers.on("HUP", fabric::stop);
      observer.watch(new FabricMonitor(fabric));
      fabric.listen();
      warnings.accept("running " + fabric.summary());
      if (!unmanaged) {
        SmLog log = new SmLog(commandLine().getErr(), null);
        log.copyTo(observer::note);
        fabric
            .manage(configuration, log)
            .ifPresent(manager -> observer.watch(manager, () -> manager.status(log.journal())));
      }
      if (awaitReady(fabric, warnings)) {
        out().println("fabric ready");
        out().flush();
        fabric.awaitEnd(ChronoUnit.FOREVER.getDuration());
      }
    }
    return ExitCode.OK;
  }

  /** Says what it waits for, if that takes long. False if the fabric is stopped first. */
  private boolean awaitReady(Fabric fabric, Consumer<String> warnings)
      throws IOException, InterruptedException {
    long toldAt = System.nanoTime();
    String told = "";
    for (Optional<String> obstacle = fabric.obstacle(!unmanaged);
        obstacle.isPresent();
        obstacle = fabric.obstacle(!unmanaged)) {
      if (System.nanoTime() - toldAt > TELL_AFTER.toNanos() && !obstacle.get().equals(told)) {
        told = obstacle.get();
        toldAt = System.nanoTime();
        warnings.accept("waiting: " + told);
      }
      if (fabric.awaitEnd(LOOK_EVERY)) {
        return false;
      }
    }
    return true;
  }
}
