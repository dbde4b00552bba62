package io.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class TableTest {
  @Test
  void theMedianIsTheMiddleSampleOrTheMeanOfTheMiddleTwo() {
    assertThat(Summary.of(DoubleStream.of(9, 1, 2))).isEqualTo(new Summary(2, 1, 9));
    assertThat(Summary.of(DoubleStream.of(9, 1, 2, 4))).isEqualTo(new Summary(3, 1, 9));
    assertThat(Summary.of(DoubleStream.of(7))).isEqualTo(new Summary(7, 7, 7));
  }

  @Test
  void aRowShowsMediansSpreadRatioAndTarget() {
    Table table = table("write", new Summary(12, 1, 13.456), new Summary(20, 19, 40));

    assertThat(table.toString().replaceAll(" +", " "))
        .endsWith(
            "| 64 KiB WRITE | Gbit/s | 12 (1-13.5) | iperf3 20 (19-40) | 0.6 | >= 0.6 | met |");
    assertThat(table.allMet()).isTrue();
  }

  @Test
  void aRatioThatOnlyRoundsToItsTargetMissesIt() {
    Table table = table("write", steady(11.9999), steady(20));

    assertThat(table.toString()).contains("MISSED");
    assertThat(table.allMet()).isFalse();
  }

  @Test
  void latencyIsToBeLow() {
    assertThat(table("latency", steady(6), steady(3)).allMet()).isTrue();
    assertThat(table("latency", steady(6.1), steady(3)).allMet()).isFalse();
  }

  @Test
  void aRowWithNoPeerIsJudgedByItself() {
    assertThat(table("idle", steady(0.9), steady(0)).allMet()).isTrue();
    assertThat(table("idle", steady(1), steady(0)).allMet()).isFalse();
    assertThat(table("idle", steady(Double.NaN), steady(0)).allMet()).isFalse();
  }

  private static Summary steady(double value) {
    return new Summary(value, value, value);
  }

  private static Table table(String name, Summary verbena, Summary peer) {
    Row row = Rows.named(name).getFirst();
    return new Table(List.of(row), figure -> figure.equals(row.verbena()) ? verbena : peer);
  }
}
