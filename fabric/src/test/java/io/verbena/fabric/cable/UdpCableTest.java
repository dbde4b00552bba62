package io.verbena.fabric.cable;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.mad.PortCounter;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Two ports, and a network of datagrams that the test runs on a virtual clock. */
class UdpCableTest {
  private static final long MILLISECOND = 1_000_000;
  private static final int CREDITS = 16;
  private static final int LENGTH = Lrh.LENGTH + Packet.MIN_LENGTH + Vcrc.LENGTH;

  private final Random random = new Random(6);
  private final Timers timers = new Timers();
  private final NodeScheduler scheduler = new NodeScheduler(timers, random);
  private final List<Datagram> inFlight = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final InboundPacket arrival = new InboundPacket(PacketBuffer.allocate(1 << 13));
  private Side a = new Side(1, 2, 7);
  private Side b = new Side(2, 1, 7);
  private double loss;
  private boolean disorder;

  @SuppressWarnings("ArrayRecordComponent")
  private record Datagram(int from, byte[] bytes) {}

  private final class Side implements DatagramSink, LinkPort.Owner {
    final int number;
    final LinkPort port = new LinkPort(scheduler, this);
    final UdpCableTable cables;
    final PacketBuffer buffer = PacketBuffer.allocate(1 << 13);
    final List<Integer> received = new ArrayList<>();
    final List<LinkPacket> held = new ArrayList<>();
    boolean holds;
    int pending;

    Side(int number, int far, int fingerprint) {
      this.number = number;
      cables = new UdpCableTable(scheduler, this, fingerprint, Mtu.MTU_1024, warnings::add);
      cables.connect(port, new UdpCable.Plan(number, far, Gid.ofIpv4(far), 4792, false));
    }

    @Override
    public int add(Gid address, int udpPort, int length) {
      flush();
      pending = length;
      return 0;
    }

    void flush() {
      if (pending > 0) {
        inFlight.add(new Datagram(number, buffer.segment().asSlice(0, pending).toArray(JAVA_BYTE)));
      }
      pending = 0;
    }

    @Override
    public PacketBuffer buffer() {
      return buffer;
    }

    @Override
    public int receiveBufferBytes() {
      return CREDITS * 4096;
    }

    @Override
    public void arrived(LinkPacket packet) {
      received.add(packet.bytes().getInt(packet.offset() + 16));
      if (holds && !packet.isSmp()) {
        held.add(packet);
      } else {
        packet.release();
      }
    }

    @Override
    public void linkChanged() {}

    void send(int lane, int serial) {
      LinkPacket packet = scheduler.pool().take();
      packet.lrh().set(0, 0, Lrh.NEXT_BTH, 2, LENGTH - Vcrc.LENGTH, 1);
      packet
          .bytes()
          .putLong(packet.offset() + 8, lane == LinkPacket.MANAGEMENT_LANE ? 0 : 9)
          .putInt(packet.offset() + 16, serial);
      packet.length = LENGTH;
      port.send(packet, lane);
    }
  }

  private void deliver(Datagram datagram) {
    arrival.buffer().bytes().put(0, datagram.bytes);
    Gid from = Gid.ofIpv4(datagram.from);
    arrival.origin(0, from.high(), from.low(), 4792);
    (datagram.from == 1 ? b : a).cables.receive(arrival, 0, datagram.bytes.length);
  }

  private void run(int milliseconds) {
    for (int step = 0; step < milliseconds; step++) {
      timers.setTime(timers.now() + MILLISECOND);
      timers.expire();
      while (scheduler.run()) {}
      a.flush();
      b.flush();
      List<Datagram> due = new ArrayList<>(inFlight);
      inFlight.clear();
      for (Datagram datagram : due) {
        if (disorder && random.nextInt(10) == 0) {
          inFlight.add(datagram); // It comes late, or twice.
        }
        if (random.nextDouble() >= loss) {
          deliver(datagram);
        }
      }
    }
  }

  private void activate() {
    run(10);
    assertThat(List.of(a.port.state(), b.port.state())).containsOnly(Port.State.INIT);
    a.port.advance(Port.State.ACTIVE);
    b.port.advance(Port.State.ACTIVE);
  }

  @Test
  void aFullLaneStopsItsSenderAndNoOtherLane() {
    activate();
    b.holds = true;
    IntStream.range(0, 40).forEach(serial -> a.send(0, serial));
    run(100);
    assertThat(b.received).hasSize(CREDITS);

    a.send(1, 100);
    a.send(LinkPacket.MANAGEMENT_LANE, 101);
    run(5);
    assertThat(b.received).endsWith(101, 100);

    b.holds = false;
    b.held.forEach(LinkPacket::release);
    run(20);
    assertThat(b.received).hasSize(42);
    assertThat(b.port.counter(PortCounter.RCV_ERRORS) + a.port.counter(PortCounter.XMIT_DISCARDS))
        .isZero();
  }

  @Test
  void creditsSurviveLossRepeatsAndDisorderAndEveryPacketIsAccountedFor() {
    activate();
    loss = 0.3;
    disorder = true;
    IntStream.range(0, 3000).forEach(serial -> a.send(0, serial));
    run(3500);
    loss = 0;
    disorder = false;
    run(200);
    assertThat(b.received).isSorted().doesNotHaveDuplicates().hasSizeGreaterThan(1500);
    assertThat(b.received.size() + b.port.counter(PortCounter.RCV_ERRORS)).isEqualTo(3000);
    assertThat(scheduler.pool().inUse()).isZero();

    b.holds = true;
    IntStream.range(0, 40).forEach(serial -> a.send(0, serial));
    run(5);
    assertThat(b.held).hasSizeBetween(CREDITS * 3 / 4, CREDITS);
    run(100);
    assertThat(b.held).hasSize(CREDITS);
  }

