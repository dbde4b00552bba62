package io.verbena.sm.topology;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopologyFileTest {
  private static final String NODES =
      """
      # Topology file
      Chassis 1 (guid 0xaa)
      vendid=0x2c9
      switchguid=0xaa(aa)
      Switch\t36 "S-00000000000000aa"\t\t# "rack # 1 "top"" enhanced port 0 lid 7 lmc 0
      [3][ext 9]\t"H-00000000000000bb"[2](bd) \t\t# "it's - db1" lid 4 4xNDR

      Ca\t2 "H-00000000000000BB"\t\t# "it's - db1"
      [2](bd) \t"S-00000000000000aa"[3][ext 9]\t\t# lid 4 lmc 0 "rack # 1 "top"" lid 7 4xNDR
      """;
  private static final String PORTS =
      """
      DR path slid 0; dlid 0; 0,1 -> new Switch {00000000000000aa} portnum 0 lid 0-0 ""
      SW     7 36 0x00000000000000aa 4x ???                 'rack # 1 "top"'
      SW     7  3 0x00000000000000AA 4x NDR - CA     4  2 0x00000000000000bb \
      ( 'rack # 1 "top"' - 'it's - db1' )
      CA     4  2 0x00000000000000bb 4x NDR - SW     7  3 0x00000000000000aa \
      ( 'it's - db1' - 'rack # 1 "top"' )
      """;

  @TempDir Path directory;
  private final List<String> warnings = new ArrayList<>();

  private Topology read(String text) throws IOException {
    return TopologyFile.read(Files.writeString(directory.resolve("net"), text), warnings::add);
  }

  private void assertIsTheSample(Topology topology) {
    assertThat(IntStream.range(0, topology.nodeCount()).map(topology::portCount))
        .containsExactly(36, 2);
    assertThat(topology.portName(topology.port(0, 3)))
        .isEqualTo("\"rack # 1 \"top\"\" (0x00000000000000aa) port 3");
    assertThat(topology.portName(topology.peer(topology.port(0, 3))))
        .isEqualTo("\"it's - db1\" (0x00000000000000bb) port 2");
    assertThat(warnings).isEmpty();
  }

  @Test
  void bothFormsAreReadHoweverTheyWereSaved() throws IOException {
    for (String text : List.of(NODES, PORTS)) {
      assertIsTheSample(read(text));
      String windows = "\ufeff" + text.replace("\n", "  \r\n");
      assertIsTheSample(read(windows));
      assertIsTheSample(read(text.strip().replace('\n', '\r').replace("0x", "0X")));
      Path wide = Files.writeString(directory.resolve("wide"), windows, UTF_16LE);
      assertIsTheSample(TopologyFile.read(wide, warnings::add));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                                           | net: it lists no node
          hello                                        | net:1: expected a node
          [1] "a"[1]                                   | net:1: a cable comes before the first node
          Switch 255 "a"                               | net:1: a node has at most 254 ports
          Switch 2 "a";Switch 2 "a"                    | net:2: node 'a' is listed twice
          Switch 2 "a";[1] "b"[1]                      | net:2: node 'b' has no record
          Switch 2 "a";[3] "a"[1]                      | net:2: 'a' has no port 3
          Switch 3 "a";[1] "a"[2];;[3] "a"[2]          | net:4: port 2 of 'a' already has a cable
          SW 1 1 0xaa 4x QDR - CA 2 1 0xbb ( 'cut sho  | net:1: expected a whole line
          SW 1 300 0xaa 4x QDR 'a'                     | net:1: a node has at most 254 ports
          """)
  void aBadLineIsNamedWithItsCause(String text, String message) {
    assertThatThrownBy(() -> read(text.replace(';', '\n'))).hasMessageContaining(message);
  }

  @Test
  void duplicateGuidsLoopBacksAndHalfCablesAreReportedByName() throws IOException {
    read(
        """
        switchguid=0x1
        Switch 4 "a"
        [1] "a"[2]
        [2] "a"[1]
        [3] "b"[1]
        caguid=0x1
        Hca 1 "b"
        """);
    assertThat(warnings)
        .map(warning -> warning.substring(warning.indexOf("net:")))
        .containsExactly(
            "net:7: duplicate GUID 0x0000000000000001, first on line 2",
            "net:3: \"a\" (0x0000000000000001) port 1 is cabled to its own node",
            "net:5: this cable's other end is not listed. Is the file cut short?");
  }

  @Test
  void aFileThatCannotBeReadSaysWhy() {
    assertThatThrownBy(() -> TopologyFile.read(directory.resolve("absent"), warnings::add))
        .hasMessageEndingWith("absent: cannot read it: no such file or directory");
    assertThatThrownBy(() -> read("\0\1\2")).hasMessageContaining("not a text file");
  }

  @Test
  void noTwoPortsMayShareALid() {
    Topology.Builder builder = Topology.builder();
    int node = builder.addNode(NodeType.CA, 1, 2, "a");
    builder.lid(node, 1, 4, 2).lid(node, 2, 7, 0);
    assertThatThrownBy(builder::build).hasMessageEndingWith("port 2 both have LID 7");
  }
}
