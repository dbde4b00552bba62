package io.verbena.fabric;

import static io.verbena.fabric.Running.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.fabric.udp.InProcessAdapter;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Cables over UDP: between two parts of a fabric, and to a program that has borrowed an adapter.
 */
class ProcessesTest {
  @TempDir Path directory;

  /** The control sockets are shared with whatever else this user runs, so the names are unique. */
  private final String prefix = "t" + Long.toHexString(System.nanoTime());

  private String line() throws IOException {
    return Files.writeString(
            directory.resolve("line.net"),
            """
        Switch 2 "Xleft"
        [1] "Xa"[1]
        [2] "Xright"[2]

        Switch 2 "Xright"
        [1] "Xb"[1]
        [2] "Xleft"[2]

        Ca 1 "Xa"
        [1] "Xleft"[1]

        Ca 1 "Xb"
        [1] "Xright"[1]
        """
                .replace("X", prefix))
        .toString();
  }

  private static InetSocketAddress freeAddress() throws IOException {
    try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
      return (InetSocketAddress) socket.getLocalSocketAddress();
    }
  }

  private FabricClient.PortName port(String node, int number) {
    return new FabricClient.PortName(prefix + node, OptionalInt.of(number));
  }

  @ParameterizedTest
  @CsvSource({"right, EPOLL", "b, NIO"})
  void aSplitFabricCarriesDataThroughLossAndLendsItsAdapters(String away, IoMode io)
      throws Exception {
    InetSocketAddress one = freeAddress();
    InetSocketAddress two = freeAddress();
    List<NodePlacement.Rule> places =
        List.of(
            new NodePlacement.Rule(List.of("*" + away), two),
            new NodePlacement.Rule(List.of("*"), one));
    DeviceOptions options = new DeviceOptions().io(io);
    try (Running first =
        new Running(line(), new Fabric.Setup(places, one, Mtu.MTU_1024, options, false))) {
      assertThat(first.fabric.obstacle(false).orElseThrow())
          .contains("has no link to " + prefix + away, ":" + two.getPort());
      try (Running second =
          new Running(line(), new Fabric.Setup(places, two, Mtu.MTU_1024, options, false))) {
        first.managed();
        second.ready();
        second.fabric.listen();
        try (Device borrowed = InProcessAdapter.open(prefix + "b", new DeviceOptions().io(io));
            Flow stream = new Flow(first.device(prefix + "a"), borrowed, prefix + "b")) {
          assertThat(stream.client().pathMtu()).isEqualTo(Mtu.MTU_1024);
          stream.move(2);
          first.fabric.listen();
          FabricClient.link(
              away.equals("b") ? port("right", 1) : port("left", 2),
              new LinkChange(null, 0.02, 0.01, 200_000L, null));
          stream.move(2);
          assertThat(borrowed.counter(Counter.DROPPED_BAD_ICRC)).isZero();
          assertThat(first.device(prefix + "a").counter(Counter.RETRANSMITTED_PACKETS))
              .isPositive();
        }
        until(
            () ->
                assertThat(second.device(prefix + "b").port().state())
                    .isEqualTo(Port.State.ACTIVE));
      }
      until(() -> assertThat(first.log).anyMatch(line -> line.startsWith("Link down")));
    }
  }

  @Test
  void anAdapterHasOneBorrowerAndKeepsItsLid() throws Exception {
    try (Running net = new Running(line()).managed()) {
      net.fabric.listen();
      int lid = net.lid(prefix + "a");
      for (int round = 0; round < 2; round++) {
        try (Device device = InProcessAdapter.open(prefix + "a", new DeviceOptions())) {
          assertThat(
                  List.<Object>of(
                      device.port().linkLayer(), device.port().state(), device.port().lid()))
              .containsExactly(Port.LinkLayer.INFINIBAND, Port.State.ACTIVE, lid);
          assertThat(FabricClient.nodes())
              .filteredOn(node -> node.name().equals(prefix + "a"))
              .extracting(NodeReport::state)
              .containsExactly("LENT");
        }
      }
      var _ = new UdEnd(net.device(prefix + "b"), 0);
      assertThatThrownBy(() -> InProcessAdapter.open(prefix + "b", new DeviceOptions()))
          .hasMessageContaining("is using it");
      assertThatThrownBy(() -> InProcessAdapter.open(prefix + "left", new DeviceOptions()))
          .hasMessageContaining("it is a switch");
      assertThatThrownBy(() -> InProcessAdapter.open(prefix + "c", new DeviceOptions()))
          .hasMessageContaining("No node named " + prefix + "c");
      assertThatThrownBy(
              () ->
                  FabricClient.link(port("left", 3), new LinkChange(true, null, null, null, null)))
          .hasMessageContaining("has no port 3");
      assertThatThrownBy(
              () -> FabricClient.capture(port("left", 1), directory.resolve("no/such"), 1))
          .hasMessageContaining("Cannot write");
    }
  }

  @Test
  void aCaptureNeedsARegularFileAndIsWholeWhenItsFabricStops() throws Exception {
    Path file = directory.resolve("link.pcap");
    try (Running net = new Running(line()).managed()) {
      net.fabric.listen();
      assertThatThrownBy(() -> FabricClient.capture(port("left", 1), Path.of("/dev/null"), 1))
          .hasMessageContaining("needs a regular file");
      try (FabricClient.Capture _ = FabricClient.capture(port("left", 1), file, 1000)) {
        net.smp(prefix + "a", prefix + "b", Mad.METHOD_GET, SmpFields.NODE_INFO, 0, new byte[0], 0);
        net.fabric.close();
        assertThat(Files.size(file)).isGreaterThan(2 * Mad.LENGTH);
      }
    }
  }
}
