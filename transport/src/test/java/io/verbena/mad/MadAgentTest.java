package io.verbena.mad;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sim.Faults;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MadMessage;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.VerbsException;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MadAgentTest extends Simulated {
  private static final Duration TIMEOUT = Duration.ofMillis(100);

  private final AddressVector toFar = AddressVector.to(End.gidOf(far));

  private static MadAgentOptions vendor() {
    return new MadAgentOptions(0x31, 1).oui(0x123456);
  }

  private static MadMessage get(int attribute) {
    return new MadMessage(MadMessage.GET, attribute);
  }

  /** Answers every request with its own data, reversed. */
  private void mirror(MadAgent agent) {
    network.fork(
        () -> {
          while (true) {
            MadAgent.Request request = agent.nextRequest(Duration.ofDays(1)).orElseThrow();
            MadMessage message = request.message();
            request.respond(
                new MadMessage(MadMessage.GET_RESPONSE, message.attributeId())
                    .withClassHeader(message.classHeader())
                    .withRmpp(message.isRmpp())
                    .withData(reversed(message.data())));
          }
        });
  }

  private static byte[] reversed(byte[] data) {
    byte[] result = new byte[data.length];
    IntStream.range(0, data.length).forEach(at -> result[at] = data[data.length - 1 - at]);
    return result;
  }

  @Test
  void aRequestGoesToTheAgentOfItsClassVersionOuiAndMethod() throws Exception {
    mirror(far.registerMadAgent(vendor().methods(MadMessage.GET)));
    MadAgent client = near.registerMadAgent(vendor());
    MadMessage response = client.request(toFar, get(7).withData(new byte[] {1, 2}), TIMEOUT, 0);
    assertThat(response.data()).hasSize(216).endsWith(2, 1);
    assertThat(client.request(toFar, new MadMessage(MadMessage.SET, 7), TIMEOUT, 0).status())
        .isEqualTo(0x0C);
    for (MadAgentOptions other :
        List.of(
            vendor().oui(1),
            new MadAgentOptions(0x31, 2).oui(0x123456),
            new MadAgentOptions(9, 1))) {
      assertThat(near.registerMadAgent(other).request(toFar, get(7), TIMEOUT, 0).status())
          .isEqualTo(0x0C);
    }
  }

  @Test
  void subnetManagementTravelsOnQueuePairZeroWhichChecksNoPkey() throws Exception {
    Device apart =
        network.addDevice(
            new DeviceOptions().address(InetAddress.ofLiteral("192.0.2.9")).pkeys(0x8009),
            Mtu.MTU_1024);
    Set<Integer> numbers = new HashSet<>();
    ScriptedPeer.watch(network, packet -> numbers.add(packet.bth().destinationQp()));
    mirror(far.registerMadAgent(new MadAgentOptions(0x01, 1).methods(MadMessage.GET)));
    assertThat(
            apart
                .registerMadAgent(new MadAgentOptions(0x01, 1))
                .request(toFar, get(0x11), TIMEOUT, 0)
                .status())
        .isZero();
    assertThat(numbers).containsExactly(0);
  }

  @Test
  void responsesFindTheirOwnTransactionsInAnyOrder() throws Exception {
    MadAgent server = far.registerMadAgent(vendor().methods(MadMessage.GET));
    MadAgent client = near.registerMadAgent(vendor());
    for (int attribute : List.of(1, 2)) {
      network.fork(
          () ->
              assertThat(client.request(toFar, get(attribute), TIMEOUT, 0).attributeId())
                  .isEqualTo(attribute));
    }
    List<MadAgent.Request> requests =
        List.of(
            server.nextRequest(TIMEOUT).orElseThrow(), server.nextRequest(TIMEOUT).orElseThrow());
    for (MadAgent.Request request : requests.reversed()) {
      request.respond(new MadMessage(MadMessage.GET_RESPONSE, request.message().attributeId()));
    }
    network.join();
    requests.getFirst().respond(new MadMessage(MadMessage.GET_RESPONSE, 1));
    settle();
    assertThat(near.counter(Counter.DROPPED_MAD)).as("a late response").isEqualTo(1);
  }

  @Test
  void silenceIsRetriedWithOneTransactionIdAndThenNamed() throws Exception {
    MadAgent server = far.registerMadAgent(vendor().methods(MadMessage.GET));
    assertThatThrownBy(() -> near.registerMadAgent(vendor()).request(toFar, get(1), TIMEOUT, 2))
        .isInstanceOf(SocketTimeoutException.class)
        .hasMessageContaining("192.0.2.2 UDP port 4791 did not respond to 3 tries of 100 ms");
    assertThat(network.now()).isEqualTo(TIMEOUT.multipliedBy(3));
    List<Long> ids = new ArrayList<>();
    for (int attempt = 0; attempt < 3; attempt++) {
      ids.add(server.nextRequest(Duration.ZERO).orElseThrow().transactionId());
    }
    assertThat(ids).containsOnly(ids.getFirst());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 199, 200, 201, 400, 65 * 200, 65 * 200 + 1, 1 << 20})
  void anRmppTransferArrivesWholeBothWaysUnderFaults(int length) throws Exception {
    network.setFaults(
        new Faults().loss(0.05).duplication(0.05).reordering(0.05, Duration.ofMillis(1)));
    mirror(far.registerMadAgent(new MadAgentOptions(0x03, 2).methods(0x14)));
    byte[] data = End.noise(length, length);
    MadMessage request =
        new MadMessage(0x14, 0x3A).withRmpp(true).withClassHeader(End.noise(20, 1)).withData(data);
    MadMessage response =
        near.registerMadAgent(new MadAgentOptions(0x03, 2)).request(toFar, request, TIMEOUT, 10);
    assertThat(Arrays.mismatch(response.data(), reversed(data))).isEqualTo(-1);
    assertThat(response.classHeader()).isEqualTo(End.noise(20, 1));
  }

  @Test
  void anRmppTransferForNobodyIsStoppedAndOneToNowhereTimesOut() {
    MadAgent client = near.registerMadAgent(vendor());
    MadMessage large = new MadMessage(MadMessage.SEND, 1).withData(new byte[1000]);
    assertThatThrownBy(() -> client.send(toFar, large))
        .hasMessageContaining("no room, or no agent");
    network.partition(near, far);
    assertThatThrownBy(() -> client.send(toFar, large)).hasMessageContaining("segment 1 of 5");
  }

  @Test
  void whatNoMadCouldCarryIsRefusedByName() {
    MadAgent client = near.registerMadAgent(vendor().methods(1));
    assertRefused(
        VerbsException.Reason.BUSY, () -> near.registerMadAgent(vendor().methods(2, 1)), "0x01");
    assertInvalid(() -> near.registerMadAgent(new MadAgentOptions(0x31, 1)), "oui");
    assertInvalid(
        () -> client.send(toFar, get(1).withData(new byte[(16 << 20) + 1])), "data is 16777217");
    assertInvalid(() -> client.send(toFar, new MadMessage(0x81, 1)), "method is 0x81");
    assertInvalid(
        () ->
            near.registerMadAgent(new MadAgentOptions(9, 1))
                .send(toFar, get(1).withData(new byte[233])),
        "only single MADs");
    client.close();
    near.registerMadAgent(vendor().methods(2, 1));
  }

  @Test
  void thePerformanceAgentServesAndClearsThePortsCounters() throws Exception {
    End a = End.datagram(near, 1024);
    End b = End.datagram(far, 0);
    a.qp.postSend(a.datagramTo(b, 0, 1000));
    MadAgent client = near.registerMadAgent(new MadAgentOptions(0x04, 1));
    byte[] portOneAll = ByteBuffer.allocate(44).put(41, (byte) 1).putShort(42, (short) -1).array();
    ByteBuffer narrow =
        ByteBuffer.wrap(client.request(toFar, get(0x12).withData(portOneAll), TIMEOUT, 0).data());
    assertThat(narrow.getInt(40 + 28)).as("PortRcvData, in words").isEqualTo(1024 / 4);
    assertThat(narrow.getInt(40 + 36)).as("PortRcvPkts").isEqualTo(1);
    MadMessage clear = new MadMessage(MadMessage.SET, 0x1D).withData(portOneAll);
    assertThat(ByteBuffer.wrap(client.request(toFar, clear, TIMEOUT, 0).data()).getLong(40 + 32))
        .isZero();
    ByteBuffer wide =
        ByteBuffer.wrap(client.request(toFar, get(0x1D).withData(portOneAll), TIMEOUT, 0).data());
    assertThat(wide.getLong(40 + 24)).as("PortXmitPkts since").isEqualTo(1);
    assertThat(far.counter(Counter.PACKETS_SENT)).isEqualTo(3);
    assertThat(client.request(toFar, get(0x99), TIMEOUT, 0).status()).isEqualTo(0x0C);
  }

  @Test
  void aSlowServerMayAnswerARepeatedRequestTwiceByRmpp() throws Exception {
    MadAgent server = far.registerMadAgent(vendor().methods(MadMessage.GET));
    network.fork(
        () ->
            assertThat(near.registerMadAgent(vendor()).request(toFar, get(1), TIMEOUT, 1).data())
                .hasSize(1000));
    network.sleep(TIMEOUT.plusMillis(1));
    for (int copy = 0; copy < 2; copy++) {
      server
          .nextRequest(Duration.ZERO)
          .orElseThrow()
          .respond(new MadMessage(MadMessage.GET_RESPONSE, 1).withData(new byte[1000]));
    }
    network.join();
  }
}
