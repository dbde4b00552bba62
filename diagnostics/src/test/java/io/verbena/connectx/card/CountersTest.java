package io.verbena.connectx.card;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CountersTest {
  private static NicCounter moved(String name, String from, String to) throws IOException {
    return sample(name, to)
        .since(sample(name, from), Optional.of(Duration.ofSeconds(2)))
        .getFirst();
  }

  private static NicCounterSample sample(String name, String value) throws IOException {
    return name.contains("/")
        ? NicCounterSample.parse("", "mlx5_0/ports/1/" + name + ":" + value)
        : NicCounterSample.parse(name + ": " + value, "");
  }

  @Test
  void ratesKnowWhatEachCounterCounts() throws IOException {
    assertThat(moved("rx_bytes_phy", "0", "250000000").gbitPerS()).contains(1.0);
    assertThat(moved("counters/port_xmit_data", "0", "250000000").gbitPerS()).contains(4.0);
    assertThat(moved("rx_64_bytes_phy", "0", "8").gbitPerS()).isEmpty();
    assertThat(moved("tx_bytes", "18446744073709551605", "18446744073709551615").perSecond())
        .contains(5.0);
  }

  @ParameterizedTest
  @CsvSource({
    "rx_discards_phy, DISCARD",
    "tx_prio3_pause, PAUSE",
    "rx_crc_errors_phy, CRC",
    "hw_counters/packet_seq_err, SEQUENCE"
  })
  void troubleIsExplainedOnlyWhileItRises(String name, ErrorCounterAdvice.Kind kind)
      throws IOException {
    assertThat(moved(name, "5", "6").trouble().map(ErrorCounterAdvice::kind)).contains(kind);
    assertThat(moved(name, "5", "5").trouble()).isEmpty();
  }

  @Test
  void aCounterThatFellHasNoRate() throws IOException {
    NicCounter counter = moved("rx_packets", "900", "7");

    assertThat(counter.reset()).isTrue();
    assertThat(counter.perSecond()).isEmpty();
  }

  @Test
  void whatCouldBeMisreadIsRefused() {
    assertThatIOException()
        .isThrownBy(() -> sample("rx_packets", "1,234"))
        .withMessageContaining("plain digits");
    assertThatIOException()
        .isThrownBy(() -> NicCounterSample.parse("rx_packets: 1\nrx_packets: 2", ""))
        .withMessageContaining("two samples");
    assertThatIOException()
        .isThrownBy(() -> NicCounterSample.parse("", "a/fw_ver 1\nb/fw_ver 1"))
        .withMessageContaining("2 devices");
  }
}
