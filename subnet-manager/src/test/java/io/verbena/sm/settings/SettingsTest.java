package io.verbena.sm.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sm.settings.Guid2Lid.Range;
import io.verbena.sm.settings.QosSettings.Target;
import io.verbena.sm.settings.QosSettings.Weight;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** opensm.conf, the root GUID file and guid2lid. */
class SettingsTest {
  @TempDir Path directory;
  private final List<String> warnings = new ArrayList<>();

  private Path file(String text) throws IOException {
    return Files.writeString(directory.resolve("f"), text);
  }

  private void warn(String warning) {
    warnings.add(warning.substring(directory.toString().length() + 1));
  }

  @Test
  void settingsAreReadAsPeopleTypeThem() throws IOException {
    SmSettings settings =
        SmSettings.read(
            file(
                """
                \ufeff# ours\r
                m_key\t0XFFFFffff00000001 # secret\r
                  LMC = 2\r
                qos true\r
                routing_engine ftree, updn\r
                log_file "/var/my log"\r
                root_guid_file (null)\r
                sm_priority 1\r
                sm_priority 14\
                """),
            this::warn);
    assertThat(settings.get(SmSetting.M_KEY)).isEqualTo(0xffff_ffff_0000_0001L);
    assertThat(settings.get(SmSetting.LMC)).isEqualTo(2);
    assertThat(settings.get(SmSetting.QOS)).isTrue();
    assertThat(settings.get(SmSetting.ROUTING_ENGINE)).containsExactly("ftree", "updn");
    assertThat(settings.get(SmSetting.LOG_FILE)).hasValue(Path.of("/var/my log"));
    assertThat(settings.get(SmSetting.ROOT_GUID_FILE)).isEmpty();
    assertThat(settings.get(SmSetting.SM_PRIORITY)).isEqualTo(14);
    assertThat(settings.get(SmSetting.SWEEP_INTERVAL)).isEqualTo(10);
    assertThat(settings.with(SmSetting.LMC, "3").get(SmSetting.LMC)).isEqualTo(3);
    assertThat(warnings).isEmpty();
  }

