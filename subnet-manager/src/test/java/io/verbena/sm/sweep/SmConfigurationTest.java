package io.verbena.sm.sweep;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sm.settings.SmSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that have gone missing must not undo what they guard. */
class SmConfigurationTest {
  @TempDir Path directory;

  private SmConfiguration load(String text) throws IOException {
    Path file = Files.writeString(directory.resolve("opensm.conf"), text);
    return SmConfiguration.load(SmSettings.read(file, _ -> {}), false, _ -> {});
  }

  @ParameterizedTest
  @ValueSource(strings = {"m_key", "sm_key", "sa_key", "subnet_prefix"})
  void aReloadChangesAKeyOnlyIfItNamesTheNewOne(String name) throws IOException {
    SmConfiguration running = load(name + " 0xfe80000000000005");
    assertThatThrownBy(() -> running.checkReload(load("")))
        .hasMessageContaining("no longer has " + name);
    assertThatCode(() -> running.checkReload(load(name + " 0xfe80000000000006")))
        .doesNotThrowAnyException();
  }

  @Test
  void aReloadWithAnEmptyPartitionsFileIsRefused() throws IOException {
    Path file = Files.writeString(directory.resolve("partitions.conf"), "a=1: ALL;");
    SmConfiguration running = load("partition_config_file " + file);
    Files.writeString(file, "");
    assertThatThrownBy(() -> running.checkReload(load("partition_config_file " + file)))
        .hasMessageContaining("defines nothing");
  }

  @Test
  void aPartitionsFileThatIsALinkToNothingStopsTheStart() throws IOException {
    Path link =
        Files.createSymbolicLink(
            directory.resolve("partitions.conf"), directory.resolve("unmounted"));
    assertThatThrownBy(() -> load("partition_config_file " + link))
        .hasMessageContainingAll("partitions.conf", "no such file");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "m_key_protection_level 2",
        "sm_priority 9",
        "allow_both_pkeys TRUE",
        "sa_check_sgid_spoofing TRUE",
        "qos TRUE"
      })
  void aReloadThatHasLostAGuardingSettingIsRefused(String line) throws IOException {
    SmConfiguration running = load(line);
    assertThatThrownBy(() -> running.checkReload(load("")))
        .hasMessageContaining("no longer has " + line.split(" ", -1)[0]);
  }

  @Test
  void aReloadWithAnEmptyQosPolicyIsRefusedUnlessQosIsSwitchedOff() throws IOException {
    Path file =
        Files.writeString(directory.resolve("policy"), "qos-ulps\ndefault : 2\nend-qos-ulps");
    String settings = "qos TRUE\nqos_policy_file " + file;
    SmConfiguration running = load(settings);
    Files.writeString(file, "");
    assertThatThrownBy(() -> running.checkReload(load(settings)))
        .hasMessageContaining("QoS policy");
    assertThatCode(() -> running.checkReload(load("qos FALSE"))).doesNotThrowAnyException();
  }
}
