package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.fabric.FabricClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "capture",
    description =
        "Writes a link's packets to a pcap file, for Wireshark or `verbena trace`, until it is interrupted.")
final class FabricCaptureCommand extends CommandBase implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Parameters(
      index = "0",
      paramLabel = "NODE:PORT",
      description = "Either end of the cable. An adapter needs no port.")
  private FabricClient.PortName port;

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      description = "The file to write, in place of any that exists.")
  private Path file = Path.of("");

  @Option(
      names = "--count",
      paramLabel = "N",
      description = "Stop after this many packets. Default: 1000000.")
  private long count = 1_000_000;

  @Override
  public Integer call() throws IOException {
    if (count < 1) {
      throw misuse("--count is " + count + ": use 1 or more.");
    }
    try (FabricClient.Capture capture = FabricClient.capture(port, file, count)) {
      SignalHandlers.on("TERM", capture::stop);
      SignalHandlers.on("INT", capture::stop);
      say("capturing to " + file);
      say(capture.awaitEnd() + " packets captured");
    }
    return ExitCode.OK;
  }
}
