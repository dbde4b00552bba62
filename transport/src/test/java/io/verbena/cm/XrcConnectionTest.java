package io.verbena.cm;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.Listener;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.RejectedException;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.XrcDomain;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** XRC through the connection manager. */
class XrcConnectionTest extends Simulated {
  private static final int PORT = 7471;

  private final XrcDomain domain = far.openXrcDomain();
  private final End sender = new End(near, QueuePairType.XRC_SEND, 5000, options -> options);
  private final End receiver =
      new End(far, 5000, far.createCompletionQueue(4), _ -> domain.createQueuePair());
  private final InetSocketAddress address = End.addressOf(far, PORT);

  private static ConnectRequest request(Listener listener) throws IOException {
    return listener.nextRequest(Duration.ofMinutes(1)).orElseThrow();
  }

  @Test
  void aSenderConnectsInLinuxsFormAndReachesASharedQueue() throws Exception {
    Map<CmMessage, Mad> sent = new EnumMap<>(CmMessage.class);
    ScriptedPeer.tap(
        network,
        packet -> {
          if (packet.bth().destinationQp() == Mad.GSI_QP
              && !ScriptedPeer.isAboutExtensions(packet)) {
            Mad mad = Mad.read(packet.buffer(), packet.payloadOffset());
            sent.put(requireNonNull(CmMessage.of(mad)), mad);
          }
          return true;
        });
    SharedReceiveQueue shared =
        domain.createSharedReceiveQueue(far.defaultDomain(), receiver.cq, 1, 1);
    shared.postReceive(new ReceiveRequest().add(receiver.region.all()));
    Listener listener = far.listenForXrc(PORT);
    network.fork(() -> request(listener).accept(receiver.qp, new ConnectOptions()));
    Endpoint endpoint = near.connect(sender.qp, address, new ConnectOptions());
    network.join();

    byte[] data = sender.fill(0, 5000, 1);
    sender.qp.postSend(sender.request(0, 5000).remoteSharedQueue(shared.number()));
    sender.nextSuccess();
    assertThat(receiver.nextSuccess().length()).isEqualTo(5000);
    assertThat(receiver.bytes(0, 5000)).isEqualTo(data);

    Mad req = requireNonNull(sent.get(CmMessage.REQ));
    assertThat(req.getLong(CmFields.Req.SERVICE_ID)).isEqualTo(0x013F_0000L + PORT);
    assertThat(req.get(CmFields.Req.TRANSPORT_SERVICE)).isEqualTo(3);
    assertThat(req.get(CmFields.Req.EXTENDED_TRANSPORT)).isEqualTo(1);
    assertThat(requireNonNull(sent.get(CmMessage.REP)).get(CmFields.Rep.LOCAL_EECN))
        .isEqualTo(receiver.qp.number());

    endpoint.close();
    settle();
    assertThat(receiver.qp.state()).isEqualTo(QueuePairState.ERROR);
  }

  @Test
  void rcAndXrcHavePortsOfTheirOwn() throws Exception {
    var _ = far.listen(PORT);
    assertThatThrownBy(() -> near.connect(sender.qp, address, new ConnectOptions()))
        .isInstanceOf(RejectedException.class);
  }

  @Test
  void eachEndTakesOnlyItsOwnTypeOfQueuePair() throws Exception {
    assertInvalid(
        () -> far.connect(receiver.qp, address, new ConnectOptions()), "only RC and XRC_SEND");
    Listener listener = far.listenForXrc(PORT);
    network.fork(
        () -> {
          ConnectRequest request = request(listener);
          assertInvalid(() -> request.accept(new ConnectOptions()), "needs XRC_RECEIVE");
          request.accept(receiver.qp, new ConnectOptions());
        });
    assertThat(near.connect(sender.qp, address, new ConnectOptions()).isOpen()).isTrue();
    network.join();
  }
}
