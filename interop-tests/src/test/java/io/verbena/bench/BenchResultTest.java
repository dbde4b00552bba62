package io.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class BenchResultTest {
  @Test
  void theMedianIsTheMiddleSampleOrTheMeanOfTheMiddleTwo() {
    assertThat(MedianAndRange.of(DoubleStream.of(9, 1, 2))).isEqualTo(new MedianAndRange(2, 1, 9));
    assertThat(MedianAndRange.of(DoubleStream.of(9, 1, 2, 4)))
        .isEqualTo(new MedianAndRange(3, 1, 9));
    assertThat(MedianAndRange.of(DoubleStream.of(7))).isEqualTo(new MedianAndRange(7, 7, 7));
  }

  @Test
  void aRowShowsMediansRatioSpreadAndTarget() {
    BenchResult result = result("run-write", List.of(12.0, 1.0, 13.456), List.of(40.0, 20.0, 19.0));

    assertThat(new ResultTable(List.of(result)).toString().replaceAll(" +", " "))
        .endsWith("| 12 (1-13.5) | iperf3 20 (19-40) | 0.6 (0.05-0.708) | >= 0.75 | MISSED |");
    assertThat(new ResultTable(List.of(result)).withoutTargets()).endsWith("| 0.6 (0.05-0.708) |");
  }

  @Test
  void aRatioThatOnlyRoundsToItsTargetMissesIt() {
    assertThat(new ResultTable(List.of(result("run-write", 14.9999, 20))).toString())
        .contains("MISSED");
  }

  @Test
  void latencyIsToBeLow() {
    assertThat(result("run-latency", 13, 10).isMet()).isTrue();
    assertThat(result("run-latency", 13.1, 10).isMet()).isFalse();
  }

  @Test
  void aRowWithNoPeerIsJudgedByItself() {
    assertThat(result("idle", 0.9, 0).isMet()).isTrue();
    assertThat(result("idle", 1, 0).isMet()).isFalse();
    assertThat(result("idle", Double.NaN, 0).isMet()).isFalse();
  }

  @Test
  void thePlotPutsBetterToTheRightAndLeavesOutRowsWithNoPeer() {
    String svg =
        new RatioPlot(
                List.of(result("write", 1, 2), result("run-latency", 2, 4), result("idle", 0, 0)))
            .toString();

    assertThat(svg.lines().filter(line -> line.startsWith("<circle")))
        .satisfiesExactly(
            halfAsFast -> assertThat(halfAsFast).contains("cx='390'", "fill='white'"),
            twiceAsGood -> assertThat(twiceAsGood).contains("cx='590'").doesNotContain("white"));
    assertThat(svg).contains("0.5 × qperf tcp_lat");
  }

  private static BenchResult result(String name, double verbena, double peer) {
    return result(name, List.of(verbena), List.of(peer));
  }

  private static BenchResult result(String name, List<Double> verbena, List<Double> peer) {
    BenchRow row = BenchRows.named(name).getFirst();
    return BenchResult.of(row, figure -> figure.equals(row.verbena()) ? verbena : peer);
  }
}
