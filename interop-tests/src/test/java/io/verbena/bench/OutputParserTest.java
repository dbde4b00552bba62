package io.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;

class OutputParserTest {
  private static final String PERF =
      """
      verbena: a caveat
      {"gbit_per_s":12.5,"listener_packets_sent":10,"listener_packets_received":190,\
      "listener_allocated_bytes":50,"packets_sent":300,"packets_received":100,"allocated_bytes":40}
      """;

  @Test
  void aJsonFieldIsFoundByItsWholeName() {
    assertThat(OutputParser.jsonNumber(PERF, "gbit_per_s")).isEqualTo(12.5);
    assertThat(OutputParser.jsonNumber(PERF, "packets_sent")).isEqualTo(300);
  }

  @Test
  void allocationIsSharedAmongThePacketsOfTheSameEnd() {
    assertThat(OutputParser.bytesPerPacket(PERF, "")).isEqualTo(0.1);
    assertThat(OutputParser.bytesPerPacket(PERF, "listener_")).isEqualTo(0.25);
  }

  @Test
  void perftestAndQperfAreReadByColumnAndUnit() {
    String perftest =
        " #bytes #iterations  t_min\n 2       60000     19.26   4232.13   37.35 \t 41.50\n";
    assertThat(OutputParser.perftestColumn(perftest, 5)).isEqualTo(41.5);
    assertThat(OutputParser.qperfMicroseconds("tcp_lat:\n    latency  =  16.1 us\n"))
        .isEqualTo(16.1);
    assertThat(OutputParser.qperfMicroseconds("tcp_lat:\n    latency  =  1.5 ms\n"))
        .isEqualTo(1500);
  }

  @Test
  void aQueuePairsMemoryIsHeapPlusNative() {
    String output = "{\"queue_pairs\":10,\"heap_bytes\":40960,\"native_bytes\":5120}";
    assertThat(OutputParser.kibibytesPerQueuePair(output)).isEqualTo(4.5);
  }

  @Test
  void iperf3IsReadAtTheReceiver() {
    String output =
        """
        [ ID] Interval           Transfer     Bitrate         Retr
        [  5]   0.00-1.00   sec  3.10 GBytes  26597 Mbits/sec   68             sender
        [  5]   0.00-1.00   sec  3.10 GBytes  26500 Mbits/sec                  receiver

        iperf Done.
        """;
    assertThat(OutputParser.iperf3Gigabits(output)).isEqualTo(26.5);
  }

  @Test
  void ucxIsReadAtItsOverallMessageRate() {
    String output =
        """
        |     Test     | # iterations | 50.0%ile | average | overall |  average |  overall |
                  100000      5.967     8.378     8.378        7.29       7.29      119000      119360
        [1700000000.123456] [host:42:0]  tcp_ep.c:1 UCX  WARN  closed fd 7
        """;
    assertThat(OutputParser.lastNumber(output)).isEqualTo(119_360);
  }

  @Test
  void aNumberMayStandAlone() {
    assertThat(OutputParser.lastNumber("2.750\n")).isEqualTo(2.75);
    assertThat(OutputParser.lastNumber("1.0E-4")).isEqualTo(0.0001);
  }

  @Test
  void aMissingNumberIsAnErrorThatShowsTheOutput() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> OutputParser.lastNumber("no reply from 10"))
        .withMessageContaining("no reply from 10");
  }

  @Test
  void cpuTimeIsUserPlusSystemWhateverTheProcessIsCalled() {
    String stat = "7 (a) b 1) S 1 7 7 0 -1 4194560 9000 80 0 0 120 34 5 6 20 0 18 0 100\n";
    assertThat(OutputParser.cpuTicks(stat)).isEqualTo(154);
  }

  @Test
  void allowedCoresComeInRanges() {
    assertThat(OutputParser.allowedCores("Cpus_allowed:\t3a\nCpus_allowed_list:\t1,3-5\n"))
        .containsExactly(1, 3, 4, 5);
  }
}
