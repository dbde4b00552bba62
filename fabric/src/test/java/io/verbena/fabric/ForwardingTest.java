package io.verbena.fabric;

import static io.verbena.fabric.Running.until;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.fabric.cable.LinkImpairment;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.mad.PortCounter;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ForwardingTest {
  private static final byte[] NOTHING = {};
  private static final List<String> SWITCHES = List.of("S0", "S1", "L0", "L1", "L2", "L3");

  private final Running net = new Running("fat-tree:4").managed();

  ForwardingTest() throws IOException {}

  @AfterEach
  void close() throws IOException {
    net.close();
  }

  /** The port of L0 by which H7 is reached. */
  private int uplink() throws IOException {
    return Running.attributeOf(
        net.smp("H0", "L0", Mad.METHOD_GET, SmpFields.LINEAR_FORWARDING_TABLE, 0, NOTHING, 0))[
        net.lid("H7")];
  }

  private byte[] switchInfo(String name) throws IOException {
    return Running.attributeOf(
        net.smp("H0", name, Mad.METHOD_GET, SmpFields.SWITCH_INFO, 0, NOTHING, 0));
  }

  private void route(String node, int lid, int port) throws IOException {
    byte[] block =
        Running.attributeOf(
            net.smp("H0", node, Mad.METHOD_GET, SmpFields.LINEAR_FORWARDING_TABLE, 0, NOTHING, 0));
    block[lid] = (byte) port;
    assertThat(
            net.smp("H0", node, Mad.METHOD_SET, SmpFields.LINEAR_FORWARDING_TABLE, 0, block, 0)
                .status())
        .isZero();
  }

  /** Clearing these bits is the work of the sweep that follows the first. */
  @Test
  void aFabricIsReadyOnlyAfterTheManagersSecondLook() throws IOException {
    for (String name : SWITCHES) {
      assertThat(SmpFields.SwitchInfo.PORT_STATE_CHANGE.get(switchInfo(name))).as(name).isZero();
    }
  }

  @Test
  void aConnectionByNameCrossesThreeSwitchesWithThePathOfTheSa() throws Exception {
    try (Flow stream = new Flow(net.device("H0"), net.device("H7"), "h7")) {
      stream.move(2);
      assertThat(stream.client().pathMtu()).isEqualTo(Mtu.MTU_4096);
      assertThat(stream.server().remoteAddress().getAddress().getHostAddress())
          .isEqualTo("198.18.0.1");
      assertThat(stream.client().remoteAddress().getAddress().getHostAddress())
          .isEqualTo("198.18.0.8");
    }
    assertThat(net.counter("L0", uplink(), PortCounter.XMIT_DATA) * 4).isGreaterThan(512 << 10);
    try (Flow toItself = new Flow(net.device("H1"), net.device("H1"), "198.18.0.2")) {
      toItself.move(1);
    }
    assertThatThrownBy(() -> net.device("H0").connect(InetSocketAddress.createUnresolved("H99", 1)))
        .hasMessageContaining("no adapter H99");
  }

  @Test
  void cuttingTheLinkOfAStreamLosesNoByteAndTheLinkComesBack() throws Exception {
    try (Flow stream = new Flow(net.device("H0"), net.device("H7"), "H7")) {
      int port = uplink();
      LinkPort link = net.node("L0").link(port);
      int[] left = {100};
      // In mid-message. The cable holds the rest, or the stream could end before the cut.
      LinkImpairment holding = new LinkImpairment(0, 0, Running.PATIENCE.toNanos(), 0);
      net.fabric
          .loop()
          .run(
              () ->
                  link.observe(
                      (_, _, _) -> {
                        if (--left[0] == 0) {
                          link.impair(holding, holding);
                          net.fabric.loop().timers().create(() -> link.pull(true)).startIn(0);
                        }
                      }));
      stream.move(4);
      assertThat(net.counter("L0", port, PortCounter.LINK_DOWNED)).isEqualTo(1);
      assertThat(uplink()).isNotEqualTo(port);
      assertThat(net.device("H0").counter(Counter.RETRANSMITTED_PACKETS)).isPositive();

      net.fabric.loop().run(() -> link.impair(LinkImpairment.NONE, LinkImpairment.NONE));
      net.fabric.loop().run(() -> link.pull(false));
      net.ready();
      stream.move(1);
    }
  }

  @Test
  void lostAndGarbledPacketsAreCountedAtTheNextPortAndSentAgain() throws Exception {
    try (Flow stream = new Flow(net.device("H0"), net.device("H1"), "H1")) {
      net.fabric
          .loop()
          .run(
              () ->
                  net.node("H0")
                      .link(1)
                      .impair(
                          new LinkImpairment(0.02, 0.05, 100_000, 2_000_000_000L),
                          LinkImpairment.NONE));
      stream.move(4);
      assertThat(net.counter("L0", 1, PortCounter.RCV_ERRORS)).isPositive();
      assertThat(net.device("H1").counter(Counter.DROPPED_BAD_ICRC)).isZero();
    }
  }

  @Test
  void aDatagramHasAGrhOnlyIfItsPathAsksForOne() throws Exception {
    UdEnd from = new UdEnd(net.device("H0"), 0);
    UdEnd to = new UdEnd(net.device("H7"), 0);
    from.send(AddressVector.toLid(net.lid("H7")).withServiceLevel(3), to.queuePair.number());
    AddressVector back = to.next().replyPath();
    assertThat(List.<Object>of(back.lid(), back.serviceLevel(), back.isGlobal()))
        .containsExactly(net.lid("H0"), 3, false);
    assertThat(to.region.segment().get(JAVA_BYTE, 0)).isZero();

    Gid gid = net.device("H7").port().gids().getFirst().gid();
    from.send(AddressVector.to(gid).withLid(net.lid("H7")), to.queuePair.number());
    back = to.next().replyPath();
    assertThat(to.region.segment().asSlice(24, 16).toArray(JAVA_BYTE)).isEqualTo(gid.toBytes());
    to.send(back, from.queuePair.number());
    assertThat(from.next().replyPath().destination()).isEqualTo(gid);

    assertThatThrownBy(() -> from.send(AddressVector.to(gid), 2)).hasMessageContaining("no LID");
  }

  @Test
  void aProgramCannotSendToQp0AndAnUnknownLidIsCounted() {
    UdEnd from = new UdEnd(net.device("H0"), 0);
    from.send(AddressVector.toLid(999), 2);
    until(() -> assertThat(net.counter("L0", 1, PortCounter.RCV_SWITCH_RELAY_ERRORS)).isEqualTo(1));
    from.send(AddressVector.toLid(net.lid("H1")), 0);
    until(() -> assertThat(net.counter("H0", 1, PortCounter.XMIT_DISCARDS)).isEqualTo(1));
  }

  @Test
  void aRoutingLoopEndsAfter64Hops() throws IOException {
    int lid = net.lid("H7");
    int source = net.lid("H0");
    route("L0", lid, 3);
    route("S0", lid, 2);
    route("L1", lid, 4);
    route("S1", lid, 1);
    AtomicInteger laps = new AtomicInteger();
    // The port's counter would also see whatever the subnet manager still has to say.
    net.fabric
        .loop()
        .run(
            () ->
                net.node("S0")
                    .link(2)
                    .observe(
                        (bytes, offset, _) -> {
                          Lrh lrh = new Lrh().wrap(bytes, offset);
                          if (lrh.destinationLid() == lid && lrh.sourceLid() == source) {
                            laps.incrementAndGet();
                          }
                        }));
    new UdEnd(net.device("H0"), 0).send(AddressVector.toLid(lid), 2);
    until(() -> assertThat(net.counter("L0", 4, PortCounter.RCV_SWITCH_RELAY_ERRORS)).isEqualTo(1));
    assertThat(laps).hasValue(16);
  }

  @Test
  void aMulticastStormDiesOut() throws Exception {
    for (String name : SWITCHES) {
      byte[] info = switchInfo(name);
      SmpFields.SwitchInfo.MULTICAST_FDB_TOP.set(info, 0xC040);
      net.smp("H0", name, Mad.METHOD_SET, SmpFields.SWITCH_INFO, 0, info, 0);
      net.smp(
          "H0",
          name,
          Mad.METHOD_SET,
          SmpFields.MULTICAST_FORWARDING_TABLE,
          2,
          new byte[] {0, 0b11110},
          0);
    }
    Gid group = new Gid(0xFF12L << 48, 1);
    UdEnd member = new UdEnd(net.device("H7"), 0);
    member.queuePair.attachMulticast(group);
    new UdEnd(net.device("H0"), 0)
        .send(AddressVector.to(group).withLid(0xC040), QueuePair.MULTICAST);
    assertThat(member.next().length()).isEqualTo(140);
    until(
        () ->
            assertThat(net.fabric.loop().call(() -> net.fabric.loop().packetsInFlight())).isZero());
    assertThat(net.counter("L0", 3, PortCounter.RCV_SWITCH_RELAY_ERRORS)).isPositive();
  }

  @Test
  void aPortTellsItsProgramWhenItsLinkGoesAndComes() throws Exception {
    Device device = net.device("H3");
    while (device.nextEvent(Duration.ZERO).isPresent()) {}
    net.fabric.loop().run(() -> net.node("L1").link(2).pull(true));
    assertThat(device.nextEvent(Running.PATIENCE).orElseThrow().type())
        .isEqualTo(AsyncEvent.Type.PORT_ERROR);
    assertThatThrownBy(() -> device.connect(InetSocketAddress.createUnresolved("H0", 1)))
        .hasMessageContaining("H3 has no link");
    net.fabric.loop().run(() -> net.node("L1").link(2).pull(false));
    until(
        () ->
            assertThat(device.nextEvent(Duration.ZERO).map(AsyncEvent::type))
                .contains(AsyncEvent.Type.PORT_ACTIVE));
  }
}
