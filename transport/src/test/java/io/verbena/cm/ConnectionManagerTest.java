package io.verbena.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.sim.ScriptedPeer;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.testing.End;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Device;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.Listener;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.RejectedException;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Connecting and disconnecting, between simulated devices. */
class ConnectionManagerTest {
  private static final int PORT = 7471;

  private final SimulatedNetwork network = new SimulatedNetwork(3);
  private final End client = new End(network.addDevice(), 8);
  private final End server = new End(network.addDevice(), 8);
  private final InetSocketAddress address = End.addressOf(server.device, PORT);
  private final List<CmMessage> sent = new ArrayList<>();
  private final List<CmMessage> toLose = new ArrayList<>();
  private Listener listener;
  private Endpoint accepted;

  @BeforeEach
  void listen() throws IOException {
    listener = server.device.listen(PORT);
    ScriptedPeer.tap(
        network,
        packet -> {
          if (packet.bth().destinationQp() != Mad.GSI_QP
              || ScriptedPeer.isAboutExtensions(packet)) {
            return true;
          }
          sent.add(CmMessage.of(Mad.read(packet.buffer(), packet.payloadOffset())));
          return !toLose.remove(sent.getLast());
        });
  }

  @AfterEach
  void close() {
    network.close();
  }

  private ConnectRequest request() throws IOException {
    return listener.nextRequest(Duration.ofMinutes(5)).orElseThrow();
  }

  private Endpoint connect(ConnectOptions ours, ConnectOptions theirs) throws Exception {
    network.fork(() -> accepted = request().accept(server.qp, theirs));
    return client.device.connect(client.qp, address, ours);
  }

  private Endpoint connect() throws Exception {
    Endpoint endpoint = connect(new ConnectOptions(), new ConnectOptions());
    network.join();
    return endpoint;
  }

  @Test
  void bothEndsGetWhatWasAgreed() throws Exception {
    Endpoint endpoint =
        connect(
            new ConnectOptions()
                .privateData(new byte[] {1, 2})
                .readsAndAtomics(9)
                .retryCount(3)
                .rnrRetry(2)
                .ackTimeout(16)
                .trafficClass(0x68)
                .hopLimit(5)
                .maxPathMtu(Mtu.MTU_512),
            new ConnectOptions().privateData(new byte[] {3}).readsAndAtomics(4).rnrRetry(6));
    network.join();
    assertThat(sent).containsExactly(CmMessage.REQ, CmMessage.REP, CmMessage.RTU);
    assertThat(endpoint.privateData()).hasSize(196).startsWith(3, 0);
    assertThat(accepted.privateData()).hasSize(56).startsWith(1, 2, 0);
    assertThat(accepted.remoteAddress()).isEqualTo(endpoint.localAddress());
    assertThat(accepted.localAddress()).isEqualTo(endpoint.remoteAddress()).isEqualTo(address);
    for (QueuePair qp : List.of(client.qp, server.qp)) {
      assertThat(qp.query(Attribute.MAX_RD_ATOMIC)).contains(4);
      assertThat(qp.query(Attribute.RETRY_COUNT)).contains(3);
      assertThat(qp.query(Attribute.TIMEOUT)).contains(16);
      assertThat(qp.query(Attribute.PATH_MTU)).contains(Mtu.MTU_512);
      AddressVector path = qp.query(Attribute.ADDRESS_VECTOR).orElseThrow();
      assertThat(List.of(path.trafficClass(), path.hopLimit())).containsExactly(0x68, 5);
    }
    assertThat(client.qp.query(Attribute.RNR_RETRY)).contains(6);
    assertThat(server.qp.query(Attribute.RNR_RETRY)).contains(2);
  }

  @ParameterizedTest
  @EnumSource(names = {"REQ", "REP", "RTU", "DREQ", "DREP"})
  void anyMessageCanBeLostTwice(CmMessage lost) throws Exception {
    toLose.addAll(List.of(lost, lost));
    connect().close();
    assertThat(accepted.awaitDisconnect(Duration.ofSeconds(1))).isTrue();
    network.sleep(Duration.ofMinutes(1));
    assertThat(Collections.frequency(sent, lost)).isBetween(3, 5);
    assertThat(listener.nextRequest(Duration.ZERO)).as("a second request").isEmpty();
  }

  @Test
  void aRequestOnTheQueuePairStandsInForTheRtu() throws Exception {
    toLose.add(CmMessage.RTU);
    connect(new ConnectOptions(), new ConnectOptions());
    client.qp.postSend(new SendRequest().write(0, 0));
    network.join();
    assertThat(network.now()).isLessThan(Duration.ofMillis(1));
    assertThat(accepted.isOpen()).isTrue();
  }

  @Test
  void aSlowProgramIsCoveredByAnMra() throws Exception {
    network.fork(
        () -> {
          ConnectRequest request = request();
          network.sleep(Duration.ofSeconds(20));
          request.accept(server.qp, new ConnectOptions());
        });
    Endpoint endpoint =
        client.device.connect(
            client.qp, address, new ConnectOptions().timeout(Duration.ofSeconds(30)));
    assertThat(endpoint.isOpen()).isTrue();
    assertThat(sent).contains(CmMessage.MRA);
    assertThat(Collections.frequency(sent, CmMessage.REQ)).isLessThan(25);
  }

