package io.verbena.packet.header;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SyndromeTest {
  private static final int[] CREDITS = {
    0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048,
    3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768
  };

  private static final int[] RNR_MICROSECONDS = {
    655360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280, 1920, 2560, 3840, 5120,
    7680, 10240, 15360, 20480, 30720, 40960, 61440, 81920, 122880, 163840, 245760, 327680, 491520
  };

  @Test
  void creditCodesFollowTheTable() {
    for (int code = 0; code < CREDITS.length; code++) {
      assertThat(AethSyndrome.credits(code)).as("code %d", code).isEqualTo(CREDITS[code]);
    }
  }

  @Test
  void anAckAdvertisesTheMostThatDoesNotOverstate() {
    int code = 0;
    for (int receives = 0; receives < 70_000; receives++) {
      if (code + 1 < CREDITS.length && CREDITS[code + 1] == receives) {
        code++;
      }
      assertThat(AethSyndrome.ack(receives)).isEqualTo(code);
    }
    assertThat(AethSyndrome.ack(Integer.MAX_VALUE)).isEqualTo(30);
  }

  @Test
  void code31MeansThatCreditsAreNotCounted() {
    assertThat(AethSyndrome.ack(AethSyndrome.NO_CREDITS)).isEqualTo(31);
    assertThat(AethSyndrome.credits(31)).isEqualTo(AethSyndrome.NO_CREDITS);
  }

  @Test
  void rnrTimersFollowTheTable() {
    for (int code = 0; code < 32; code++) {
      int syndrome = AethSyndrome.rnrNak(code);
      assertThat(syndrome).isEqualTo(0x20 + code);
      assertThat(AethSyndrome.kind(syndrome)).isEqualTo(AethSyndrome.RNR_NAK);
      assertThat(AethSyndrome.rnrDelayNanos(syndrome)).isEqualTo(1000L * RNR_MICROSECONDS[code]);
    }
  }
}
