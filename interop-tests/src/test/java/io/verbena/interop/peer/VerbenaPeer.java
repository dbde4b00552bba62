package io.verbena.interop.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;

/**
 * Opens a device, given an {@link IoMode} and an address, and answers commands until its input
 * ends. {@code rxe_peer.py} takes the same verbs commands.
 */
public final class VerbenaPeer {
  private final Device device;
  private final VerbsCommands verbs;
  private final CmCommands cm;
  private final DatagramCommands datagrams;
  private final MadCommands mads;

  private VerbenaPeer(Device device) {
    this.device = device;
    verbs = new VerbsCommands(device);
    cm = new CmCommands(device);
    datagrams = new DatagramCommands(device, verbs);
    mads = new MadCommands(device);
  }

  public static void main(String[] arguments) throws IOException {
    DeviceOptions options =
        new DeviceOptions()
            .io(IoMode.valueOf(arguments[0]))
            .address(InetAddress.ofLiteral(arguments[1]));
    try (Device device = Device.open(options);
        var in = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      VerbenaPeer peer = new VerbenaPeer(device);
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        System.out.println(peer.answer(PeerMessage.parse(line)).toLine());
      }
    }
  }

  private PeerMessage answer(PeerMessage command) {
    try {
      return switch (command.name()) {
        case "describe" -> describe();
        case "counter" ->
            PeerMessage.ok().with("value", device.counter(Counter.valueOf(command.text("name"))));
        case "register" -> verbs.register(command);
        case "store" -> verbs.store(command);
        case "fetch" -> verbs.fetch(command);
        case "create_qp" -> verbs.createQueuePair(command);
        case "create_srq" -> verbs.createSharedQueue();
        case "register_file" -> verbs.registerFile(command);
        case "allocate_window" -> verbs.allocateWindow(command);
        case "use_rxe_flush_icrc" -> verbs.useRxeFlushIcrc(command);
        case "extensions" -> verbs.extensions(command);
        case "connect_qp" -> verbs.connect(command);
        case "state" -> verbs.state(command);
        case "post_receive" -> verbs.postReceive(command);
        case "post_send" -> verbs.postSend(command);
        case "post_atomic_write" -> verbs.postAtomicWrite(command);
        case "post_flush" -> verbs.postFlush(command);
        case "post_bind" -> verbs.postBind(command);
        case "expect_refusal" -> verbs.expectRefusal(command);
        case "next_completion" -> verbs.nextCompletion(command);
        case "open_datagrams" -> datagrams.open(command);
        case "post_datagram" -> datagrams.post(command);
        case "post_reply" -> datagrams.postReply(command);
        case "attach" -> datagrams.attach(command);
        case "listen_for_lookups" -> datagrams.listen(command);
        case "accept_lookup" -> datagrams.acceptLookup(command);
        case "look_up" -> datagrams.lookUp(command);
        case "register_agent" -> mads.register(command);
        case "request_mad" -> mads.request(command);
        case "serve_mad" -> mads.serve(command);
        case "listen" -> cm.listen(command);
        case "rping_server" -> cm.rpingServer(command);
        case "rping_client" -> cm.rpingClient(command);
        case "expect_rejection" -> cm.expectRejection(command);
        default -> throw new IllegalArgumentException("No such command");
      };
    } catch (Exception e) {
      return new PeerMessage("error").with("cause", e + " at " + e.getStackTrace()[0]);
    }
  }

  private PeerMessage describe() {
    return PeerMessage.ok()
        .with("io", device.port().io().name())
        .with("standard", device.port().reachesStandardPeers())
        .with("caveats", device.port().caveats());
  }
}
