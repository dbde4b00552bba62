package io.verbena.sm.umad;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class LocalPortTest {
  private final HostIbPort ethernet = new HostIbPort("mlx5_0", 1, 0xa, false, true, false);
  private final HostIbPort unplugged = new HostIbPort("mlx5_1", 1, 0xb, true, false, false);
  private final HostIbPort linked = new HostIbPort("mlx5_2", 1, 0xc, true, true, false);
  private final List<HostIbPort> all = List.of(ethernet, unplugged, linked);

  @Test
  void ethernetPortsAreSkippedAndALinkIsPreferred() throws IOException {
    assertThat(HostIbPort.choose(all, 0)).isEqualTo(linked);
    assertThat(HostIbPort.choose(List.of(ethernet, unplugged), 0)).isEqualTo(unplugged);
    assertThat(HostIbPort.choose(all, 0xb)).isEqualTo(unplugged);
  }

  @Test
  void aRefusalListsThePortsThatThereAre() {
    assertThatIOException()
        .isThrownBy(() -> HostIbPort.choose(all, 0xa))
        .withMessageContaining("no InfiniBand port with GUID 0x000000000000000a")
        .withMessageContaining("mlx5_0 port 1 (0x000000000000000a, Ethernet), mlx5_1");
    assertThatIOException()
        .isThrownBy(() -> HostIbPort.choose(List.of(), 0))
        .withMessageContaining("ibsim-run");
  }

  @Test
  void aPortWithIsSmDisabledIsNeverChosen() throws IOException {
    HostIbPort disabled = new HostIbPort("mlx5_3", 1, 0xd, true, true, true);
    assertThat(HostIbPort.choose(List.of(disabled, unplugged), 0)).isEqualTo(unplugged);
    assertThatIOException()
        .isThrownBy(() -> HostIbPort.choose(List.of(disabled), 0xd))
        .withMessageContaining("mlx5_3 port 1 (0x000000000000000d, IsSMDisabled)");
  }

  @Test
  void aMultiPlaneCardHasItsTwoQueuePairsOnTwoDevices() throws IOException {
    HostIbPort gsi = new HostIbPort("mlx5_3", 1, 0xd, true, true, true);
    HostIbPort smi = new HostIbPort("smi0", 1, 0xd, true, true, false);
    List<HostIbPort> ports = List.of(gsi, linked, smi);
    assertThat(HostIbPort.choose(ports, 0xd)).isEqualTo(smi);
    assertThat(smi.gsiAmong(ports)).isEqualTo(gsi);
    assertThat(linked.gsiAmong(ports)).isEqualTo(linked);
  }
}
