package io.verbena.rc;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A packet that is not for a queue pair is dropped and counted, with no answer and no effect. */
class BadPacketTest extends RcBench {
  private byte[] write() {
    Packet packet = packet(Operation.WRITE_ONLY, 100, 8);
    packet.reth().set(end.region.address(), end.region.rkey(), 8);
    return packet.buffer().array();
  }

  private void assertDropped(byte[] bytes, Counter reason) throws InterruptedException {
    long before = peer.device.counter(reason);
    peer.inject(bytes);
    peer.settle();
    assertThat(peer.device.counter(reason)).as("%s", reason).isEqualTo(before + 1);
    assertThat(peer.take()).isEmpty();
    assertThat(end.bytes(0, 8)).containsOnly(0);
  }

  @ParameterizedTest
  @CsvSource({
    "0,0x15,DROPPED_UNKNOWN_OPCODE",
    "0,0x2A,DROPPED_WRONG_SERVICE",
    "0,0x11,DROPPED_BAD_LENGTH",
    "0,0x13,DROPPED_TRUNCATED",
    "1,0x01,DROPPED_BAD_VERSION",
    "3,0x01,DROPPED_BAD_PKEY"
  })
  void aWrongHeaderByte(int at, int value, Counter reason) throws Exception {
    connect();
    byte[] bytes = write();
    bytes[at] = (byte) value;
    assertDropped(peer.seal(bytes), reason);
  }

  @Test
  void everyTruncation() throws Exception {
    connect();
    for (int length = 0; length < 32; length += 4) {
      byte[] cut = Arrays.copyOf(write(), length);
      assertDropped(length < 16 ? cut : peer.seal(cut), Counter.DROPPED_TRUNCATED);
    }
    assertDropped(Arrays.copyOf(write(), 39), Counter.DROPPED_BAD_LENGTH);
  }

  @Test
  void aFlippedBit() throws Exception {
    connect();
    byte[] bytes = peer.seal(write());
    bytes[30] ^= 1;
    assertDropped(bytes, Counter.DROPPED_BAD_ICRC);
  }

  @Test
  void aForgeryFromAnotherAddress() throws Exception {
    connect();
    peer.source = Gid.of(InetAddress.ofLiteral("192.0.2.98"));
    assertDropped(peer.seal(write()), Counter.DROPPED_WRONG_PEER);
  }

  @Test
  void aQueuePairThatIsNotReadyOrIsGone() throws Exception {
    end.toInit();
    assertDropped(peer.seal(write()), Counter.DROPPED_WRONG_STATE);
    end.qp.close();
    assertDropped(peer.seal(write()), Counter.DROPPED_UNKNOWN_QP);
  }

  @Test
  void aCongestionNotificationFromAnotherAddress() throws Exception {
    peer.source = Gid.of(InetAddress.ofLiteral("192.0.2.98"));
    connect();
    Packet cnp = new Packet().startCnp(ByteBuffer.allocate(32), 0, 0xFFFF, end.qp.number());
    assertDropped(peer.seal(cnp.buffer().array()), Counter.DROPPED_CONGESTION_NOTIFICATION);
  }

  @Test
  void whatIsNoMadOnQueuePairOne() throws Exception {
    Packet datagram =
        ScriptedPeer.packet(TransportService.UD, Operation.SEND_ONLY, 1, 0, new byte[256]);
    assertDropped(peer.seal(datagram.buffer().array()), Counter.DROPPED_BAD_QKEY);
    datagram.deth().set(Mad.GSI_QKEY, 1);
    assertDropped(peer.seal(datagram.buffer().array()), Counter.DROPPED_MAD);
    assertDropped(peer.seal(Arrays.copyOf(datagram.buffer().array(), 48)), Counter.DROPPED_MAD);
  }

  /** The packets are well-formed and in sequence, so they get past the parser into the protocol. */
  @Test
  void randomPacketsNeverThrowOrLeaveTheRegion() throws Exception {
    SplittableRandom random = new SplittableRandom(1);
    MemoryRegion inner =
        peer.device.defaultDomain().register(end.region.segment().asSlice(MTU, 4 * MTU), End.ALL);
    for (int round = 0; round < 5000; round++) {
      end.qp.modify(QueuePairState.RESET);
      connect();
      end.qp.postReceive(new ReceiveRequest().add(inner.slice(0, 2 * MTU)));
      end.qp.postSend(new SendRequest().read(0, 0).add(inner.slice(2 * MTU, 2 * MTU)));
      for (int psn = 100; psn < 104; psn++) {
        peer.send(randomPacket(random, psn - random.nextInt(5) / 4, inner));
      }
      completions();
      peer.take();
    }
    assertThat(end.bytes(0, MTU)).containsOnly(0);
    assertThat(end.bytes(5 * MTU, 8 * MTU)).containsOnly(0);
    assertThat(end.bytes(MTU, 4 * MTU)).isNotEqualTo(new byte[4 * MTU]);
  }

  private Packet randomPacket(SplittableRandom random, int psn, MemoryRegion region) {
    Operation operation = End.pick(random, Operation.values());
    if (operation == Operation.CONGESTION_NOTIFICATION) {
      operation = Operation.WRITE_ONLY;
    }
    int length = random.nextBoolean() ? MTU : random.nextInt(MTU + 8);
    Packet packet = packet(operation, psn, operation.kind().carriesPayload() ? length : 0);
    long address = region.address() + 8L * random.nextInt(-4, MTU / 2 + 4);
    if (packet.opcode().has(ExtendedHeader.RETH)) {
      long claimed = random.nextBoolean() ? length : random.nextLong(1L << random.nextInt(33));
      packet.reth().set(address, region.rkey(), claimed);
    } else if (packet.opcode().has(ExtendedHeader.ATOMIC_ETH)) {
      packet.atomicEth().set(address, region.rkey(), random.nextLong(), 0);
    } else if (packet.opcode().has(ExtendedHeader.AETH)) {
      packet.aeth().set(random.nextInt(256), 0);
    }
    return packet;
  }

  @Test
  void aSourceOfTheOtherAddressFamily() throws Exception {
    peer.source = Gid.of(InetAddress.ofLiteral("2001:db8::1"));
    peer.sendMad(CmMessage.DREQ.create(1));
    assertThat(peer.device.counter(Counter.DROPPED_WRONG_PEER)).isEqualTo(1);
    assertThat(peer.take()).isEmpty();
  }
}
