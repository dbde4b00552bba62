package io.verbena.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbena.loop.IoModeSelector;
import io.verbena.testing.End;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MadMessage;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** UD, multicast and MADs on real loopback sockets. */
class DatagramSocketTest extends Loopback {
  private static final Gid GROUP = Gid.of(InetAddress.ofLiteral("239.47.91.1"));

  @ParameterizedTest
  @MethodSource("modes")
  void eachLocalMemberOfAGroupGetsOneCopy(IoMode io) throws Exception {
    assumeTrue(IoModeSelector.isSupportedLinux());
    Device first = open(io);
    Device second = open(anyPort(io).udpPort(first.port().udpPort()));
    List<End> members =
        List.of(End.datagram(first, 128), End.datagram(second, 128), End.datagram(second, 128));
    End sender = members.getFirst();
    AddressHandle group =
        first
            .defaultDomain()
            .createAddressHandle(AddressVector.to(GROUP).withUdpPort(first.port().udpPort()));
    for (int round = 0; round < 3; round++) {
      for (End member : members) {
        member.qp.attachMulticast(GROUP);
        member.receiveInto(0, 64, 64);
        member.receiveInto(0, 64, 64);
      }
      for (int message = 0; message < 2; message++) {
        sender.qp.postSend(
            sender
                .request(0, 8)
                .signalled(false)
                .sendWithImmediate(message)
                .to(group, QueuePair.MULTICAST, 0x1111));
      }
      for (End member : members) {
        assertThat(List.of(member.nextSuccess().immediate(), member.nextSuccess().immediate()))
            .containsExactly(0, 1);
        assertThat(member.bytes(64 + 36, 4)).isEqualTo(GROUP.toAddress().getAddress());
      }
      members.forEach(member -> member.qp.detachMulticast(GROUP));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EPOLL", "IO_URING"})
  void theHeaderAreaShowsWhatTheIpHeaderHadAndAReplyFindsItsPort(IoMode io) throws Exception {
    End a = End.datagram(open(io), 128);
    End b = End.datagram(open(io), 128);
    a.receiveInto(1, 64, 64);
    b.receiveInto(2, 64, 64);
    AddressHandle there =
        a.device
            .defaultDomain()
            .createAddressHandle(b.path().withTrafficClass(0xB8).withHopLimit(7));
    a.qp.postSend(new SendRequest().to(there, b.qp.number(), 0x1111));
    WorkCompletion request = b.nextSuccess();
    assertThat(List.of(b.bytes(64 + 21, 1)[0], b.bytes(64 + 28, 1)[0]))
        .containsExactly((byte) 0xB8, (byte) 7);
    AddressHandle back = b.device.defaultDomain().createAddressHandle(request.replyPath());
    b.qp.postSend(new SendRequest().to(back, request.sourceQueuePairNumber(), 0x1111));
    assertThat(a.nextSuccess().id()).isEqualTo(1);
  }

  @Test
  void aMebibyteGoesByRmpp() throws Exception {
    MadAgentOptions options = new MadAgentOptions(0x31, 1).oui(1).methods(MadMessage.SEND);
    End far = End.datagram(open(IoMode.NIO), 0);
    MadAgent receiver = far.device.registerMadAgent(options);
    byte[] data = End.noise(1 << 20, 1);
    open(IoMode.NIO)
        .registerMadAgent(options)
        .send(far.path(), new MadMessage(MadMessage.SEND, 1).withData(data));
    assertThat(receiver.nextRequest(Duration.ofSeconds(5)).orElseThrow().message().data())
        .isEqualTo(data);
  }
}
