package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.option.OptionConverters;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say where the two ends of a run meet. */
final class PerfNetworkOptions extends CommandBase {
  @Option(
      names = "--device",
      paramLabel = "NAME",
      description =
          "software, or a card from `verbena devices`. Default: auto, which is the hardware that"
              + " owns the address, else software.")
  String device = DeviceOptions.AUTOMATIC;

  @Option(
      names = "--io",
      paramLabel = "MODE",
      description = "io_uring, epoll or nio. Default: the best that this host allows.")
  @Nullable IoMode io;

  @Option(
      names = "--address",
      paramLabel = "ADDRESS",
      description =
          "Open on this local address; may be repeated. Default: all for --listen, else the one"
              + " that the route to HOST gives.")
  List<String> addresses = new ArrayList<>();

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description =
          "Open this adapter of a running `verbena fabric up`. HOST is then an adapter too.")
  @Nullable String node;

  @Option(
      names = "--udp-port",
      paramLabel = "PORT",
      description = "The listener's UDP port. Default: 4791.")
  int udpPort = DeviceOptions.ROCE_V2_PORT;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The listener's connection manager port. Default: 18515.")
  int port = 18515;

  @Option(
      names = "--receive-buffer",
      paramLabel = "N",
      converter = OptionConverters.Size.class,
      description = "The socket's receive buffer, 16K to 1G. Default: 4M, or rmem_max if less.")
  private long receiveBuffer = new DeviceOptions().receiveBufferBytes();

  @Mixin private CongestionOptions congestion = new CongestionOptions();

  /** Sets what does not depend on which end a device is. */
  DeviceOptions apply(DeviceOptions options) {
    if (io != null) {
      options.io(io);
    }
    checkRange("--receive-buffer", receiveBuffer, 16 << 10, 1 << 30);
    return congestion.apply(options.receiveBufferBytes((int) receiveBuffer));
  }

  /** Port 0 picks a free one, which makes sense only where this process listens. */
  void check(boolean listensHere) {
    if (node != null) {
      refuse(
          "does not go with --node: the fabric decides that.",
          "--address",
          "--udp-port",
          "--device");
    }
    int least = listensHere ? 0 : 1;
    checkRange("--udp-port", udpPort, least, 65534);
    checkRange("--port", port, least, 65535);
  }
}
