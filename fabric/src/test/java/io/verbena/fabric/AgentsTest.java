package io.verbena.fabric;

import static io.verbena.fabric.Running.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.mad.PortCounter;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.PmaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MadMessage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AgentsTest {
  private static final byte[] NOTHING = {};

  @TempDir Path directory;

  private String file(String text) throws IOException {
    return Files.writeString(directory.resolve("net"), text).toString();
  }

  private static long packetsReceived(Running net, String name, int method, int port)
      throws IOException {
    byte[] mad = new byte[Mad.LENGTH];
    PmaFields.PORT_SELECT.set(mad, port);
    PmaFields.COUNTER_SELECT.set(mad, 0xFFFF);
    try (MadAgent agent =
        net.device("a")
            .registerMadAgent(new MadAgentOptions(PmaFields.MGMT_CLASS, PmaFields.CLASS_VERSION))) {
      byte[] data =
          agent
              .request(
                  AddressVector.toLid(net.lid(name)),
                  new MadMessage(method, PmaFields.PORT_COUNTERS)
                      .withData(Arrays.copyOfRange(mad, Mad.HEADER_LENGTH, Mad.LENGTH)),
                  Running.PATIENCE,
                  0)
              .data();
      System.arraycopy(data, 0, mad, Mad.HEADER_LENGTH, data.length);
      return PmaFields.RCV_PKTS.getLong(mad);
    }
  }

  @Test
  void anAdapterCountsForThePortThatIsAskedWhicheverIsSelected() throws IOException {
    String twoPorts =
        "Switch 2 \"s\"\n[1] \"a\"[1]\n[2] \"a\"[2]\nCa 2 \"a\"\n[1] \"s\"[1]\n[2] \"s\"[2]\n";
    try (Running net = new Running(file(twoPorts)).managed()) {
      for (int port : List.of(0, 1, 2, 0xFF)) {
        // The subnet manager may still have something to say.
        until(
            () -> {
              packetsReceived(net, "a-p2", Mad.METHOD_SET, 2);
              assertThat(packetsReceived(net, "a-p2", Mad.METHOD_GET, port)).isEqualTo(1);
            });
      }
    }
  }

  @Test
  void aTableOfNothingButLane15DropsAllData() throws IOException {
    try (Running net = new Running("star:2").managed()) {
      byte[] table = ByteBuffer.allocate(SmpFields.DATA_LENGTH).putLong(-1).array();
      assertThat(
              Running.attributeOf(
                  net.smp("H1", "H0", Mad.METHOD_SET, SmpFields.SL_TO_VL_TABLE, 0, table, 0)))
          .isEqualTo(table);
      new UdEnd(net.device("H0"), 0).send(AddressVector.toLid(net.lid("H1")), 2);
      until(() -> assertThat(net.counter("H0", 1, PortCounter.XMIT_DISCARDS)).isEqualTo(1));
    }
  }

  @Test
  void aWidthThatThePortLacksIsRefused() throws IOException {
    try (Running net = new Running("star:2").managed()) {
      byte[] info =
          Running.attributeOf(
              net.smp("H0", "H1", Mad.METHOD_GET, SmpFields.PORT_INFO, 0, NOTHING, 0));
      PortInfo.LINK_WIDTH_ENABLED.set(info, 8);
      MadMessage answer = net.smp("H0", "H1", Mad.METHOD_SET, SmpFields.PORT_INFO, 0, info, 0);
      assertThat(answer.status()).isEqualTo(Mad.INVALID_FIELD);
      assertThat(PortInfo.LINK_WIDTH_ENABLED.get(Running.attributeOf(answer))).isEqualTo(3);
    }
  }

  @Test
  void aTrapDoesNotGiveAwayTheManagementKey() throws IOException {
    try (Running net =
        new Running("star:2")
            .managed(SmSettings.DEFAULTS.with(SmSetting.M_KEY, "0x1234"), Partitions.DEFAULT)) {
      List<Long> keys = new CopyOnWriteArrayList<>();
      net.fabric
          .loop()
          .run(
              () -> {
                net.node("H0")
                    .link(1)
                    .observe(
                        (bytes, offset, _) -> {
                          Mad mad = Mad.read(bytes, offset + 28); // After the LRH, BTH and DETH.
                          if (mad.get(Mad.METHOD) == SmpFields.METHOD_TRAP) {
                            keys.add(mad.getLong(SmpFields.M_KEY));
                          }
                        });
                net.node("H0").setIsSm(true);
              });
      until(() -> assertThat(keys).containsOnly(0L));
    }
  }

  @Test
  void nodesThatTheSubnetManagerCannotReachAreNamed() throws IOException {
    try (Running net =
        new Running(file("Switch 1 \"s\"\nCa 1 \"a\"\n[1] \"b\"[1]\nCa 1 \"b\"\n[1] \"a\"[1]\n"))
            .managed()) {
      assertThat(net.log).anyMatch(line -> line.contains("on s to a and 1 more"));
    }
  }
}
