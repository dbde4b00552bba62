package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorCommandTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  @Test
  void anOpenDeviceAnswersEveryProbeWithNoMoreThanItGot() throws IOException {
    try (Device device = Device.open(new DeviceOptions().address(LOOPBACK).udpPort(0))) {
      Outcome outcome = Outcome.of("doctor 127.0.0.1 --udp-port " + device.port().udpPort());
      assertThat(outcome.out())
          .containsPattern("ok +reachability +A Verbena")
          .containsPattern("ok +loss +All of")
          .containsPattern("ok +NAT")
          .containsPattern("ok +path MTU +Packets of path MTU 4096")
          .containsPattern("ok +Linux +It is \\d")
          .containsPattern("ok +glibc +It is 2\\.")
          .contains("JDK", "buffers", "port 4791", "GSO", "io_uring", "providers", "Yama");
      assertThat(device.counter(Counter.BYTES_SENT))
          .isPositive()
          .isLessThanOrEqualTo(device.counter(Counter.BYTES_RECEIVED));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "224.0.0.1, name one host",
    "0.0.0.0, name one host",
    "--udp-port 4792, needs a HOST",
    "127.0.0.1 --udp-port 0, use 1 to 65535"
  })
  void aMistakeIsNamed(String arguments, String cause) {
    Outcome outcome = Outcome.of("doctor " + arguments);
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains(cause);
  }
}
