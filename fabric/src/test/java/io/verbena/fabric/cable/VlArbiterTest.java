package io.verbena.fabric.cable;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class VlArbiterTest {
  private final VlArbiter arbiter = new VlArbiter();

  private String order(int ready, int packets, int bytes) {
    StringBuilder lanes = new StringBuilder();
    for (int packet = 0; packet < packets; packet++) {
      lanes.append(arbiter.pick(ready));
      arbiter.sent(bytes);
    }
    return lanes.toString();
  }

  @Test
  void lanesShareByWeightAndAPacketMayOverdrawIt() {
    arbiter.low().set(new byte[] {0, 16, 1, 48, 2, 1});
    assertThat(order(0b111, 10, 1024)).isEqualTo("1112011120");
  }

  @Test
  void aLaneWithNothingReadyGivesUpItsTurn() {
    arbiter.low().set(new byte[] {0, 16, 1, 48, 2, 1});
    assertThat(order(0b101, 4, 1024)).isEqualTo("2020");
  }

  @Test
  void theHighTableLetsALowPacketInAtItsLimit() {
    arbiter.high().set(new byte[] {3, 4});
    arbiter.low().set(new byte[] {0, 4});
    assertThat(order(0b1001, 4, 2048)).isEqualTo("3030");
    arbiter.highLimit(1);
    assertThat(order(0b1001, 8, 2048)).isEqualTo("33303330");
    arbiter.highLimit(255);
    assertThat(order(0b1001, 2000, 2048)).doesNotContain("0");
  }

  @Test
  void aLaneThatNoTableNamesIsNotServed() {
    arbiter.low().set(new byte[] {0, 4, 1, 0});
    assertThat(arbiter.pick(0b10)).isEqualTo(-1);
  }
}
