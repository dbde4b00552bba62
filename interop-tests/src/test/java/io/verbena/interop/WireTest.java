package io.verbena.interop;

import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.interop.testbed.Direction.RXE_TO_VERBENA;
import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.Capture;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.IpVersion;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.QpPair;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.FrameDecoder;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.SendRequest.Kind;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What Verbena puts on the wire, as tshark and the frame decoder see it. */
@AgainstRxe
class WireTest {
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  private Path directory;

  @ParameterizedTest
  @EnumSource
  void everyKindOfPacketIsWellFormed(LinkVariant link, RxeTestbed testbed) {
    try (Capture capture = testbed.capture(link.family(), directory.resolve("ours.pcap"));
        Peers peers = testbed.peers(link)) {
      sendEveryKindOfPacket(peers);
      List<CapturedFrame> frames = capture.awaitAllFrom(peers.verbena());

      String flagged = "_ws.malformed || _ws.expert || !infiniband || udp.checksum.status != 1";
      assertThat(capture.tshark(flagged, "frame.number", "_ws.col.Info", "_ws.expert.message"))
          .as("frames that tshark flags in %s", directory)
          .isEmpty();
      assertThat(Set.copyOf(capture.tshark("infiniband", "infiniband.bth.opcode")))
          .as("every RC opcode from SEND FIRST to FETCH ADD, and UD SEND ONLY")
          .containsExactlyInAnyOrderElementsOf(
              IntStream.concat(IntStream.rangeClosed(0x00, 0x14), IntStream.of(0x64))
                  .mapToObj(Integer::toString)
                  .toList());
      assertThat(capture.tshark("infiniband.mad", "infiniband.mad.attributeid"))
          .as("REQ, REJ, REP, RTU, DREQ and DREP")
          .contains("0x0010", "0x0012", "0x0013", "0x0014", "0x0015", "0x0016");
      assertIcrcsHold(frames, link);
    }
  }

  private static void sendEveryKindOfPacket(Peers peers) {
    for (Direction direction : Direction.values()) {
      TransferVerifier transfers =
          new TransferVerifier(peers.connect(direction, ConnectionAttributes.DEFAULT));
      transfers.moveEachWay(0, 1, MTU, 70 * MTU + 2);
      transfers.atomics(1);
    }
    provokeNak(peers, Kind.SEND, CompletionStatus.RNR_RETRY_EXCEEDED);
    provokeNak(peers, Kind.WRITE, CompletionStatus.REMOTE_ACCESS_ERROR);
    RpingTest.pingRxe(peers, ConnectionAttributes.DEFAULT);
    RpingTest.pingVerbena(peers);
    String toNoListener = "rping -c -C 1 -a " + peers.verbena().address();
    assertThat(peers.rxe().start(toNoListener).awaitEnd().output()).contains("REJECTED");
  }

  /** Has rxe make a request for which Verbena has no receive and no region. */
  private static void provokeNak(Peers peers, Kind kind, CompletionStatus status) {
    Qp rxe =
        peers.connect(RXE_TO_VERBENA, ConnectionAttributes.DEFAULT.withRnrRetry(0)).requester();
    PeerMemory memory = peers.rxe().register(8);
    rxe.expect(rxe.post(PeerRequest.of(kind, memory, memory)), status);
  }

  private static void assertIcrcsHold(List<CapturedFrame> frames, LinkVariant link) {
    Set<Short> ids = new HashSet<>();
    for (CapturedFrame frame : frames) {
      assertThat(FrameDecoder.decode(frame))
          .as("frame %d", frame.number())
          .isInstanceOfSatisfying(
              DecodedFrame.Transport.class,
              packet -> {
                assertThat(packet.icrcHolds()).as("the ICRC of frame %d", frame.number()).isTrue();
                ids.add(frame.bytes().getShort(packet.routeOffset() + 4));
              });
    }
    if (link.family() == IpVersion.IPV4 && link.io() != IoMode.NIO) {
      assertThat(ids).as("the IPv4 IDs that trains give").contains((short) 0, (short) 1, (short) 9);
    }
  }

  @ParameterizedTest
  @EnumSource
  void eachConnectionsTrafficClassAndHopLimitReachTheIpHeader(
      LinkVariant link, RxeTestbed testbed) {
    try (Capture capture = testbed.capture(link.family(), directory.resolve("ours.pcap"));
        Peers peers = testbed.peers(link)) {
      QpPair requests =
          peers.connect(VERBENA_TO_RXE, ConnectionAttributes.DEFAULT.withIpHeader(0x6A, 33));
      QpPair responses =
          peers.connect(RXE_TO_VERBENA, ConnectionAttributes.DEFAULT.withIpHeader(0xB8, 200));
      for (int size : new int[] {1, 5 * MTU}) {
        new TransferVerifier(requests).moveEachWay(size);
        new TransferVerifier(responses).moveEachWay(size);
      }
      RpingTest.pingRxe(peers, ConnectionAttributes.DEFAULT.withIpHeader(0x20, 9));
      capture.awaitAllFrom(peers.verbena());

      int first = requests.responder().number();
      int second = responses.requester().number();
      assertThat(ipHeaders(capture, link, "== " + first)).containsOnly(expected(link, 0x6A, 33));
      assertThat(ipHeaders(capture, link, "== " + second)).containsOnly(expected(link, 0xB8, 200));
      assertThat(ipHeaders(capture, link, "not in {1, %d, %d}".formatted(first, second)))
          .as("a connection that the connection manager made")
          .containsOnly(expected(link, 0x20, 9));
    }
  }

  /** With both ECN bits in its traffic class, rxe sends packets that count as marked. */
  @ParameterizedTest
  @EnumSource(names = {"EPOLL_IPV4", "IO_URING_IPV6"})
  void cnpsHaveDscp48AndTheRestOfTheirConnectionDoesNot(LinkVariant link, RxeTestbed testbed) {
    try (Capture capture = testbed.capture(link.family(), directory.resolve("ours.pcap"));
        Peers peers = testbed.peers(link)) {
      QpPair pair =
          peers.connect(
              RXE_TO_VERBENA, ConnectionAttributes.DEFAULT.withIpHeader(26 << 2 | 0b11, 64));
      new TransferVerifier(pair).move(Kind.WRITE, 5 * MTU);
      capture.awaitAllFrom(peers.verbena());

      String dscp = link.family() == IpVersion.IPV4 ? "ip.dsfield.dscp" : "ipv6.tclass.dscp";
      assertThat(capture.tshark("infiniband.bth.destqp != 1", "infiniband.bth.opcode", dscp))
          .as("CNPs and ACKs")
          .containsOnly("129 48", "17 26");
    }
  }

  /**
   * DCQCN makes the packets ECT(0). NIO cannot set the hop limit, and its port says so: it leaves
   * with the namespace's default.
   */
  private static List<Integer> expected(LinkVariant link, int trafficClass, int hopLimit) {
    return List.of((trafficClass & ~0b11) | 0b10, link.io() == IoMode.NIO ? 64 : hopLimit);
  }

  /** The traffic class and hop limit of each packet whose destination queue pair passes a test. */
  private static List<List<Integer>> ipHeaders(Capture capture, LinkVariant link, String test) {
    String filter = "infiniband.bth.destqp " + test;
    List<String> rows =
        link.family() == IpVersion.IPV4
            ? capture.tshark(filter, "ip.dsfield", "ip.ttl")
            : capture.tshark(filter, "ipv6.tclass", "ipv6.hlim");
    return rows.stream()
        .map(row -> Stream.of(row.split(" ")).map(Integer::decode).toList())
        .toList();
  }
}
