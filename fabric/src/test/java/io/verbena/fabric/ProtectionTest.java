package io.verbena.fabric;

import static io.verbena.fabric.Running.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.mad.MadService;
import io.verbena.mad.PortCounter;
import io.verbena.mad.RawMadAgent;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.PmaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.ConnectOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProtectionTest {
  private static final long KEY = 0x1234;
  private static final byte[] NOTHING = {};

  @TempDir Path directory;

  private Running partitioned(String enforcement) throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("partitions.conf"),
            """
        Default=0x7fff : ALL=limited, SELF=full ;
        red=0x1 : 0x0256420200000001=full, 0x0256420200000011=full ;
        blue=0x2 : 0x0256420200000021=full ;
        """);
    return new Running("star:3")
        .managed(
            SmSettings.DEFAULTS.with(SmSetting.PART_ENFORCE, enforcement),
            Partitions.read(file, _ -> {}));
  }

  @Test
  void theSaFindsTheSharedPartitionAndSwitchesKeepOthersOut() throws Exception {
    try (Running net = partitioned("both")) {
      try (Flow red = new Flow(net.device("H0"), net.device("H1"), "H1")) {
        red.move(1);
      }
      assertThatThrownBy(
              () ->
                  net.device("H0")
                      .connect(
                          InetSocketAddress.createUnresolved("H2", 1),
                          new ConnectOptions().timeout(Duration.ofMillis(300))))
          .hasMessageContaining("share no partition");

      UdEnd blue = new UdEnd(net.device("H2"), 1);
      new UdEnd(net.device("H0"), 1)
          .send(AddressVector.toLid(net.lid("H2")), blue.queuePair.number());
      new UdEnd(net.device("H0"), 0)
          .send(AddressVector.toLid(net.lid("H2")), blue.queuePair.number());
      until(
          () -> assertThat(net.counter("S0", 3, PortCounter.XMIT_CONSTRAINT_ERRORS)).isEqualTo(2));
      assertThat(blue.hasReceived()).isFalse();
    }
  }

  @Test
  void withNoEnforcementTheAdapterItselfDropsCountsAndReports() throws Exception {
    try (Running net = partitioned("off")) {
      UdEnd blue = new UdEnd(net.device("H2"), 1);
      new UdEnd(net.device("H0"), 1)
          .send(AddressVector.toLid(net.lid("H2")), blue.queuePair.number());
      until(() -> assertThat(net.counter("H2", 1, PortCounter.RCV_CONSTRAINT_ERRORS)).isEqualTo(1));
      assertThat(
              PortInfo.P_KEY_VIOLATIONS.get(
                  Running.attributeOf(
                      net.smp("H0", "H2", Mad.METHOD_GET, SmpFields.PORT_INFO, 0, NOTHING, 0))))
          .isEqualTo(1);
      until(() -> assertThat(net.log).anyMatch(line -> line.contains("P_Key")));
      assertThat(blue.hasReceived()).isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void aWrongManagementKeyIsRefusedAsItsLevelSays(int level) throws IOException {
    SmSettings settings =
        SmSettings.DEFAULTS
            .with(SmSetting.M_KEY, "0x1234")
            .with(SmSetting.M_KEY_PROTECTION_LEVEL, Integer.toString(level));
    try (Running net = new Running("star:2").managed(settings, Partitions.DEFAULT)) {
      byte[] info =
          Running.attributeOf(
              net.smp("H0", "H1", Mad.METHOD_GET, SmpFields.PORT_INFO, 0, NOTHING, KEY));
      assertThat(PortInfo.M_KEY.getLong(info)).isEqualTo(KEY);
      if (level < 2) {
        byte[] shown =
            Running.attributeOf(
                net.smp("H0", "H1", Mad.METHOD_GET, SmpFields.PORT_INFO, 0, NOTHING, 1));
        assertThat(PortInfo.M_KEY.getLong(shown)).isEqualTo(level == 0 ? KEY : 0);
      } else {
        assertThatThrownBy(
                () -> net.smp("H0", "H1", Mad.METHOD_GET, SmpFields.NODE_INFO, 0, NOTHING, 1))
            .isInstanceOf(SocketTimeoutException.class);
      }
      int lid = net.lid("H1");
      PortInfo.LID.set(info, 77);
      assertThatThrownBy(() -> net.smp("H0", "H1", Mad.METHOD_SET, SmpFields.PORT_INFO, 0, info, 1))
          .isInstanceOf(SocketTimeoutException.class);
      assertThat(net.lid("H1")).isEqualTo(lid);
      assertThat(
              PortInfo.M_KEY_VIOLATIONS.get(
                  Running.attributeOf(
                      net.smp("H0", "H1", Mad.METHOD_GET, SmpFields.PORT_INFO, 0, NOTHING, KEY))))
          .isPositive();
      until(() -> assertThat(net.log).anyMatch(line -> line.contains("M_Key")));
    }
  }

  @Test
  void noSmpStopsANode() throws IOException {
    Random random = new Random(3);
    try (Running net = new Running("ring:3").managed()) {
      RawMadAgent agent =
          net.fabric
              .loop()
              .call(
                  () ->
                      new RawMadAgent(
                          net.node("H0").device().mads(),
                          List.of(),
                          new RawMadAgent.Listener() {
                            @Override
                            public boolean received(byte[] message, RawMadAgent.Peer from) {
                              return true;
                            }

                            @Override
                            public void timedOut(byte[] request, RawMadAgent.Peer to) {}
                          }));
      for (int round = 0; round < 20_000; round++) {
        byte[] smp = new byte[Mad.LENGTH];
        for (int at = 0; at < smp.length; at++) {
          smp[at] = (byte) (random.nextInt(8) == 0 ? random.nextInt() : random.nextInt(4));
        }
        Mad.BASE_VERSION.set(smp, 1);
        Mad.CLASS_VERSION.set(smp, 1);
        Mad.MGMT_CLASS.set(
            smp,
            random.nextBoolean()
                ? SmpFields.DIRECTED_ROUTE
                : random.nextBoolean() ? SmpFields.LID_ROUTED : PmaFields.MGMT_CLASS);
        Mad.ATTRIBUTE_ID.set(smp, 0x10 + random.nextInt(0x11));
        Mad.ATTRIBUTE_MODIFIER.set(
            smp, random.nextBoolean() ? random.nextInt(4) : random.nextInt() & 0x80030303);
        SmpFields.HOP_POINTER.set(smp, random.nextInt(4) == 0 ? random.nextInt(70) : 0);
        SmpFields.DR_SLID.set(
            smp, random.nextInt(4) == 0 ? random.nextInt(8) : SmpFields.PERMISSIVE_LID);
        SmpFields.DR_DLID.set(
            smp, random.nextInt(4) == 0 ? random.nextInt(8) : SmpFields.PERMISSIVE_LID);
        if (round < 15_000) {
          // Until then the nodes keep their keys, addresses and links, so that all of them get
          // asked.
          Mad.METHOD.set(
              smp,
              Mad.ATTRIBUTE_ID.get(smp) == SmpFields.PORT_INFO
                  ? Mad.METHOD_GET
                  : Mad.METHOD.get(smp));
        }
        RawMadAgent.Peer to =
            new RawMadAgent.Peer(
                AddressVector.toLid(1 + random.nextInt(7)),
                MadService.queuePairOf(Mad.MGMT_CLASS.get(smp)),
                0);
        net.fabric.loop().run(() -> agent.send(smp, to, 0, 0));
      }
      assertThat(net.fabric.loop().failure().toCompletableFuture()).isNotDone();
      until(
          () ->
              assertThat(net.fabric.loop().call(() -> net.fabric.loop().packetsInFlight()))
                  .isZero());
    }
  }
}
