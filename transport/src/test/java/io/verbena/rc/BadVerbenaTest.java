package io.verbena.rc;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.ReportEth;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.VendorMad;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.Counter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer that claims Verbena's extensions, and then breaks their rules. */
class BadVerbenaTest extends RcBench {
  /** The latest question, as an answer that offers all that was offered. */
  private Mad answer() throws InterruptedException {
    peer.settle();
    return ScriptedPeer.madOf(peer.questions.getLast()).set(Mad.METHOD, 0x81);
  }

  private void sendFourPackets() throws InterruptedException {
    connect();
    peer.sendMad(answer());
    end.qp.postSend(end.request(0, 4 * MTU).write(0, 0));
    peer.settle();
    peer.take();
  }

  private Packet report(int psn, int syndrome, String bitmap, long queueBytes) {
    Packet report =
        ScriptedPeer.packet(
            TransportService.RC,
            Operation.REPORT,
            end.qp.number(),
            psn,
            HexFormat.of().parseHex(bitmap));
    report.aeth().set(syndrome, 0);
    report.reportEth().set(ReportEth.NO_PROBE, 1, queueBytes, 0, 0, 1);
    return report;
  }

  @ParameterizedTest
  @CsvSource({
    "100, 0x1F, 70, 0", // It names PSN 104.
    "103, 0x1F, 80, 0",
    "100, 0x1F, 6000000001, 0",
    "100, 0x1F, 60, -1",
    "100, 0x60, 60, 0", // A NAK.
    "100, 0x62, 00, 0"
  })
  void aReportThatCannotBeTrueIsDroppedAndCounted(int psn, int syndrome, String bitmap, long queue)
      throws Exception {
    sendFourPackets();
    peer.send(report(psn, syndrome, bitmap, queue));
    assertThat(peer.device.counter(Counter.DROPPED_BAD_REPORT)).isEqualTo(1);
    assertThat(peer.heard()).isEmpty();
    assertThat(completions()).isEmpty();

    peer.send(report(100, 0x1F, "60", 0));
    assertThat(peer.heard()).startsWith("WRITE_MIDDLE 101");
    peer.send(report(103, 0x1F, "", 0));
    assertThat(completions()).containsExactly("0 SUCCESS");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "70", "f0"})
  void reportsThatNeverAcknowledgeEndWithTheProgramsRetries(String bitmap) throws Exception {
    sendFourPackets();
    for (int millis = 0; millis < 600; millis++) {
      peer.send(report(99, 0x1F, bitmap, 0));
      pass(1);
    }
    assertThat(completions()).containsExactly("0 RETRY_EXCEEDED");
    assertThat(peer.device.counter(Counter.RETRANSMITTED_PACKETS)).isLessThan(100);
  }

  @Test
  void soDoNaksThatNeverEnd() throws Exception {
    sendFourPackets();
    for (int millis = 0; millis < 700; millis++) {
      Packet nak =
          ScriptedPeer.packet(
              TransportService.RC, Operation.ACKNOWLEDGE, end.qp.number(), 100, new byte[0]);
      nak.aeth().set(AethSyndrome.NAK_PSN_SEQUENCE, 0);
      peer.send(nak);
      pass(1);
    }
    assertThat(completions()).containsExactly("0 RETRY_EXCEEDED");
    assertThat(peer.device.counter(Counter.RETRANSMITTED_PACKETS)).isLessThan(100);
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 1, Integer.MAX_VALUE})
  void nonsenseInAnAnswerIsLeftOut(int bufferBytes) throws Exception {
    connect();
    byte[] names =
        "\033[2J,,none,a-name-of-17-bytes,\377,timely".getBytes(StandardCharsets.ISO_8859_1);
    peer.sendMad(
        answer()
            .set(VendorMad.EXTENSIONS, -1L)
            .set(VendorMad.RECEIVE_BUFFER, bufferBytes)
            .set(
                VendorMad.CONGESTION_CONTROLS,
                Arrays.copyOf(names, VendorMad.CONGESTION_CONTROLS.bytes())));
    CongestionStatus status = end.qp.congestion().orElseThrow();
    assertThat(status.reason()).endsWith("the peer has timely.");
    assertThat(status.windowPackets()).isBetween(16, 64);
  }

  /** Opens a gap after one request, and sends {@code count} more. Returns how many were held. */
  private long leaveGap(End target, int count) throws InterruptedException {
    target.connectTo(AddressVector.to(ScriptedPeer.ADDRESS), ScriptedPeer.QPN, 100);
    peer.sendMad(answer());
    long before = peer.device.counter(Counter.HELD_PACKETS);
    Packet[] packets = new Packet[1 + count];
    Arrays.setAll(
        packets,
        index ->
            ScriptedPeer.packet(
                TransportService.RC,
                Operation.WRITE_ONLY,
                target.qp.number(),
                index == 0 ? 100 : 101 + index,
                new byte[0]));
    peer.send(packets);
    return peer.device.counter(Counter.HELD_PACKETS) - before;
  }

  @Test
  void heldPacketsAreBoundedAndTheirRoomComesBackWithTheQueuePair() throws Exception {
    End first = new End(peer.device, 8);
    assertThat(leaveGap(first, 9000)).isEqualTo(7679);
    assertThat(leaveGap(new End(peer.device, 8), 1000)).isEqualTo(8192 - 7679);
    assertThat(peer.device.counter(Counter.DROPPED_OUT_OF_SEQUENCE)).isEqualTo(10_000 - 8192);
    first.qp.close();
    assertThat(leaveGap(new End(peer.device, 8), 7679)).isEqualTo(7679);
  }

  @Test
  void soAreTheQueuesThatHoldThem() throws Exception {
    List<End> holders = new ArrayList<>();
    while (holders.size() < 256) {
      holders.add(new End(peer.device, 8));
      assertThat(leaveGap(holders.getLast(), 1)).isEqualTo(1);
    }
    assertThat(leaveGap(new End(peer.device, 8), 1)).isZero();
    holders.getFirst().qp.close();
    assertThat(leaveGap(new End(peer.device, 8), 1)).isEqualTo(1);
  }
}
