package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.fabric.FabricClient;
import io.verbena.fabric.LinkChange;
import io.verbena.fabric.LinkReport;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "link",
    description = "Shows a cable, pulls it, puts it back, or makes it faulty in both directions.")
final class FabricLinkCommand extends CommandBase implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Parameters(
      index = "0",
      paramLabel = "NODE:PORT",
      description = "Either end of the cable. An adapter needs no port.")
  private FabricClient.PortName port;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "down|up",
      description = "Pull the cable out, or put it back.")
  private @Nullable String action;

  @Option(
      names = "--loss",
      paramLabel = "PERCENT",
      converter = FabricConverters.Percent.class,
      description = "Lose this share of packets, as in 1%%.")
  private @Nullable Double loss;

  @Option(
      names = "--corrupt",
      paramLabel = "PERCENT",
      converter = FabricConverters.Percent.class,
      description = "Flip a bit in this share of packets.")
  private @Nullable Double corruption;

  @Option(
      names = "--delay",
      paramLabel = "TIME",
      converter = FabricConverters.Delay.class,
      description = "Delay each packet, as in 10ms.")
  private @Nullable Long delay;

  @Option(
      names = "--rate",
      paramLabel = "RATE",
      converter = FabricConverters.Rate.class,
      description = "Carry at most this much, as in 1gbit. 0 undoes any of these.")
  private @Nullable Long rate;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    if (action != null && !List.of("down", "up").contains(action)) {
      throw misuse("'" + action + "' is neither down nor up.");
    }
    LinkReport link =
        FabricClient.link(
            port,
            new LinkChange(
                action == null ? null : action.equals("down"), loss, corruption, delay, rate));
    json.print(toJson(link), out -> out.println(describe(link)));
    return ExitCode.OK;
  }

  private static String describe(LinkReport link) {
    return "%s <-> %s: %s"
            .formatted(link.port(), link.peer(), link.pulled() ? "pulled out" : link.state())
        + fault("loss", link.faults().loss() * 100, "%")
        + fault("corrupt", link.faults().corruption() * 100, "%")
        + fault("delay", link.faults().delayNanos() / 1e6, "ms")
        + fault("rate", link.faults().bitsPerSecond() / 1e6, "mbit");
  }

  private static String fault(String name, double value, String unit) {
    return value == 0
        ? ""
        : ", "
            + name
            + " "
            + new BigDecimal(value, new MathContext(6)).stripTrailingZeros().toPlainString()
            + unit;
  }

  private static JsonObject toJson(LinkReport link) {
    return new JsonObject()
        .put("port", link.port())
        .put("peer", link.peer())
        .put("state", link.state().name())
        .put("pulled", link.pulled())
        .put("loss", link.faults().loss())
        .put("corrupt", link.faults().corruption())
        .put("delay_ns", link.faults().delayNanos())
        .put("bits_per_second", link.faults().bitsPerSecond());
  }
}
