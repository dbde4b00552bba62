package io.verbena.nic.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;

class ChoosingTest {
  @Test
  void whatOnlySoftwareHasChoosesItAndSaysSo() throws IOException {
    try (Device device = Device.open(new DeviceOptions().loopback().udpPort(0))) {
      assertThat(device.choice().isHardware()).isFalse();
      assertThat(device.choice().reason()).contains("loopback address");
    }
    assertThat(Device.choose(new DeviceOptions().pkeys(0x8001)).reason()).contains("P_Key");
  }

  @Test
  void aCardWithWhatOnlySoftwareHasIsAnError() {
    assertThatThrownBy(() -> Device.open(new DeviceOptions().device("mlx5_0").udpPort(5000)))
        .isInstanceOf(IOException.class)
        .hasMessage("Cannot open mlx5_0: only the software device has a UDP port other than 4791.");
  }

  @Test
  void hardwareThatIsAbsentIsAnError() {
    assertThatThrownBy(() -> Device.open(new DeviceOptions().device("absent9:1")))
        .isInstanceOf(IOException.class)
        .hasMessageMatching(
            "There is no RDMA device 'absent9'.*|libibverbs.so.1 cannot be loaded.*");
    DeviceOptions anyCard =
        new DeviceOptions().address(InetAddress.ofLiteral("127.0.0.77")).io(IoMode.LIBIBVERBS);
    assertThatThrownBy(() -> Device.open(anyCard))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("needs hardware");
  }
}
