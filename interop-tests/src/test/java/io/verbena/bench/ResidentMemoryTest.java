package io.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ResidentMemoryTest {
  @Test
  void aLeakShowsAsItsGrowthOverHalfOfTheTime() {
    assertThat(ResidentMemory.growth(samples(second -> 100 + second))).isEqualTo(40);
  }

  @Test
  void warmingUpAndPassingPeaksAreNoGrowth() {
    List<Double> samples = samples(second -> second < 20 ? second : second > 68 ? 500 : 100);

    assertThat(ResidentMemory.growth(samples)).isZero();
  }

  @Test
  void aDaemonThatIsGoneFailsTheSoak() {
    assertThatIOException()
        .isThrownBy(new ResidentMemory(Integer.MAX_VALUE)::sample)
        .withMessageContaining("has died");
  }

  private static List<Double> samples(IntToDoubleFunction mebibytes) {
    return IntStream.range(0, 80).mapToDouble(mebibytes).boxed().toList();
  }
}