  @Test
  void silenceIsAnErrorThatNamesAddressAndPorts() {
    network.partition(client.device, server.device);
    assertThatThrownBy(() -> client.device.connect(address))
        .isInstanceOf(ConnectException.class)
        .hasMessageContainingAll("192.0.2.2 port 7471", "UDP port 4791", "nothing answered");
    assertThat(network.now()).isEqualTo(Duration.ofSeconds(5));
  }

  @Test
  void aRequestThatIsNotAcceptedInTimeIsWithdrawn() throws Exception {
    assertThatThrownBy(() -> client.device.connect(address))
        .hasMessageContaining("it is listening, but its program did not accept");
    network.sleep(Duration.ofMillis(1));
    assertThat(listener.nextRequest(Duration.ZERO)).isEmpty();
  }

  @Test
  void aPortWithNoListenerIsRefusedAtOnce() {
    assertThatThrownBy(() -> client.device.connect(End.addressOf(server.device, 9)))
        .isInstanceOfSatisfying(RejectedException.class, e -> assertThat(e.reason()).isEqualTo(8))
        .hasMessageContainingAll("192.0.2.2 port 9", "nothing listens");
    assertThat(network.now()).isLessThan(Duration.ofMillis(1));
  }

  @Test
  void aRejectionCarriesItsDataEvenIfItIsLostOnce() {
    toLose.add(CmMessage.REJ);
    network.fork(() -> request().reject(new byte[] {42}));
    assertThatThrownBy(() -> client.device.connect(client.qp, address, new ConnectOptions()))
        .isInstanceOfSatisfying(
            RejectedException.class, e -> assertThat(e.privateData()).hasSize(148).startsWith(42));
    assertThat(client.qp.failure().orElseThrow()).contains("its program said no");
  }

  @Test
  void closingAListenerRejectsWhatWaitsAndFreesThePort() throws Exception {
    assertThatThrownBy(() -> server.device.listen(PORT))
        .hasMessageContaining("already listens on port 7471");
    network.fork(
        () -> {
          network.sleep(Duration.ofMillis(1));
          listener.close();
        });
    assertThatThrownBy(() -> client.device.connect(address)).isInstanceOf(RejectedException.class);
    assertThat(server.device.listen(PORT).port()).isEqualTo(PORT);
  }

  @Test
  void theMtuComesDownToWhatTheListenerCanUse() throws Exception {
    Device jumbo = network.addDevice(InetAddress.ofLiteral("192.0.2.9"), Mtu.MTU_4096);
    network.fork(listener::accept);
    assertThat(jumbo.connect(address).pathMtu()).isEqualTo(Mtu.MTU_1024);
    assertThat(sent).startsWith(CmMessage.REQ, CmMessage.REJ, CmMessage.REQ, CmMessage.REP);
  }

  @Test
  void aDisconnectFlushesBothEnds() throws Exception {
    Endpoint endpoint = connect();
    client.receiveInto(1, 0, 8);
    server.receiveInto(2, 0, 8);
    accepted.close();
    assertThat(server.next().status()).isEqualTo(CompletionStatus.FLUSHED);
    assertThat(client.next().explanation()).contains("192.0.2.2 port 7471 disconnected");
    assertThat(endpoint.isOpen()).isFalse();
  }

  @Test
  void bothEndsMayDisconnectAtOnceAndReuseTheirQueuePairs() throws Exception {
    connect().close();
    accepted.close();
    network.sleep(Duration.ofMillis(1));
    assertThat(sent).endsWith(CmMessage.DREQ, CmMessage.DREQ, CmMessage.DREP, CmMessage.DREP);
    client.qp.modify(QueuePairState.RESET);
    server.qp.modify(QueuePairState.RESET);
    assertThat(connect().isOpen()).isTrue();
  }

  @Test
  void aNewRequestFromAConnectedQueuePairEndsTheStaleConnection() throws Exception {
    connect();
    toLose.add(CmMessage.DREQ);
    client.qp.modify(QueuePairState.RESET);
    assertThatThrownBy(() -> client.device.connect(client.qp, address, new ConnectOptions()))
        .isInstanceOfSatisfying(RejectedException.class, e -> assertThat(e.reason()).isEqualTo(10));
    assertThat(accepted.isOpen()).isFalse();
  }

  @Test
  void closingADeviceTellsItsPeersThroughLoss() throws Exception {
    connect();
    toLose.add(CmMessage.DREQ);
    client.device.close();
    assertThat(accepted.isOpen()).isFalse();
  }

  @Test
  void badArgumentsAreRefusedByName() {
    assertThatThrownBy(
            () -> client.device.connect(address, new ConnectOptions().privateData(new byte[57])))
        .hasMessageContaining("privateData has 57 bytes, and this message holds 56");
    assertThatThrownBy(() -> client.device.connect(InetSocketAddress.createUnresolved("db1", 1)))
        .isInstanceOf(UnknownHostException.class)
        .hasMessageContaining("db1");
    assertThatThrownBy(
            () ->
                client.device.connect(
                    new InetSocketAddress(InetAddress.ofLiteral("2001:db8::1"), 1)))
        .hasMessageContainingAll("is IPv6", "0 is 192.0.2.1");
    assertThat(sent).isEmpty();
  }

  @Test
  void aLateRepGetsTheRejOfAPeerThatGaveUp() throws Exception {
    toLose.add(CmMessage.REJ);
    assertThatThrownBy(() -> client.device.connect(address)).isInstanceOf(ConnectException.class);
    assertThatThrownBy(() -> request().accept(new ConnectOptions()))
        .isInstanceOf(RejectedException.class);
    assertThat(network.now()).isLessThan(Duration.ofMillis(5001));
  }
}
