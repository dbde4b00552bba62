package io.verbena.sm.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InstalledFilesTest {
  @TempDir Path etc;

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(etc.resolve(name).getParent());
    return Files.writeString(etc.resolve(name), text);
  }

  private SmSettings settings(String guid) throws IOException {
    return new InstalledFiles(etc, _ -> {})
        .settings(null, given -> guid.isEmpty() ? given : given.with(SmSetting.GUID, guid));
  }

  @ParameterizedTest
  @ValueSource(strings = {"opensm", "rdma"})
  void theFilesAreFoundWhereDebianOrRhelKeepsThem(String directory) throws IOException {
    write(directory + "/opensm.conf", "qos TRUE");
    Path partitions = write(directory + "/partitions.conf", "a=1: ALL;");
    Path policy = write(directory + "/qos-policy.conf", "qos-ulps");
    assertThat(settings("").get(SmSetting.PARTITION_CONFIG_FILE)).hasValue(partitions);
    assertThat(settings("").get(SmSetting.QOS_POLICY_FILE)).hasValue(policy);
  }

  @Test
  void twoFilesThatDifferAreNotGuessedBetween() throws IOException {
    Path rhels = write("rdma/partitions.conf", "a=1: ALL;");
    write("opensm/partitions.conf", "# nothing");
    assertThat(settings("").get(SmSetting.PARTITION_CONFIG_FILE)).hasValue(rhels);
    write("opensm/partitions.conf", "b=2: ALL;");
    assertThatThrownBy(() -> settings(""))
        .hasMessageContainingAll("rdma/partitions.conf", "opensm/partitions.conf");
    write("rdma/opensm.conf", "partition_config_file " + rhels);
    assertThat(settings("").get(SmSetting.PARTITION_CONFIG_FILE)).hasValue(rhels);
  }

  @Test
  void rhelsServiceGivesThePriorityAndAPrefixForEachPort() throws IOException {
    write("rdma/opensm.conf", "sm_priority 2");
    write(
        "sysconfig/opensm", "#PRIORITY=15\nPRIORITY=\"14\"\nGUIDS='0xa \\\n0xc\n  0xb'\nOPTIONS=");
    assertThat(settings("0xb").get(SmSetting.SM_PRIORITY)).isEqualTo(14);
    assertThat(settings("0xb").get(SmSetting.SUBNET_PREFIX)).isEqualTo(0xfe80_0000_0000_0002L);
    assertThatThrownBy(() -> settings("")).hasMessageContaining("opensm:3: GUIDS lists");
    write("sysconfig/opensm", "OPTIONS=\"-k 5\"");
    assertThatThrownBy(() -> settings("")).hasMessageContaining("opensm:1: OPTIONS is not read");
  }

  @Test
  void eachOfRhelsNumberedFilesIsForItsPort() throws IOException {
    write("rdma/opensm.conf.0", "guid 0xa\nlmc 1");
    write("rdma/opensm.conf.1", "guid 0xb\nlmc 2");
    assertThat(settings("0xb").get(SmSetting.LMC)).isEqualTo(2);
    assertThatThrownBy(() -> settings("")).hasMessageContaining("opensm.conf.0, opensm.conf.1");
  }
}
