package io.verbena.selftest;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The contract on the software device. interop-tests runs it on this module's back end. */
class ContractTest {
  @Test
  void theSoftwareDeviceKeepsEveryPromiseWithTheStandardsStatuses() throws IOException {
    try (Device device = Device.open(new DeviceOptions().loopback())) {
      List<SelftestOutcome> outcomes = Selftest.run(device);

      assertThat(outcomes).hasSizeGreaterThan(40);
      assertThat(outcomes)
          .filteredOn(
              outcome ->
                  outcome.verdict() != SelftestOutcome.Verdict.PASSED
                      || !outcome.detail().isEmpty())
          .containsExactly(
              new SelftestOutcome(
                  "mlx5: capabilities through DEVX",
                  SelftestOutcome.Verdict.NOT_RUN,
                  "software is not an mlx5 device."));
    }
  }

  @Test
  void aDeviceThatDoesNotWorkFailsTheChecks() throws IOException {
    Device device = Device.open(new DeviceOptions().loopback().udpPort(0));
    device.close();

    assertThat(Selftest.run(device))
        .noneMatch(outcome -> outcome.verdict() == SelftestOutcome.Verdict.PASSED)
        .contains(
            new SelftestOutcome(
                "ATOMIC WRITE", SelftestOutcome.Verdict.FAILED, "The device is closed."));
  }
}
