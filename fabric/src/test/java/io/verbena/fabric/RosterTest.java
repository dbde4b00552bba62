package io.verbena.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.fabric.FabricMembers.Member;
import io.verbena.mad.PortCounter;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RosterTest {
  private static final InetSocketAddress ONE =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
  private static final InetSocketAddress TWO =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 2);

  @TempDir Path directory;

  private FabricMembers of(String text) throws IOException {
    return new FabricMembers(
        BuiltInTopologies.load(
            Files.writeString(directory.resolve("net"), text).toString(), _ -> {}));
  }

  @Test
  void namesAreFitForACommandLineAndPortsGetGuidsOfTheirOwn() throws IOException {
    FabricMembers roster =
        of(
            """
        Switch 4 "S-0000000000000010" # "MF0;leaf $(1):U1"
        [1] "H-0000000000000020"[1]
        [2] "H-0000000000000020"[2]
        [3] "H-0000000000000021"[1]
        [4] "H-0000000000000030"[1]
        Ca 2 "H-0000000000000020" # "node mlx5_0"
        [1] "S-0000000000000010"[1]
        [2](abc) "S-0000000000000010"[2]
        Ca 1 "H-0000000000000021" # "NODE mlx5_0"
        [1] "S-0000000000000010"[3]
        Ca 1 "H-0000000000000030" # "10.1"
        [1] "S-0000000000000010"[4]
        """);
    assertThat(roster.members())
        .extracting(Member::name)
        .containsExactly(
            "MF0-leaf-1-U1", "node-mlx5_0", "node-mlx5_0-p2", "NODE-mlx5_0-2", "n10.1");
    assertThat(roster.members())
        .extracting(member -> member.identity().portGuid())
        .containsExactly(0x10L, 0x1_0000_0021L, 0xABCL, 0x22L, 0x31L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "fat-tree:7|an even number from 2 to 128",
        "star:x|a number from 1 to 254",
        "torus:3|neither a file nor a shape",
        "no-such-file|no-such-file"
      })
  void aBadShapeIsRefusedByName(String source, String cause) {
    assertThatThrownBy(() -> BuiltInTopologies.load(source, _ -> {})).hasMessageContaining(cause);
  }

  @Test
  void anAdapterLivesWithItsSwitchUnlessItIsPlaced() throws IOException {
    FabricMembers roster = new FabricMembers(BuiltInTopologies.load("fat-tree:4", _ -> {}));
    NodePlacement placement =
        new NodePlacement(
            roster,
            List.of(
                new NodePlacement.Rule(List.of("l3", "H0"), TWO),
                new NodePlacement.Rule(List.of("*"), ONE)),
            TWO);
    assertThat(roster.members())
        .filteredOn(placement::isHere)
        .extracting(Member::name)
        .containsExactly("H0", "L3", "H6", "H7");

    assertThatThrownBy(
            () ->
                new NodePlacement(roster, List.of(new NodePlacement.Rule(List.of("L9"), ONE)), ONE))
        .hasMessageContaining("L9")
        .hasMessageContaining("no such node");
    assertThatThrownBy(
            () ->
                new NodePlacement(roster, List.of(new NodePlacement.Rule(List.of("L?"), ONE)), ONE))
        .hasMessageContaining("No --place names S0");
    assertThatThrownBy(
            () ->
                new NodePlacement(roster, List.of(new NodePlacement.Rule(List.of("*"), ONE)), TWO))
        .hasMessageContaining("No node is placed at 127.0.0.1:2");
  }

  @Test
  void twoAdaptersNeedNoSwitch() throws Exception {
    Path file =
        Files.writeString(
            directory.resolve("pair"), "Ca 1 \"a\"\n[1] \"b\"[1]\nCa 1 \"b\"\n[1] \"a\"[1]\n");
    try (Running net = new Running(file.toString()).managed();
        Flow stream = new Flow(net.device("b"), net.device("a"), "a")) {
      stream.move(1);
      assertThat(net.counter("a", 1, PortCounter.RCV_PKTS)).isGreaterThan(64);
    }
  }
}
