package io.verbena.sm.settings;

import static io.verbena.sm.topology.NodeType.CA;
import static io.verbena.sm.topology.NodeType.SWITCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sm.settings.Partition.Group;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PartitionsTest {
  @TempDir Path directory;
  private final List<String> warnings = new ArrayList<>();

  private Partitions read(String text) throws IOException {
    return Partitions.read(Files.writeString(directory.resolve("f"), text), warnings::add);
  }

  @Test
  void withNoFileAllAreFullMembersAndIpoibWorks() {
    assertThat(Partitions.DEFAULT.pKeys(1, SWITCH, false, false)).containsExactly(0xffff);
    assertThat(Partitions.DEFAULT.all().getFirst().groups())
        .containsExactly(
            new Group(0xff12_401b_ffff_0000L, 0xffff_ffffL, 0xb1b, 4, 3, 0, 0, 0, false));
  }

  @Test
  void aFileLeavesAllButTheManagerLimitedInTheDefaultPartition() throws IOException {
    for (String text : List.of("other=1: 0x5;", "Default=0x7fff: ALL=limited;")) {
      assertThat(read(text).pKeys(1, CA, false, false)).containsExactly(0x7fff);
      assertThat(read(text).pKeys(1, CA, true, false)).containsExactly(0xffff);
    }
  }

  @Test
  void aFileOfCommentsOrAnAbsentOneIsNoFile() throws IOException {
    assertThat(read("# none yet\n")).isEqualTo(Partitions.DEFAULT);
    assertThat(warnings).isEmpty();
    assertThat(Partitions.read(directory.resolve("absent"), warnings::add))
        .isEqualTo(Partitions.DEFAULT);
    assertThat(warnings).singleElement().asString().contains("absent: no such file");
  }

  @Test
  void definitionsMergeAndTheLastMentionOfAPortCounts() throws IOException {
    Partitions partitions =
        read(
            """
            \ufeffio = 0x8080 , defmember=full :\t0xA, 0xb=limi, # storage\r
               0xC
               13=both;   blue,indx0 : ALL_CAS=full ;
            0x80: 0xc, ALL_SWITCHES=FULL; blue: 0xb;
            """);
    assertThat(partitions.all()).map(Partition::name).containsExactly("Default", "blue", "io");
    assertThat(partitions.pKeys(0xa, CA, false, false)).containsExactly(0x8001, 0x8080, 0x7fff);
    assertThat(partitions.pKeys(0xb, CA, false, false)).containsExactly(0x7fff, 1, 0x80);
    assertThat(partitions.pKeys(0xc, CA, false, false)).contains(0x80).doesNotContain(0x8080);
    assertThat(partitions.pKeys(13, CA, false, false)).contains(0x8080).doesNotContain(0x80);
    assertThat(partitions.pKeys(13, CA, false, true)).contains(0x8080, 0x80);
    assertThat(partitions.pKeys(99, SWITCH, false, false)).containsExactly(0x7fff, 0x8080);
    assertThat(warnings).isEmpty();
  }

  @Test
  void groupsInheritFromTheirPartition() throws IOException {
    Partitions partitions =
        read(
            """
            red=0x12,ipoib,mtu=5,rate=7,sl=1:
              mgid=FF12:601B::16  # MLD
              mgid=ff12::1,Q_Key=0xDEADBEEF,mtu=2,scope=5,scope=8,TClass=3,FlowLabel=9
              ALL=full;
            """);
    assertThat(partitions.find(0x8012).orElseThrow().groups())
        .containsExactly(
            new Group(0xff12_401b_8012_0000L, 0xffff_ffffL, 0xb1b, 5, 7, 1, 0, 0, false),
            new Group(0xff12_601b_8012_0000L, 0x16, 0xb1b, 5, 7, 1, 0, 0, false),
            new Group(0xff15L << 48, 1, 0xdeadbeef, 2, 7, 1, 3, 9, false),
            new Group(0xff18L << 48, 1, 0xdeadbeef, 2, 7, 1, 3, 9, false));
  }

  @Test
  void anUnknownFlagAndAMissingEndAreReported() throws IOException {
    assertThat(read("a=1,sharp: ALL").pKeys(1, CA, false, false)).contains(1);
    assertThat(warnings).hasSize(2);
    assertThat(warnings.get(0)).endsWith("f:1: flag 'sharp' is not supported, and ignored");
    assertThat(warnings.get(1)).contains("f:1: the last definition has no ';'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          a=1 ALL;                      | f:1: expected NAME=PKEY
          a=0x10000: ALL;               | f:1: bad P_Key
          a=1: ALL=fool;                | f:1: membership is full, limited or both, not 'fool'
          a=1: node7;                   | f:1: a member is a port GUID
          a=1: ALL/b=2: ALL;            | f:2: a ':' among members: is a ';' missing
          a=1: ALL/b=2,ipoib: ALL;      | f:2: a ':' among members: is a ';' missing
          a=1,mtu=4096: ALL;            | it is a code, where 1 is 256 bytes
          a=1: mgid=fe80::1;            | f:1: 'fe80::1' is not a multicast GID
          a=1: mgid=ff12::1,ALL;        | f:1: 'ALL' is no flag of a group
          a=1: mgid=ff12:401b:8002::1;  | must be 0 or its partition's, 8001
          a=1: mgid=ff12:401b::1,mtu=5; | must have its partition's mtu=4 and rate=3
          a: 0x5;/b=1: 0x6;             | f:2: P_Key 1 has gone to 'a', which names none
          """)
  void aBadLineIsNamedWithItsCause(String text, String message) {
    assertThatThrownBy(() -> read(text.replace('/', '\n'))).hasMessageContaining(message);
  }
}
