package io.verbena.sm.manager;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.check.SubnetChange;
import io.verbena.sm.check.TakeoverCheck;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.sweep.SmConfiguration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TakeoverCheckTest {
  @TempDir Path cache;
  private final FakeFabric fabric = FakeFabric.fatTree(2, 2, 2);

  /** Checks from H1, and makes sure that nothing but Gets left it. */
  private TakeoverCheck check(String... settings) throws IOException {
    Path file = Files.write(cache.resolve("checked.conf"), List.of(settings));
    SmConfiguration configuration =
        SmConfiguration.load(SmSettings.read(file, _ -> {}), false, _ -> {});
    Set<Integer> methods = ConcurrentHashMap.newKeySet();
    fabric.lose(
        mad -> {
          methods.add(Mad.METHOD.get(mad) & ~Mad.RESPONSE);
          return false;
        });
    try (MadPort port = fabric.openClient(fabric.port("H1", 1))) {
      return TakeoverCheck.run(port, configuration, cache);
    } finally {
      assertThat(methods).containsExactly(Mad.METHOD_GET);
    }
  }

  private String partitions(String text) throws IOException {
    return "partition_config_file " + Files.writeString(cache.resolve("partitions.conf"), text);
  }

  @Test
  void theSameFilesChangeNothingAndAHigherMasterIsNamed() throws Exception {
    String tenants = partitions("Default=0x7fff: ALL=full; a=0x12: ALL_CAS=full;");
    try (Managed master = Managed.start(fabric, cache, tenants, "qos TRUE", "sm_priority 9")) {
      master.awaitUp();
      TakeoverCheck check = check(tenants, "qos TRUE");
      assertThat(check.changes()).isEmpty();
      assertThat(check.warnings()).isEmpty();
      assertThat(check.routes()).contains("are kept");
      assertThat(check.superior().orElseThrow().priority()).isEqualTo(9);
      TakeoverCheck otherKey = check(tenants, "sm_key 7");
      assertThat(otherKey.superior()).as("it would be a second master").isEmpty();
      assertThat(otherKey.warnings()).singleElement().asString().contains("sm_key");
    }
  }

  @Test
  void lostPartitionsAndOtherSettingsAreNamedByPort() throws IOException {
    Managed.once(
        fabric, cache, partitions("a=0x12: 0x%x=full;".formatted(fabric.port("H3", 1).guid())));
    List<SubnetChange> changes = check("subnet_timeout 20").changes();
    assertThat(changes)
        .filteredOn(change -> change.where().startsWith("\"H3\""))
        .map(change -> change.what() + ": " + change.from() + " -> " + change.to())
        .containsExactlyInAnyOrder(
            "P_Key table: 0x7fff,0x8012 -> 0xffff", "SubnetTimeOut: 18 -> 20");
    assertThat(fabric.port("H3", 1).pkeys()).containsExactly(0x7fff, 0x8012);
  }

  @Test
  void aNewMKeyIsReportedButNeverShownOrStored() throws IOException {
    Managed.once(fabric, cache, "m_key 0x1111", "m_key_protection_level 2");
    String stored = Files.readString(cache.resolve("guid2mkey"));
    TakeoverCheck check = check("m_key 0x2222", "m_key_protection_level 2", "qos TRUE");
    assertThat(check.warnings()).isEmpty();
    assertThat(check.changes())
        .filteredOn(change -> change.what().equals("M_Key"))
        .hasSize(8)
        .allMatch(change -> change.from().equals("another key") && change.to().equals("m_key"));
    assertThat(cache.resolve("guid2mkey")).hasContent(stored);
  }

  @Test
  void aSubnetThatHadNoManagerStaysDown() throws IOException {
    assertThat(check().changes())
        .map(SubnetChange::what)
        .contains("LID", "PortState", "Forwarding table");
    assertThat(fabric.port("H3", 1).state()).isEqualTo(PortInfo.INIT);
    assertThat(cache.resolve("guid2lid")).doesNotExist();
  }
}
