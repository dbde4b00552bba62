package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NicCommandTest {
  @TempDir Path directory;

  private Path file(String name, String text) throws IOException {
    return Files.writeString(directory.resolve(name), text);
  }

  /** Runs the command with each FILE replaced by the next of the files. */
  private static Outcome nic(String arguments, Path... files) {
    Iterator<Path> next = List.of(files).iterator();
    return Outcome.of(
        "nic "
            + Pattern.compile("FILE").matcher(arguments).replaceAll(_ -> next.next().toString()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      cable    | ''                        | It is empty
      cable    | 0x0000: 03 04             | too short
      cable    | 0x0000: 77 04             | identifier 0x77 is unknown
      list     | hello                     | Its form is unknown
      link     | rx_packets: 1             | no output of ethtool or mstlink
      list     | mlx5_0/fw_ver\t1.2\tnote  | has 3 columns
      link     | a/ports/1/state 4: ACTIVE ok | is '4: ACTIVE ok', which sysfs never prints
      link     | a/ports/1/rate:25 Gb/s    | sysfs never prints
      list     | ./fw_ver:14.28.2006       | does not name its device
      link     | ./ports/1/state:4: ACTIVE | does not name its device
      list     | a/device 0x10             | sysfs never prints
      counters | a/ports/1/counters/port_rcv_data 2.19578E+12 | is '2.19578E+12'
      config   | UCTX_EN True(1) True(1) Tr | cut short
      counters | mlx5_0/fw_ver 1           | no counters
      config   | rx_packets: 1             | no output of mstconfig
      caps     | ff 00                     | Give --type
      snapshot | 0x0000: 03 04             | too short
      diff     | {"format": "verbena-nic-snapshot", "version": 2, "readings": 7} | has version 2
      diff     | {"format": "verbena-nic-snapshot"}                              | has version none
      diff     | {"format": "verbena-nic-snapshot", "version": 1, "readings": {  | cut short
      diff     | {"format": "verbena-nic-snapshot", "version": 1, "time": "now"} | damaged
      diff     | {"format": "verbena-nic-snapshot", "version": 1, "card": "x/y"} | card x/y, which this host does not have
      """)
  void badInputGetsOneLineThatNamesItsCause(String command, String text, String cause)
      throws IOException {
    Outcome outcome = nic(command + " FILE", file("input", text));

    assertThat(outcome.err()).startsWith("verbena: ").contains(cause).hasLineCount(1);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.status()).isEqualTo(1);
  }

  @Test
  void aWrongChecksumFailsAfterTheModuleIsShown() throws IOException {
    byte[] module = ByteBuffer.allocate(96).put(0, (byte) 3).put(20, (byte) 'V').array();
    Outcome outcome = nic("cable FILE --json", Files.write(directory.resolve("sfp"), module));

    assertThat(outcome.json()).containsEntry("vendor", "V").containsEntry("temperature_c", "null");
    assertThat(outcome.err())
        .contains("base checksum is wrong: it is 0x00, and the bytes add up to 0x59");
    assertThat(outcome.status()).isEqualTo(1);
  }

  @Test
  void aBareBinaryPageTakesItsTypeFromTheOption() throws IOException {
    Path page = Files.write(directory.resolve("page"), new byte[] {(byte) 0x80, 0});

    assertThat(nic("caps FILE --type qos --search send --json", page).out())
        .contains(
            "{\"name\":\"qos.packet_pacing\",\"value\":1,\"meaning\":\"a rate limit for each send queue\",\"missing_prerequisite\":null}");
    assertThat(nic("caps FILE --type qos --match outer_dip --json", page).out())
        .startsWith(
            "{\"matches\":[{\"table\":\"nic_receive\",\"answer\":\"unknown\",\"reason\":\"The dump has no flow_table page.\"}");
  }

  @Test
  void aTypeThatContradictsTheDumpIsRefused() throws IOException {
    Path page = file("page", "80 00\nNode: qos_caps");

    assertThat(nic("caps FILE --type qos", page).status()).isZero();
    assertThat(nic("caps FILE --type roce", page).err()).contains("none is roce");
  }

  @ParameterizedTest
  @CsvSource({
    "caps FILE --match colour, No flow table has a field",
    "caps FILE --type colour, No capability page is named",
    "diff FILE FILE --ignore=, would hide all drift"
  })
  void aWrongArgumentIsStatusTwo(String arguments, String cause) throws IOException {
    Path page = file("page", "[qos]\n80 00");
    Outcome outcome = nic(arguments, page, page);

    assertThat(outcome.err()).contains(cause);
    assertThat(outcome.status()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({
    "list, me:/sys/class/net/eth2/device $ grep -r . ., mlx5_0/fw_ver\t1.2",
    "config, DB_1 # mstconfig query, UCTX_EN True(1) True(1) True(1)"
  })
  void aPromptThatLooksLikeARowIsPassedOver(String command, String prompt, String row)
      throws IOException {
    assertThat(nic(command + " FILE --json", file("pasted", prompt + "\n" + row + "\t\t")))
        .isEqualTo(nic(command + " FILE --json", file("clean", row)));
  }

  @Test
  void countersOfTroubleThatAreGoneAreDriftUnlessTheyAreOfAQueue() throws IOException {
    Path whole = file("whole", "rx_bytes: 1\nrx_crc_errors_phy: 0\nrx3_wqe_err: 0");
    Outcome cut = nic("diff FILE FILE", whole, file("cut", "rx_bytes: 2"));

    assertThat(cut.out()).containsPattern("counters.missing +0 +1 .*rx_crc_errors_phy.*cut short");
    assertThat(cut.status()).isEqualTo(3);
    assertThat(nic("diff FILE FILE", whole, file("fewer", "rx_crc_errors_phy: 0")).status())
        .isZero();
  }

  @Test
  void twoSamplesGiveRates() throws IOException {
    Path before = file("before", "rx_bytes: 0\nrx_discards_phy: 1");
    Path after = file("after", "rx_bytes: 1250000000\nrx_discards_phy: 6");

    assertThat(nic("counters FILE FILE --seconds 10", before, after).out())
        .contains("125000000 (1 Gbit/s)")
        .containsPattern("discard +rx_discards_phy +5 +The port's buffer");
    assertThat(nic("counters FILE FILE --seconds 10 --json", before, after).out())
        .contains(
            "\"value\":6,\"increase\":5,\"per_second\":0.5,\"gbit_per_s\":null,\"reset\":false,\"trouble\":{\"kind\":\"discard\",\"meaning\":");
    assertThat(nic("counters FILE FILE", before, after).err()).contains("Give --seconds");
  }

  @Test
  void driftFromASnapshotIsStatusThreeUnlessItIsIgnored() throws IOException {
    Path baseline = directory.resolve("baseline.json");
    Path fast = file("fast", "Speed: 100000Mb/s\nLink detected: yes");
    Path slow = file("slow", "Speed: 40000Mb/s\nLink detected: yes");
    assertThat(nic("snapshot FILE -o FILE --json", fast, baseline).json())
        .containsOnlyKeys("file", "topics", "failures");
    assertThat(new Outcome(0, Files.readString(baseline), "").json()).containsEntry("version", "1");

    assertThat(nic("diff FILE FILE", baseline, fast))
        .isEqualTo(new Outcome(0, "No drift in link." + System.lineSeparator(), ""));
    Outcome drift = nic("diff FILE FILE --json", baseline, slow);
    assertThat(drift.out())
        .startsWith(
            "{\"drift\":true,\"differences\":[{\"name\":\"link.speed_gbps\",\"before\":\"100.0\",\"after\":\"40.0\",");
    assertThat(drift.status()).isEqualTo(3);
    assertThat(nic("diff FILE FILE --ignore link.speed", baseline, slow).status()).isZero();
    assertThat(nic("diff FILE FILE", baseline, file("other", "rx_bytes: 1")).err())
        .contains("nothing to compare");
  }

  @Test
  void aSnapshotMayBeSortedByKeyAndATextMayHoldAStrayNul() throws IOException {
    String sorted =
        """
    $ jq -S . baseline.json
    {"failures": {}, "format": "verbena-nic-snapshot", "readings": {"counters": ["rx_bytes: 1"]}, "version": 1}
    """;

    assertThat(
            nic(
                    "diff FILE FILE",
                    file("sorted", sorted),
                    file("log", "\0$ ethtool -S eth2\nrx_bytes: 2"))
                .out())
        .startsWith("No drift");
  }

  @Test
  void aSnapshotReplacesOnlyASnapshot() throws IOException {
    Path input = file("input", "rx_bytes: 1");

    assertThat(nic("snapshot FILE -o FILE", input, input).err()).contains("is not a snapshot");
    assertThat(input).hasContent("rx_bytes: 1");
    assertThat(nic("snapshot FILE -o FILE", input, directory.resolve("no/such")).err())
        .contains("no such file or directory");
    for (int i = 0; i < 2; i++) {
      assertThat(nic("snapshot FILE -o FILE", input, directory.resolve("saved")).status()).isZero();
    }
    assertThat(directory.toFile().list()).containsExactlyInAnyOrder("input", "saved");
  }
}