  @Test
  void aPacketThatCannotLeaveIsDiscardedAtTheEndOfItsLife() {
    activate();
    a.port.configure(1024, 8, 300 * MILLISECOND);
    b.holds = true;
    IntStream.range(0, CREDITS + 5).forEach(serial -> a.send(0, serial));
    run(290);
    assertThat(a.port.counter(PortCounter.XMIT_DISCARDS)).isZero();
    run(20);
    assertThat(a.port.counter(PortCounter.XMIT_DISCARDS)).isEqualTo(5);
  }

  @Test
  void silenceTakesTheLinkDownAndItTrainsAgainAfterwards() {
    activate();
    run(2000);
    loss = 1;
    run(450);
    assertThat(a.port.state()).isEqualTo(Port.State.ACTIVE);
    run(150);
    assertThat(List.of(a.port.state(), b.port.state())).containsOnly(Port.State.DOWN);
    loss = 0;
    run(60);
    activate();
    assertThat(a.port.counter(PortCounter.LINK_DOWNED)).isEqualTo(1);
  }

  @Test
  void aPulledCableIsSeenAtOnceAtTheFarEnd() {
    activate();
    a.port.pull(true);
    run(2);
    assertThat(b.port.state()).isEqualTo(Port.State.DOWN);
    run(1000);
    assertThat(b.port.state()).isEqualTo(Port.State.DOWN);
    a.port.pull(false);
    activate();
  }

  @Test
  void aFarEndThatRestartsGetsANewLinkWithFreshCredits() {
    activate();
    IntStream.range(0, 100).forEach(serial -> a.send(0, serial));
    run(50);
    b = new Side(2, 1, 7);
    activate();
    a.send(0, 5);
    run(5);
    assertThat(b.received).containsExactly(5);
    assertThat(b.port.counter(PortCounter.RCV_ERRORS)).isZero();
  }

  @Test
  void anotherVersionAndAnotherFabricAreRefusedByNameOnce() {
    deliver(new Datagram(1, new byte[] {'V', 'B', 2}));
    deliver(new Datagram(1, new byte[] {'V', 'B', 2, 1, 0, 0}));
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("0.0.0.1 UDP port 4792", "version 2", "this is version 1");

    a.port.plug(null);
    a = new Side(1, 2, 8);
    run(500);
    assertThat(warnings).hasSize(3).last().asString().contains("another fabric");
    assertThat(b.port.state()).isEqualTo(Port.State.DOWN);
  }

  @Test
  void garbledDatagramsAreCountedAndTheLinkRecovers() {
    activate();
    for (int round = 0; round < 3000; round++) {
      a.send(LinkPacket.MANAGEMENT_LANE, round);
      while (scheduler.run()) {}
      a.flush();
      byte[] bytes = inFlight.removeLast().bytes;
      bytes = random.nextBoolean() ? Arrays.copyOf(bytes, random.nextInt(bytes.length)) : bytes;
      // Sequence numbers and marks have only UDP's checksum to guard them.
      int at = random.nextInt(Math.max(1, bytes.length));
      if (bytes.length > 0) {
        bytes[at >= 12 && at < 19 ? 0 : at] ^= (byte) (1 + random.nextInt(255));
      }
      deliver(new Datagram(1, bytes));
    }
    assertThat(b.received).isEmpty();
    assertThat(b.cables.strays() + b.port.counter(PortCounter.RCV_ERRORS)).isEqualTo(3000);
    a.send(0, 1);
    run(5);
    assertThat(b.received).containsExactly(1);
    assertThat(scheduler.pool().inUse()).isZero();
  }

  @Test
  void aSlowLaneLosesNothingHoweverLongItsQueue() {
    activate();
    a.port.configure(1024, 8, 300 * MILLISECOND);
    a.port.impair(new LinkImpairment(0, 0, 0, LENGTH * 8 * 10), LinkImpairment.NONE);
    IntStream.range(0, 12).forEach(serial -> a.send(0, serial));
    run(1300);
    assertThat(b.received).hasSize(12);
  }

  @Test
  void undoingARateFreesTheLinkAtOnce() {
    activate();
    a.port.impair(new LinkImpairment(0, 0, 0, 1), LinkImpairment.NONE);
    a.send(0, 0);
    a.send(0, 1);
    run(5);
    a.port.impair(LinkImpairment.NONE, LinkImpairment.NONE);
    run(5);
    assertThat(b.received).containsExactly(0, 1);
  }

  @Test
  void aStalledSenderAsksAgainWhenTheAnswerIsLost() {
    activate();
    loss = 1;
    IntStream.range(0, CREDITS + 1).forEach(serial -> a.send(0, serial));
    run(10);
    loss = 0;
    run(10);
    assertThat(b.received).containsExactly(CREDITS);
  }

  @Test
  void aLongCableHoldsOnlySoManySmps() {
    activate();
    a.port.impair(new LinkImpairment(0, 0, 1000 * MILLISECOND, 0), LinkImpairment.NONE);
    for (int round = 0; round < 17; round++) {
      IntStream.range(0, 1024).forEach(serial -> a.send(LinkPacket.MANAGEMENT_LANE, serial));
      run(1);
    }
    assertThat(scheduler.pool().inUse()).isEqualTo(16 * 1024);
  }
}
