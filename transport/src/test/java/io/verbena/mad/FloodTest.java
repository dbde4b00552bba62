package io.verbena.mad;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.Access;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MemoryRegion;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What strangers send takes bounded memory, and leaves other work alone. */
class FloodTest {
  private static final MadService.Topic TOPIC =
      new MadService.Topic(0x31, 1, 0x123456, Mad.METHOD_SEND);

  private final ScriptedPeer peer = new ScriptedPeer();
  private final MadAgent agent =
      peer.device.registerMadAgent(
          new MadAgentOptions(0x31, 1).oui(0x123456).methods(Mad.METHOD_SEND));

  @AfterEach
  void close() {
    peer.close();
  }

  private static Mad firstSegment(long id, long payloadLength) {
    return RmppTransferKey.control(TOPIC.create(), false, Rmpp.DATA, 0)
        .set(Mad.TRANSACTION_ID, id)
        .set(Rmpp.FIRST, 1)
        .set(Rmpp.SEGMENT, 1)
        .set(Rmpp.LENGTH_OR_WINDOW, payloadLength);
  }

  private Map<String, Long> answers() {
    return peer.take().stream()
        .map(ScriptedPeer::madOf)
        .map(mad -> mad.get(Rmpp.TYPE) + "/" + mad.get(Rmpp.STATUS))
        .collect(Collectors.groupingBy(answer -> answer, Collectors.counting()));
  }

  @Test
  void aTransferAboveTheLimitIsStoppedAtItsFirstSegment() throws Exception {
    peer.sendMad(firstSegment(1, 20 << 20));
    assertThat(answers()).containsOnlyKeys("3/1");
  }

  @Test
  void transfersThatNeverFinishAreBoundedAndExpire() throws Exception {
    for (int id = 0; id < 1500; id++) {
      peer.sendMad(firstSegment(id, 1 << 20));
    }
    assertThat(answers()).isEqualTo(Map.of("2/0", 1024L, "3/1", 476L));
    peer.network.sleep(Duration.ofSeconds(11));
    assertThat(answers()).isEqualTo(Map.of("4/118", 1024L));
    peer.sendMad(TOPIC.create());
    assertThat(agent.nextRequest(Duration.ZERO)).isPresent();
  }

  @Test
  void aFloodOfRequestsAndJunkLeavesAConnectionWorking() throws Exception {
    Device client = peer.network.addDevice();
    Listener listener = peer.device.listen(1);
    MemoryRegion counter = peer.device.allocate(8, Access.REMOTE_ATOMIC);
    peer.network.fork(listener::accept);
    Connection connection = client.connect(End.addressOf(peer.device, 1));
    for (int round = 0; round < 5000; round++) {
      peer.sendMad(TOPIC.create());
      peer.sendMad(Mad.read(ByteBuffer.wrap(End.noise(256, round)), 0).set(Mad.BASE_VERSION, 1));
      peer.sendMad(
          CmMessage.REQ
              .create(round)
              .set(CmFields.LOCAL_COMM_ID, round)
              .set(CmFields.Req.LOCAL_QPN, round)
              .set(CmFields.Req.SERVICE_ID, IpCmHeader.REQ.serviceId(1))
              .set(CmFields.Req.PATH_MTU, 3)
              .set(CmFields.Req.PRIMARY.localGid(), ScriptedPeer.ADDRESS.toBytes())
              .set(CmFields.Req.PRIMARY.remoteGid(), End.gidOf(peer.device).toBytes()));
      assertThat(connection.fetchAndAdd(counter.remote(), 1)).isEqualTo(round);
      peer.take();
    }
    int mads = 0;
    int requests = 0;
    for (int attempt = 0; attempt < 5000; attempt++) {
      mads += agent.nextRequest(Duration.ZERO).isPresent() ? 1 : 0;
      requests += listener.nextRequest(Duration.ZERO).isPresent() ? 1 : 0;
    }
    assertThat(List.of(mads, requests)).containsOnly(1024);
  }
}
