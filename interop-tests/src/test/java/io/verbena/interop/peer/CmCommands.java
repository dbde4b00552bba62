package io.verbena.interop.peer;

import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.RejectedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** The commands that use the connection manager and the convenient layer. */
final class CmCommands {
  /** An emulated guest on a busy host can be slow to answer. */
  static final Duration PATIENCE = Duration.ofSeconds(20);

  private final Device device;
  private final Map<Integer, Listener> listeners = new HashMap<>();

  CmCommands(Device device) {
    this.device = device;
  }

  PeerMessage listen(PeerMessage command) throws IOException {
    Listener listener = device.listen(command.integer("port"));
    listeners.put(listener.port(), listener);
    return PeerMessage.ok();
  }

  PeerMessage rpingServer(PeerMessage command) throws IOException {
    try (Listener listener = listeners.remove(command.integer("port"));
        Connection client = listener.accept(new ConnectOptions().timeout(PATIENCE))) {
      return PeerMessage.ok().with("pings", Rping.server(device, client));
    }
  }

  PeerMessage rpingClient(PeerMessage command) throws IOException {
    ConnectOptions options =
        new ConnectOptions()
            .timeout(PATIENCE)
            .ackTimeout(command.integer("ack_timeout"))
            .trafficClass(command.integer("traffic_class"))
            .hopLimit(command.integer("hop_limit"));
    try (Connection server = device.connect(remote(command), options)) {
      int intact = Rping.client(device, server, command.integer("pings"), command.integer("size"));
      return PeerMessage.ok().with("intact", intact);
    }
  }

  PeerMessage expectRejection(PeerMessage command) throws IOException {
    try (Connection accepted =
        device.connect(remote(command), new ConnectOptions().timeout(PATIENCE))) {
      throw new IllegalStateException(accepted.remoteAddress() + " accepted");
    } catch (RejectedException e) {
      return PeerMessage.ok().with("reason", e.reason()).with("message", e.getMessage());
    }
  }

  static InetSocketAddress remote(PeerMessage command) {
    return new InetSocketAddress(
        InetAddress.ofLiteral(command.text("address")), command.integer("port"));
  }
}
