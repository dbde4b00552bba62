package io.verbena.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Listener;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Messages that no Verbena would send. */
class ForeignRequestTest {
  private final ScriptedPeer peer = new ScriptedPeer();
  private Listener listener;

  @BeforeEach
  void listen() throws IOException {
    listener = peer.device.listen(7471);
  }

  @AfterEach
  void close() {
    peer.close();
  }

  private Mad req(int id) {
    return CmMessage.REQ
        .create(id)
        .set(CmFields.LOCAL_COMM_ID, id)
        .set(CmFields.Req.LOCAL_QPN, id)
        .set(CmFields.Req.SERVICE_ID, 0x0106_0000L + 7471)
        .set(CmFields.Req.PATH_MTU, 3)
        .set(CmFields.Req.PRIMARY.localGid(), ScriptedPeer.ADDRESS.toBytes())
        .set(CmFields.Req.PRIMARY.remoteGid(), End.gidOf(peer.device).toBytes());
  }

  private List<String> answers() {
    return peer.take().stream()
        .map(packet -> Mad.read(packet.buffer(), packet.payloadOffset()))
        .map(mad -> CmMessage.of(mad) + " " + mad.get(CmFields.Rej.REASON))
        .toList();
  }

  @Test
  void eachUnusableRequestGetsItsReason() throws Exception {
    peer.sendMad(req(1).set(CmFields.Req.TRANSPORT_SERVICE, 2));
    peer.sendMad(req(2).set(CmFields.Req.PATH_MTU, 0));
    peer.sendMad(req(3).set(CmFields.Req.PRIMARY.localGid(), new byte[16]));
    peer.sendMad(req(4).set(IpCmHeader.REQ.version, 0x10));
    peer.sendMad(req(5).set(CmFields.Req.SERVICE_ID, 7471));
    assertThat(answers()).containsExactly("REJ 9", "REJ 26", "REJ 12", "REJ 5", "REJ 8");
    assertThat(listener.nextRequest(Duration.ZERO)).isEmpty();
  }

  @Test
  void messagesForNoConnectionAreAnsweredSoThatThePeerCanStop() throws Exception {
    for (CmMessage message : List.of(CmMessage.DREQ, CmMessage.REP, CmMessage.RTU, CmMessage.REJ)) {
      peer.sendMad(
          message.create(1).set(CmFields.LOCAL_COMM_ID, 1).set(CmFields.REMOTE_COMM_ID, 2));
    }
    assertThat(answers()).containsExactly("DREP 0", "REJ 6");
    assertThat(peer.device.counter(Counter.DROPPED_MAD)).isEqualTo(4);
  }

  @Test
  void requestsThatWaitAreBoundedAndExpire() throws Exception {
    for (int id = 1; id <= 1025; id++) {
      peer.sendMad(req(id));
    }
    assertThat(answers()).containsExactly("REJ 3");
    peer.network.sleep(Duration.ofSeconds(61));
    assertThat(answers()).hasSize(1024).containsOnly("REJ 4");
    peer.sendMad(req(2000));
    assertThat(listener.nextRequest(Duration.ZERO)).isPresent();
    assertThat(listener.nextRequest(Duration.ZERO)).isEmpty();
  }

  @Test
  void acceptingAPeerThatHasGoneIsAnError() throws Exception {
    peer.sendMad(req(1));
    ConnectRequest request = listener.nextRequest(Duration.ZERO).orElseThrow();
    assertThatThrownBy(() -> request.accept(new ConnectOptions()))
        .isInstanceOf(ConnectException.class)
        .hasMessageContainingAll("192.0.2.99", "did not confirm");
  }

  @Test
  void peersThatHaveVanishedDoNotHoldUpAnHonestOne() throws Exception {
    for (int id = 1; id <= 20; id++) {
      peer.sendMad(req(id));
    }
    List<Connection> accepted = new ArrayList<>();
    peer.network.fork(
        () -> {
          while (true) {
            accepted.add(listener.accept());
          }
        });
    assertThat(peer.network.addDevice().connect(End.addressOf(peer.device, 7471)).isOpen())
        .isTrue();
    assertThatThrownBy(() -> accepted.getFirst().receive(peer.device.allocate(1).all()))
        .isInstanceOf(ConnectException.class)
        .hasMessageContaining("did not confirm");
  }

  @Test
  void aNeglectedListenerDoesNotStarveAnother() throws Exception {
    for (int id = 1; id <= 9000; id++) {
      peer.sendMad(req(id));
    }
    Listener other = peer.device.listen(1);
    peer.network.fork(other::accept);
    assertThat(peer.network.addDevice().connect(End.addressOf(peer.device, 1)).isOpen()).isTrue();
  }
}