  @Test
  void harmlessSettingsAndThoseThatAskForNothingPassInSilence() throws IOException {
    SmSettings.read(
        file(
"""
log_flags 0x03
qos_max_vls 4
scatter_ports 8
lfts_file (null)
m_key_per_port TRUE
m_key_per_port FALSE
virt_enabled 1
consolidate_ipv4_mask 0xFFFFFFFF
sa_etm_max_num_mcgs 128
"""),
        this::warn);
    assertThat(warnings).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "m_key_per_port TRUE",
        "sa_enhanced_trust_model TRUE",
        "allowed_sm_guids 0x1,0x2",
        "allowed_sm_guids 0",
        "vs_key_enable 2",
        "cc_key_enable 1",
        "ignore_other_sm TRUE",
        "master_sm_priority 15",
        "virt_enabled 2",
        "use_mfttop FALSE",
        "sweep_intervall 5",
        "allow_strangers FALSE"
      })
  void whatIsNeitherAppliedNorHarmlessStopsTheStartByName(String line) {
    assertThatThrownBy(() -> SmSettings.read(file("lmc_esp0 TRUE\n" + line), this::warn))
        .hasMessageContainingAll(
            "cannot apply lmc_esp0 on line 1", line.split(" ", -1)[0] + " on line 2");
  }

  @Test
  void anUnknownSettingThatIsOffIsOnlyNamed() throws IOException {
    SmSettings.read(file("warp_drive FALSE\n"), this::warn);
    assertThat(warnings).containsExactly("f: not known, but off or unset here: warp_drive");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          lmc 8                   | f:2: lmc: '8' is not between 0 and 7
          lmc -1                  | f:2: lmc: '-1' is not a number
          lmc                     | f:2: lmc has no value
          lmc 1 2                 | f:2: lmc: '1 2' is not a number
          qos yes                 | f:2: qos: 'yes' is neither TRUE nor FALSE
          routing_engine fattree  | f:2: routing_engine: 'fattree' is no routing engine
          guid 0002090300001234   | f:2: guid: '0002090300001234' needs 0x before it
          qos_vlarb_low 0:4,1     | f:2: qos_vlarb_low: '1' is not VL:WEIGHT
          qos_sl2vl 0,16          | f:2: qos_sl2vl: '16' is not between 0 and 15
          [section]               | f:2: expected a setting's name and value
          """)
  void aBadSettingIsNamedWithItsLineAndCause(String line, String message) {
    assertThatThrownBy(() -> SmSettings.read(file("\n" + line), this::warn))
        .hasMessageContaining(message);
  }

  @Test
  void aKindOfPortOverridesTheCommonQosTables() throws IOException {
    SmSettings settings =
        SmSettings.read(
            file(
                """
                qos_high_limit 6
                qos_ca_high_limit -1
                qos_swe_high_limit 0
                qos_sl2vl 3,2
                qos_ca_sl2vl (null)
                qos_ca_vlarb_low 0:64, 1:128
                """),
            this::warn);
    assertThat(settings.qos(Target.CA).highLimit()).isEqualTo(6);
    assertThat(settings.qos(Target.SWITCH_EXTERNAL).highLimit()).isZero();
    assertThat(settings.qos(Target.CA).slToVl()).hasSize(16).startsWith(3, 2, 0);
    assertThat(settings.qos(Target.CA).low())
        .containsExactly(new Weight(0, 64), new Weight(1, 128));
    assertThat(settings.qos(Target.ROUTER).low()).hasSize(15).startsWith(new Weight(0, 0));
  }

  @Test
  void rootGuidsAreOneToALine() throws IOException {
    assertThat(RootGuids.read(file("# spines\n0x0002C9030000000A spine-1\r\n\n\t0xb # two\n")))
        .containsExactlyInAnyOrder(0x0002_c903_0000_000aL, 0xbL);
    assertThatThrownBy(() -> RootGuids.read(file("0xa\nspine-2")))
        .hasMessageContaining("f:2: bad GUID: 'spine-2'");
    assertThatThrownBy(() -> RootGuids.read(file("0x0002c9030000000a 0x0002c9030000000b")))
        .hasMessageContaining("f:1: put each GUID on a line of its own");
  }

  @Test
  void guid2lidIsWrittenAsOpenSmWritesItEvenAfterACrash() throws IOException {
    Path file = directory.resolve("cache/guid2lid");
    assertThat(Guid2Lid.read(file, this::warn)).isEmpty();
    Guid2Lid.write(file, Map.of());
    Files.writeString(file.resolveSibling("guid2lid.new"), "half of a li");
    Map<Long, Range> ranges = Map.of(0xaL, new Range(4, 7), -1L, new Range(0xbfff, 0xbfff));
    Guid2Lid.write(file, ranges);
    assertThat(Files.readString(file))
        .isEqualTo("0xffffffffffffffff 0xbfff 0xbfff\n\n0x000000000000000a 0x0004 0x0007\n\n");
    assertThat(Guid2Lid.read(file, this::warn)).isEqualTo(ranges);
    assertThat(file.resolveSibling("guid2lid.new")).doesNotExist();
  }

  @Test
  void aBadLineOfGuid2lidCostsOnlyItsOwnLids() throws IOException {
    Path file = file("0xa 0x4 0x7\n0xb 0x7 0x7\n0xa 0x9 0x9\n0xc 0xc000 0xc000\n0xd 0x1\n0xE 8 8");
    assertThat(Guid2Lid.read(file, this::warn))
        .isEqualTo(Map.of(0xaL, new Range(4, 7), 0xeL, new Range(8, 8)));
    assertThat(warnings)
        .map(warning -> warning.replace("; the line is ignored", ""))
        .containsExactly(
            "f:2: an earlier line gives LID 7 to another port",
            "f:3: 0x000000000000000a is on an earlier line too",
            "f:4: '0xc000' is not between 1 and 49151",
            "f:5: expected a port GUID, its first LID and its last LID");
  }
}
