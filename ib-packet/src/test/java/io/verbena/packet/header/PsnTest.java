package io.verbena.packet.header;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** PSNs compare modulo 2^24, with at most 2^23 outstanding. The model here uses no bit tricks. */
class PsnTest {
  private static final int SPACE = 16_777_216;
  private static final int HALF = SPACE / 2;
  private static final int[] PSNS =
      IntStream.concat(
              IntStream.of(0, 1, 2, HALF - 1, HALF, HALF + 1, SPACE - 2, SPACE - 1),
              new Random(1).ints(100, 0, SPACE))
          .toArray();

  @Test
  void addingWrapsBothWays() {
    for (int psn : PSNS) {
      for (int count : PSNS) {
        assertThat(Psn.add(psn, count)).isEqualTo((psn + count) % SPACE);
        assertThat(Psn.add(psn, -count)).isEqualTo((psn - count + SPACE) % SPACE);
      }
    }
  }

  @Test
  void stepsGoForwardAndDistanceTakesTheShortWay() {
    for (int base : PSNS) {
      for (int psn : PSNS) {
        int steps = psn >= base ? psn - base : SPACE - base + psn;
        assertThat(Psn.stepsFrom(base, psn)).isEqualTo(steps);
        assertThat(Psn.distance(psn, base)).isEqualTo(steps < HALF ? steps : steps - SPACE);
      }
    }
  }

  @Test
  void aMessageTakesOnePsnForEachMtuAndAtLeastOne() {
    for (int mtu = 256; mtu <= 4096; mtu *= 2) {
      for (long length : new long[] {0, 1, mtu - 1, mtu, mtu + 1, 2L * mtu, 1L << 31}) {
        int packets = 1;
        for (long left = length; left > mtu; left -= mtu) {
          packets++;
        }
        assertThat(Psn.packets(length, mtu)).as("%d at %d", length, mtu).isEqualTo(packets);
      }
    }
  }
}
