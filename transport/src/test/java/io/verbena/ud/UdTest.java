package io.verbena.ud;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UdTest extends Simulated {
  private static final Gid GROUP = Gid.of(InetAddress.ofLiteral("239.1.1.1"));

  private final End a = End.datagram(near, 2048);
  private final End b = End.datagram(far, 2048);

  private SendRequest over(End from, AddressVector path, int number, int qkey) {
    return from.request(0, 5)
        .signalled(false)
        .to(from.device.defaultDomain().createAddressHandle(path), number, qkey);
  }

  @Test
  void aReceiveStartsWithFortyBytesThatEndInTheIpv4Header() throws Exception {
    byte[] data = a.fill(0, 5, 1);
    b.receiveInto(1, 0, 45);
    a.qp.postSend(
        over(a, b.path().withTrafficClass(0x68).withHopLimit(9), b.qp.number(), 0x1111)
            .sendWithImmediate(7));
    WorkCompletion received = b.nextSuccess();
    assertThat(received.length()).isEqualTo(45);
    assertThat(received.immediate()).isEqualTo(7);
    assertThat(received.sourceQueuePairNumber()).isEqualTo(a.qp.number());
    assertThat(b.bytes(20, 20)).asHexString().isEqualTo("45680040000040000911ED41C0000201C0000202");
    assertThat(b.bytes(40, 5)).isEqualTo(data);
  }

  @Test
  void overIpv6TheFortyBytesAreTheIpv6Header() throws Exception {
    End from =
        End.datagram(network.addDevice(InetAddress.ofLiteral("2001:db8::1"), Mtu.MTU_1024), 64);
    End to =
        End.datagram(network.addDevice(InetAddress.ofLiteral("2001:db8::2"), Mtu.MTU_1024), 64);
    to.receiveInto(1, 0, 64);
    from.qp.postSend(over(from, to.path().withTrafficClass(0x68), to.qp.number(), 0x1111));
    to.nextSuccess();
    assertThat(to.bytes(0, 8)).asHexString().isEqualTo("6680000000281140");
    assertThat(Gid.of(to.bytes(8, 16))).isEqualTo(End.gidOf(from.device));
    assertThat(Gid.of(to.bytes(24, 16))).isEqualTo(End.gidOf(to.device));
  }

  @Test
  void aCompletionHasAllThatAReplyNeeds() throws Exception {
    a.receiveInto(1, 100, 64);
    b.receiveInto(2, 100, 64);
    a.qp.postSend(a.datagramTo(b, 0, 5));
    WorkCompletion sent = a.nextSuccess();
    WorkCompletion request = b.nextSuccess();
    b.qp.postSend(over(b, request.replyPath(), request.sourceQueuePairNumber(), 0x1111));
    assertThat(a.nextSuccess().id()).isEqualTo(1);
    assertInvalid(sent::replyPath, "Only a UD receive");
  }

  @Test
  void theQkeyHasToMatchAndItsTopBitMeansTheSendersOwn() throws Exception {
    b.receiveInto(1, 0, 64);
    a.qp.postSend(over(a, b.path(), b.qp.number(), 0x2222));
    settle();
    assertThat(far.counter(Counter.DROPPED_BAD_QKEY)).isEqualTo(1);
    a.qp.postSend(over(a, b.path(), b.qp.number(), 0x8000_2222));
    b.nextSuccess();
  }

  @Test
  void aDatagramThatFindsNoRoomIsDroppedAndTheQueuePairLives() throws Exception {
    a.qp.postSend(a.datagramTo(b, 0, 5));
    settle();
    b.receiveInto(1, 0, 44);
    a.qp.postSend(a.datagramTo(b, 0, 5));
    a.qp.postSend(a.datagramTo(b, 0, 4));
    assertThat(b.nextSuccess().length()).isEqualTo(44);
    assertThat(far.counter(Counter.DROPPED_NO_RECEIVE)).isEqualTo(1);
    assertThat(far.counter(Counter.DROPPED_RECEIVE_TOO_SHORT)).isEqualTo(1);
  }

  @Test
  void aDatagramAboveTheMtuIsALengthError() throws Exception {
    a.qp.postSend(a.datagramTo(b, 0, 1025));
    assertThat(a.next().status()).isEqualTo(CompletionStatus.LOCAL_LENGTH_ERROR);
    assertThat(a.qp.state()).isEqualTo(QueuePairState.SQE);
  }

  @Test
  void aRequestNeedsAHandleOfItsDomainAndANumberThatSuitsIt() {
    AddressHandle foreign = near.allocateProtectionDomain().createAddressHandle(b.path());
    assertInvalid(() -> a.qp.postSend(a.request(0, 1)), "destination is missing");
    assertInvalid(
        () -> a.qp.postSend(a.request(0, 1).to(foreign, 5, 0)), "another protection domain");
    assertInvalid(
        () -> a.qp.postSend(over(a, AddressVector.to(GROUP), 5, 0)), "QueuePair.MULTICAST");
    assertInvalid(
        () -> a.qp.postSend(a.datagramTo(b, 0, 1).write(0, 0)), "WRITE, which UD does not have");
  }

  @Test
  void eachMemberOfAGroupGetsOneCopyUntilItDetaches() throws Exception {
    End c = End.datagram(far, 64);
    for (End member : List.of(a, b, b, c)) {
      member.qp.attachMulticast(GROUP);
      member.receiveInto(0, 8, 50);
      member.receiveInto(0, 8, 50);
    }
    a.qp.postSend(over(a, AddressVector.to(GROUP), QueuePair.MULTICAST, 0x1111));
    settle();
    b.qp.detachMulticast(GROUP);
    a.qp.postSend(over(a, AddressVector.to(GROUP), QueuePair.MULTICAST, 0x1111));
    settle();
    assertThat(Stream.of(a, b, c).map(member -> member.cq.poll(WorkCompletion.array(4))))
        .containsExactly(2, 1, 2);
    assertInvalid(() -> b.qp.detachMulticast(GROUP), "not attached to group 239.1.1.1");
  }

  @Test
  void groupsAreForUdAndAreLimited() {
    assertInvalid(() -> new End(near, 8).qp.attachMulticast(GROUP), "Use a UD queue pair");
    assertInvalid(() -> a.qp.attachMulticast(End.gidOf(far)), "multicast address");
    IntStream.range(0, 64).forEach(n -> a.qp.attachMulticast(new Gid(0, GROUP.low() + n + 1)));
    assertRefused(
        VerbsException.Reason.EXHAUSTED, () -> a.qp.attachMulticast(GROUP), "64 multicast groups");
    a.qp.close();
    End.datagram(near, 8).qp.attachMulticast(GROUP);
  }
}
