package io.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class ResultTest {
  @Test
  void theMedianIsTheMiddleSampleOrTheMeanOfTheMiddleTwo() {
    assertThat(Summary.of(DoubleStream.of(9, 1, 2))).isEqualTo(new Summary(2, 1, 9));
    assertThat(Summary.of(DoubleStream.of(9, 1, 2, 4))).isEqualTo(new Summary(3, 1, 9));
    assertThat(Summary.of(DoubleStream.of(7))).isEqualTo(new Summary(7, 7, 7));
  }

  @Test
  void aRowShowsMediansRatioSpreadAndTarget() {
    Result result = result("run-write", List.of(12.0, 1.0, 13.456), List.of(40.0, 20.0, 19.0));

    assertThat(new Table(List.of(result)).toString().replaceAll(" +", " "))
        .endsWith("| 12 (1-13.5) | iperf3 20 (19-40) | 0.6 (0.05-0.708) | >= 0.6 | met |");
  }

  @Test
  void aRatioThatOnlyRoundsToItsTargetMissesIt() {
    assertThat(new Table(List.of(result("run-write", 11.9999, 20))).toString()).contains("MISSED");
  }

  @Test
  void latencyIsToBeLow() {
    assertThat(result("run-latency", 10, 4).isMet()).isTrue();
    assertThat(result("run-latency", 10.1, 4).isMet()).isFalse();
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
        new Plot(List.of(result("write", 1, 2), result("run-latency", 5, 4), result("idle", 0, 0)))
            .toString();

    assertThat(svg.lines().filter(line -> line.startsWith("<circle")))
        .satisfiesExactly(
            halfAsFast -> assertThat(halfAsFast).contains("cx='390'", "fill='white'"),
            twiceAsGood -> assertThat(twiceAsGood).contains("cx='590'").doesNotContain("white"));
    assertThat(svg).contains("1.25, target &lt;= 2.5");
  }

  private static Result result(String name, double verbena, double peer) {
    return result(name, List.of(verbena), List.of(peer));
  }

  private static Result result(String name, List<Double> verbena, List<Double> peer) {
    Row row = Rows.named(name).getFirst();
    return Result.of(row, figure -> figure.equals(row.verbena()) ? verbena : peer);
  }
}
