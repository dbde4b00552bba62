package io.verbena.interop;

import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.interop.testbed.Direction.RXE_TO_VERBENA;
import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static io.verbena.verbs.QueuePairType.UC;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.Peer;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.RxeGuest;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.MadMessage;
import io.verbena.verbs.SendRequest.Kind;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Verbena's MADs, as the kernel's MAD layer and its RMPP judge them. Over IPv6 only. The guest's
 * messages are laid out here, so that a mistake in Verbena's formats cannot cancel itself.
 */
@AgainstRxe
class ManagementTest {
  private static final int PERFORMANCE_CLASS = 0x04;
  private static final int PORT_COUNTERS = 0x12;
  private static final int VENDOR_CLASS = 0x3A;
  private static final int OUI = 0x02ABCD;
  private static final int ATTRIBUTE = 0xFF10;
  private static final int TRANSACTION = 0x1234;
  private static final int VENDOR_DATA_AT = 40;
  private static final Duration WAIT = Duration.ofSeconds(10);

  @Test
  void linuxReadsThePortCounters(RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV6)) {
      new TransferVerifier(peers.connect(UC, VERBENA_TO_RXE, ConnectionAttributes.DEFAULT))
          .move(Kind.SEND, 5 * MTU);
      new TransferVerifier(peers.connect(UC, RXE_TO_VERBENA, ConnectionAttributes.DEFAULT))
          .move(Kind.SEND, 3 * MTU);
      RxeGuest.Agent agent = peers.rxe().registerAgent(PERFORMANCE_CLASS, 0, 0);
      byte[] get = mad(256, PERFORMANCE_CLASS, MadMessage.GET, TRANSACTION, PORT_COUNTERS).array();
      get[65] = 1; // PortSelect

      agent.send(peers.verbena(), get, WAIT);

      ByteBuffer response = ByteBuffer.wrap(agent.receive());
      assertHeader(response, MadMessage.GET_RESPONSE, PORT_COUNTERS);
      assertThat(response.get(65)).as("PortSelect").isOne();
      // Data is in words, from BTH to ICRC. The Get itself is counted after it is served.
      int words = (12 + MTU + 4) / 4;
      assertThat(response.getInt(88)).as("PortXmitData").isEqualTo(5 * words);
      assertThat(response.getInt(92)).as("PortRcvData").isEqualTo(3 * words);
      assertThat(response.getInt(96)).as("PortXmitPkts").isEqualTo(5);
      assertThat(response.getInt(100)).as("PortRcvPkts").isEqualTo(3);
    }
  }

  /** A segment holds 216 bytes, and Linux opens its window by 64 segments. */
  @ParameterizedTest
  @CsvSource({"432, 217", "40001, 50003"})
  void linuxRequestsAndVerbenaRespondsByRmpp(int asked, int answered, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV6)) {
      peers.verbena().registerAgent(VENDOR_CLASS, OUI);
      RxeGuest.Agent agent = peers.rxe().registerAgent(VENDOR_CLASS, OUI, 0);

      agent.send(peers.verbena(), rmpp(MadMessage.GET, TRANSACTION, Payloads.of(asked)), WAIT);
      assertThat(peers.verbena().serveMad(Payloads.of(answered))).isEqualTo(Payloads.of(asked));

      byte[] response = agent.receive();
      assertHeader(ByteBuffer.wrap(response), MadMessage.GET_RESPONSE, ATTRIBUTE);
      assertThat(data(response)).isEqualTo(Payloads.of(answered));
    }
  }

  @ParameterizedTest
  @CsvSource({"432, 217", "40001, 50003"})
  void verbenaRequestsAndLinuxRespondsByRmpp(int asked, int answered, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV6)) {
      peers.verbena().registerAgent(VENDOR_CLASS, OUI);
      RxeGuest.Agent agent = peers.rxe().registerAgent(VENDOR_CLASS, OUI, MadMessage.GET);

      var response =
          CompletableFuture.supplyAsync(
              () -> peers.verbena().requestMad(peers.rxe(), ATTRIBUTE, Payloads.of(asked)));
      byte[] request = agent.receive();
      long transaction = ByteBuffer.wrap(request).getLong(8);
      agent.send(
          peers.verbena(),
          rmpp(MadMessage.GET_RESPONSE, transaction, Payloads.of(answered)),
          Duration.ZERO);

      assertThat(response).succeedsWithin(Peer.PATIENCE).isEqualTo(Payloads.of(answered));
      assertHeader(ByteBuffer.wrap(request), MadMessage.GET, ATTRIBUTE);
      assertThat(data(request)).isEqualTo(Payloads.of(asked));
    }
  }

  private static ByteBuffer mad(
      int length, int managementClass, int method, long transaction, int attribute) {
    return ByteBuffer.allocate(length)
        .put(new byte[] {1, (byte) managementClass, 1, (byte) method})
        .putLong(8, transaction)
        .putShort(16, (short) attribute);
  }

  /** The kernel fills in the RMPP header, given version 1, type DATA and the active flag. */
  private static byte[] rmpp(int method, long transaction, byte[] data) {
    return mad(VENDOR_DATA_AT + data.length, VENDOR_CLASS, method, transaction, ATTRIBUTE)
        .put(24, new byte[] {1, 1, 1})
        .putInt(36, OUI)
        .put(VENDOR_DATA_AT, data)
        .array();
  }

  private static byte[] data(byte[] message) {
    return Arrays.copyOfRange(message, VENDOR_DATA_AT, message.length);
  }

  private static void assertHeader(ByteBuffer mad, int method, int attribute) {
    assertThat(mad.get(3)).as("method").isEqualTo((byte) method);
    assertThat(mad.getShort(4)).as("status").isZero();
    assertThat(mad.getShort(16)).as("attribute").isEqualTo((short) attribute);
  }
}
