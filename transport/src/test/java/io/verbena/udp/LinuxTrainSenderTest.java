package io.verbena.udp;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.engine.EngineCounters;
import io.verbena.link.LocalAddress;
import io.verbena.link.OutboundBatch;
import io.verbena.link.PortShare;
import io.verbena.link.RocePort;
import io.verbena.link.Route;
import io.verbena.link.RouteTable;
import io.verbena.linux.Libc;
import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.TransportService;
import io.verbena.socket.IpFamily;
import io.verbena.socket.UdpSocket;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What becomes of trains that the kernel refuses. */
@EnabledOnOs(OS.LINUX)
class LinuxTrainSenderTest {
  private static final InetAddress ADDRESS = InetAddress.ofLiteral("127.0.0.1");
  private static final Gid GID = Gid.of(ADDRESS);
  private static final int SO_NO_CHECK = 11;

  /** Linux takes 128 packets in a train at most, and took 64 or 63 before. */
  private static final int TOO_MANY = 129;

  private final DatagramSocket receiver = new DatagramSocket(0, ADDRESS);
  private final UdpSocket socket = new UdpSocket(IpFamily.of(GID));
  private final OutboundBatch out = new OutboundBatch();
  private final EngineCounters counters = new EngineCounters();
  private final RocePort port;
  private final Route route;
  private final LinuxTrainSender sender;

  LinuxTrainSenderTest() throws IOException {
    receiver.setSoTimeout(30_000);
    var settings =
        new RocePort.Settings(
            List.of(0xFFFF), socket.bind(GID, 0, 0), IoMode.EPOLL, true, 0, true, false);
    port =
        new RocePort(
            List.of(new LocalAddress(ADDRESS, "lo", 1500)),
            settings,
            RouteTable.DIRECT,
            PortShare.NONE);
    route = port.route(AddressVector.to(GID).withUdpPort(receiver.getLocalPort()));
    sender = new LinuxTrainSender(socket, GID, port, 0);
  }

  @AfterEach
  void closeSockets() {
    receiver.close();
    socket.close();
  }

  /**
   * Sends packets, checks that all arrive in order, and returns the IPv4 ID that each ICRC is for.
   */
  private List<Integer> send(int packets) throws IOException {
    for (int psn = 0; psn < packets; psn++) {
      out.add(route, Opcode.of(TransportService.RC, Operation.SEND_ONLY), 8, 0, 0xFFFF, 2, psn);
    }
    out.taken(sender.send(out, 0, out.endTrain(), null, counters));

    UdpIcrc icrc = new UdpIcrc();
    icrc.path(GID.high(), GID.low(), port.udpPort(), GID.high(), GID.low(), route.udpPort());
    List<Integer> ids = new ArrayList<>();
    for (int psn = 0; psn < packets; psn++) {
      DatagramPacket arrived = new DatagramPacket(new byte[64], 64);
      receiver.receive(arrived);
      ByteBuffer bytes = ByteBuffer.wrap(arrived.getData());
      assertThat(bytes.getInt(8)).as("the PSN").isEqualTo(psn);
      ids.add(icrc.verify(bytes, 0, arrived.getLength(), 0));
    }
    assertThat(counters.get(Counter.SEND_ERRORS)).isZero();
    return ids;
  }

  @Test
  void aTrainThatIsTooLongGoesSinglyAndLaterOnesAreShorter() throws IOException {
    out.limitTrains(TOO_MANY);
    assertThat(send(TOO_MANY)).containsOnly(0);
    assertThat(counters.get(Counter.PACKETS_SENT)).isEqualTo(TOO_MANY);
    assertThat(port.caveats()).singleElement().asString().contains("made shorter");

    // Each refusal takes one packet off, so an older kernel needs more rounds.
    assertThat(IntStream.range(0, TOO_MANY / 2 + 2).anyMatch(_ -> goesInTrains())).isTrue();
    assertThat(port.sendsTrainsTo(GID)).isTrue();
  }

  private boolean goesInTrains() {
    try {
      return send(TOO_MANY).get(62) == 62;
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  /** Linux refuses every train from a socket that sends no checksums. */
  @Test
  void aRouteThatTakesNoTrainGetsNoMore() throws IOException {
    assertThat(send(3)).containsExactly(0, 1, 2);
    assertThat(port.caveats()).isEmpty();

    socket.setOption(Libc.SOL_SOCKET, SO_NO_CHECK, 1);
    assertThat(send(40)).containsOnly(0);
    assertThat(port.caveats())
        .singleElement()
        .asString()
        .contains("127.0.0.1 go one by one", "refuses trains");

    socket.setOption(Libc.SOL_SOCKET, SO_NO_CHECK, 0);
    assertThat(send(3)).containsOnly(0);
  }
}
