package io.verbena.connectx.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.verbena.connectx.baseline.BaselineDrift;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.card.CardIdentity;
import io.verbena.connectx.text.HexDumpRow;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A sysfs and tools of our own making: this proves the calls, and not what a card answers. */
class HostTest {
  private static final String CARD = "bus/pci/devices/0000:19:00.0/";

  @TempDir Path directory;
  private HostCards host;

  @BeforeEach
  void plugIn() throws IOException {
    host = new HostCards(directory, new VendorToolRunner(List.of(directory), false));
    write(CARD + "vendor", "0x15b3");
    write(CARD + "class", "0x020000");
    write(CARD + "device", "0x101d");
    write(CARD + "current_link_width", "8");
    write(CARD + "infiniband/mlx5_2/fw_ver", "22.36.1010");
    write(CARD + "infiniband/mlx5_2/ports/1/state", "4: ACTIVE");
    write(CARD + "infiniband/mlx5_2/ports/1/hw_counters/out_of_sequence", "3");
    write(CARD + "net/eth0/phys_port_name", "pf0vf0");
    write(CARD + "net/eth2/operstate", "up");
    write("bus/pci/devices/0000:00:01.0/vendor", "0x8086");
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(directory.resolve(name).getParent());
    return Files.writeString(directory.resolve(name), text + "\n");
  }

  private void tool(String name, String script) throws IOException {
    assertThat(write(name, "#!/bin/sh\n" + script).toFile().setExecutable(true)).isTrue();
  }

  private CardReadings read(ReadingKind... topics) throws IOException {
    return host.only().read(Set.of(topics));
  }

  @Test
  void aCardIsFoundByEachOfItsNames() throws IOException {
    assertThat(read(ReadingKind.SYSFS).cards())
        .singleElement()
        .extracting(
            CardIdentity::pciAddress,
            CardIdentity::generation,
            CardIdentity::rdmaDevice,
            CardIdentity::netdev,
            CardIdentity::firmware)
        .containsExactly(
            Stream.of("0000:19:00.0", "ConnectX-6 Dx", "mlx5_2", "eth2", "22.36.1010")
                .map(Optional::of)
                .toArray());
    assertThat(List.of("19:00.0", "mlx5_2", "eth2"))
        .allSatisfy(
            name -> assertThat(host.find(name).map(LiveCard::name)).contains("0000:19:00.0"));
    assertThat(host.find("..")).isEmpty();
  }

  @Test
  void aMissingToolAndALackOfPermissionAreToldApart() throws IOException {
    assertThat(read(ReadingKind.CONFIG).failures())
        .containsEntry(
            ReadingKind.CONFIG, "The tool mstconfig is missing. Install the package mstflint.");

    tool("mlxconfig", "echo '-E- Failed to open the device'; exit 3");
    assertThat(read(ReadingKind.CONFIG).failures())
        .containsEntry(
            ReadingKind.CONFIG,
            "There is no permission for `mlxconfig -d 0000:19:00.0 -e query`. Run this as root.");
  }

  @Test
  void theLinkIsWhatTheToolsThatWorkSay() throws IOException {
    tool("ethtool", "echo 'Speed: 100000Mb/s'");
    CardReadings readings = read(ReadingKind.SYSFS, ReadingKind.LINK);

    assertThat(readings.link().speedGbps()).contains(100.0);
    assertThat(readings.link().pcie().width()).contains(8);
    assertThat(readings.failures().get(ReadingKind.LINK)).startsWith("The tool mstlink is missing");
  }

  @Test
  void aCmisModuleIsReadPageByPage() throws IOException {
    byte[] memory =
        ByteBuffer.allocate(256)
            .put(0, (byte) 0x18)
            .put(2, (byte) 0x80)
            .put(129, (byte) 'V')
            .array();
    List<String> rows = HexDumpRow.dump(memory).lines().toList();
    tool(
        "ethtool",
        """
        case $* in
          *'offset 0 '*) echo '%s' ;;
          *'page 0 '*) echo '%s' ;;
          *) echo 'Invalid argument' >&2; exit 1 ;;
        esac"""
            .formatted(
                String.join("\n", rows.subList(0, 8)), String.join("\n", rows.subList(8, 16))));

    assertThat(read(ReadingKind.CABLE).cable().vendor()).isEqualTo("V");
  }

  @Test
  void aPulledCableAndNewFirmwareAreDrift() throws IOException {
    tool(
        "ethtool", "echo '" + HexDumpRow.dump(ByteBuffer.allocate(96).put((byte) 3).array()) + "'");
    CardReadings before = read(ReadingKind.SYSFS, ReadingKind.CABLE);
    assertThat(
            BaselineDrift.between(before, read(ReadingKind.SYSFS, ReadingKind.CABLE)).differences())
        .isEmpty();

    tool("ethtool", "echo 'Input/output error' >&2; exit 1");
    write(CARD + "infiniband/mlx5_2/fw_ver", "22.40.1000");
    write(CARD + "infiniband/mlx5_2/ports/1/hw_counters/out_of_sequence", "4");
    CardReadings after = read(ReadingKind.SYSFS, ReadingKind.CABLE);

    assertThat(BaselineDrift.between(before, after).differences())
        .extracting(BaselineDrift.Difference::name)
        .containsExactly("cable", "card.firmware", "counters.port1/out_of_sequence");
    assertThatIOException()
        .isThrownBy(after::cable)
        .withMessage("0000:19:00.0: `ethtool -m eth2 hex on` failed: Input/output error.");
  }

  @Test
  void anInfiniBandPortsModuleIsReadByMstlink() throws IOException {
    write(CARD + "infiniband/mlx5_2/ports/1/link_layer", "InfiniBand");
    tool(
        "mstlink",
"""
[ "$*" = '-d 0000:19:00.0 --cable --dump' ] || exit 1
echo 'Page: 0x0, Offset: 000, Length: 0x80'
echo '000 : 03,00,00,00'
for at in $(seq 4 4 124); do printf '%03d : 56,20,20,20\\n' $at; done""");
    assertThat(read(ReadingKind.CABLE).cable().vendor()).startsWith("V");
  }
}
