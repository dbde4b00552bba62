package io.verbena.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.mad.CmMessage;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.RejectedException;
import io.verbena.verbs.ServiceListener;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LookupTest extends Simulated {
  private final End server = End.datagram(far, 64);
  private final InetSocketAddress address = End.addressOf(far, 7174);

  @Test
  void aLookUpFindsTheQueuePairOnceThroughLoss() throws Exception {
    ServiceListener listener = far.listenForLookups(7174);
    List<CmMessage> toLose = new ArrayList<>(List.of(CmMessage.SIDR_REQ, CmMessage.SIDR_REP));
    ScriptedPeer.tap(network, packet -> !toLose.remove(CmMessage.of(ScriptedPeer.madOf(packet))));
    network.fork(
        () -> {
          ServiceListener.Request request =
              listener.nextRequest(Duration.ofSeconds(5)).orElseThrow();
          assertThat(request.privateData()).hasSize(180).startsWith(1, 0);
          request.accept(server.qp, new byte[] {2});
          assertInvalid(() -> request.reject(new byte[0]), "answered already");
        });
    DatagramService found = near.lookUp(address, new ConnectOptions().privateData(new byte[] {1}));
    assertThat(List.of(found.queuePairNumber(), found.qkey()))
        .containsExactly(server.qp.number(), 0x1111);
    assertThat(found.path().destination()).isEqualTo(End.gidOf(far));
    assertThat(found.privateData()).hasSize(136).startsWith(2, 0);
    assertThat(toLose).isEmpty();
    assertThat(listener.nextRequest(Duration.ofSeconds(1))).isEmpty();
  }

  @Test
  void aLookUpThatFailsSaysWhy() throws Exception {
    far.listen(7174); // Another port space.
    assertThatThrownBy(() -> near.lookUp(address, new ConnectOptions()))
        .hasMessageContaining("nothing listens");
    ServiceListener listener = far.listenForLookups(7174);
    network.fork(
        () -> listener.nextRequest(Duration.ofSeconds(1)).orElseThrow().reject(new byte[] {9}));
    assertThatThrownBy(() -> near.lookUp(address, new ConnectOptions()))
        .isInstanceOfSatisfying(
            RejectedException.class, e -> assertThat(e.privateData()).startsWith(9));
    network.partition(near, far);
    assertThatThrownBy(() -> near.lookUp(address, new ConnectOptions()))
        .hasMessageContainingAll("192.0.2.2 port 7174", "nothing answered");
  }
}
