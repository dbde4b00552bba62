package io.verbena.sm.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.InformInfo;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SaFields.MftRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.packet.mad.SaFields.PortInfoRecord;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.Notice;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakeNode;
import io.verbena.sm.fake.FakePort;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.sa.Request;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.subnet.LinkSpeed;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whole subnet managers, with their threads, as clients on the fake fabric see them. */
class ServicesTest {
  private static final SmSettings QUICK =
      SmSettings.DEFAULTS
          .with(SmSetting.SMINFO_POLLING_TIMEOUT, "200")
          .with(SmSetting.M_KEY, "0x77")
          .with(SmSetting.M_KEY_PROTECTION_LEVEL, "2");

  @TempDir Path directory;
  private FakeFabric fabric = FakeFabric.fatTree(2, 2, 3);
  private final List<Sm> running = new ArrayList<>();
  private final Map<String, MadPort> clients = new HashMap<>();

  /** A subnet manager whose sweep can be held at its next SMP. */
  private final class Sm implements MadPort, OperatorLog {
    final List<String> log = new CopyOnWriteArrayList<>();
    final MadPort port;
    final SubnetManager manager;
    final FutureTask<Void> sweeping;
    final CompletableFuture<Void> held = new CompletableFuture<>();
    volatile CompletableFuture<Void> release = CompletableFuture.completedFuture(null);

    Sm(String host, int priority) throws IOException {
      port = fabric.open(fabric.port(host, 1));
      Path partitions =
          Files.writeString(directory.resolve("partitions"), "Default=0x7fff,ipoib: ALL=full;");
      SmSettings settings =
          QUICK
              .with(SmSetting.SM_PRIORITY, "" + priority)
              .with(SmSetting.PARTITION_CONFIG_FILE, partitions.toString());
      Path cache = Files.createDirectories(directory.resolve(host));
      manager =
          new SubnetManager(this, SmConfiguration.load(settings, false, log::add), cache, this);
      sweeping =
          new FutureTask<>(
              () -> {
                manager.run();
                return null;
              });
      Thread.ofPlatform().name("sweep").start(sweeping);
      running.add(this);
    }

    Sm awaitLog(String text, int times) {
      soon()
          .untilAsserted(
              () ->
                  assertThat(log.stream().filter(line -> line.contains(text)).count())
                      .as(log::toString)
                      .isGreaterThanOrEqualTo(times));
      return this;
    }

    void end() throws Exception {
      running.remove(this);
      release.complete(null);
      manager.stop();
      sweeping.get();
      manager.close();
      port.close();
      assertThat(log).noneMatch(line -> line.contains("Internal error"));
    }

    @Override
    public void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException {
      if (!release.isDone() && Thread.currentThread().getName().equals("sweep")) {
        held.complete(null);
        release.join();
      }
      port.send(message, to, timeoutMillis);
    }

    @Override
    public Received receive(int timeoutMillis) throws IOException {
      return port.receive(timeoutMillis);
    }

    @Override
    public long guid() {
      return port.guid();
    }

    @Override
    public void close() {}

    @Override
    public void info(String message) {
      log.add(message);
    }

    @Override
    public void warn(String message) {
      log.add(message);
    }
  }

  @AfterEach
  void endAll() throws Exception {
    for (Sm sm : List.copyOf(running)) {
      sm.end();
    }
  }

  private static ConditionFactory soon() {
    return await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(30));
  }

  private MadPort client(String host) {
    return clients.computeIfAbsent(host, _ -> fabric.openClient(fabric.port(host, 1)));
  }

  /** Sends to the SM that the host's port knows of, and returns the response. */
  private byte[] exchange(String host, byte[] mad, int queuePair) throws IOException {
    int smLid = (int) fabric.port(host, 1).get(PortInfo.MASTER_SM_LID);
    client(host).send(mad, MadPeer.of(smLid, queuePair), 1000);
    MadPort.Received response = client(host).receive(30_000);
    assertThat(response.unanswered()).isFalse();
    assertThat(Mad.STATUS.get(response.message())).isZero();
    return response.message();
  }

  private List<byte[]> ask(String host, Request request) throws IOException {
    return Request.records(exchange(host, request.mad(), 1));
  }

  private void broadcast(String host, Request joinOrLeave) throws IOException {
    ask(
        host,
        joinOrLeave
            .with(McMemberRecord.MGID, 0xFF12_401B_FFFF_0000L, 0xFFFF_FFFFL)
            .with(McMemberRecord.PORT_GID, 0xFE80L << 48, fabric.port(host, 1).guid())
            .with(McMemberRecord.JOIN_STATE, 1));
  }

  private void join(String host) throws IOException {
    broadcast(host, Request.set(McMemberRecord.LAYOUT.attributeId()));
  }

  /** Waits until a host's packet to the first group is delivered to these hosts, once each. */
  private void awaitFlood(String host, String... receivers) {
    soon()
        .untilAsserted(
            () -> assertThat(flood(fabric.port(host, 1), 4)).containsExactlyInAnyOrder(receivers));
  }

  private static List<String> flood(FakePort out, int hopsLeft) {
    FakePort in = out.peer();
    if (in == null || hopsLeft == 0) {
      return List.of();
    }
    FakeNode node = in.node();
    return !node.isSwitch()
        ? List.of(node.toString())
        : node.multicastPorts(0xC000).stream()
            .filter(port -> port != in.number())
            .flatMap(port -> flood(node.port(port), hopsLeft - 1).stream())
            .toList();
  }

  private List<Integer> lids() {
    return fabric.nodes().stream().map(node -> node.port(1).lid()).toList();
  }

  @Test
  void joinsAndLeavesReachTheSwitchesAndATreeSurvivesACut() throws IOException {
    new Sm("H0", 0).awaitLog("SUBNET UP", 1);
    join("H1");
    join("H2");
    join("H5");
    awaitFlood("H1", "H2", "H5");
    FakeNode leaf = fabric.node("L0");
    soon()
        .until(
            () ->
                !ask(
                        "H1",
                        Request.table(MftRecord.LAYOUT.attributeId())
                            .with(MftRecord.LID, leaf.port(0).lid()))
                    .isEmpty());
    fabric.cut(leaf.port(leaf.multicastPorts(0xC000).contains(4) ? 4 : 5));
    awaitFlood("H1", "H2", "H5");
    broadcast("H2", Request.delete(McMemberRecord.LAYOUT.attributeId()));
    awaitFlood("H1", "H5");
  }

  @Test
  void theSaAndSmInfoAreAnsweredWhileASweepStandsStill() throws IOException {
    Sm sm = new Sm("H0", 0).awaitLog("SUBNET UP", 1);
    sm.release = new CompletableFuture<>();
    fabric.trap(fabric.port("L1", 1), Notice.LINK_STATE_CHANGED);
    sm.held.join();
    assertThat(ask("H4", Request.table(PathRecord.LAYOUT.attributeId()))).hasSize(100);
    join("H4");
    byte[] get = Request.get(SmpFields.SM_INFO).mad();
    Mad.MGMT_CLASS.set(get, SmpFields.LID_ROUTED);
    SmpFields.M_KEY.set(get, 0x77);
    assertThat(SmpFields.SmInfo.SM_STATE.at(SmpFields.DATA_OFFSET).get(exchange("H4", get, 0)))
        .isEqualTo(3);
  }

  @Test
  void anXdrSwitchOf254PortsIsServedWhole() throws IOException {
    fabric = FakeFabric.fatTree(1, 0, 254);
    fabric.nodes().forEach(node -> node.ports().forEach(port -> port.withSpeed(LinkSpeed.XDR)));
    new Sm("H0", 0).awaitLog("SUBNET UP", 1);
    assertThat(ask("H253", Request.table(PortInfoRecord.LAYOUT.attributeId()))).hasSize(255 + 254);
    Request paths =
        Request.table(PathRecord.LAYOUT.attributeId())
            .with(PathRecord.SLID, fabric.port("H253", 1).lid());
    assertThat(ask("H253", paths)).hasSize(255).allMatch(path -> PathRecord.RATE.get(path) == 23);
  }

  @Test
  void aSubscriberHearsOfAHostThatIsUnplugged() throws IOException {
    new Sm("H0", 0).awaitLog("SUBNET UP", 1);
    ask(
        "H1",
        Request.set(InformInfo.LAYOUT.attributeId())
            .with(InformInfo.LID_RANGE_BEGIN, 0xFFFF)
            .with(InformInfo.IS_GENERIC, 1)
            .with(InformInfo.SUBSCRIBE, 1)
            .with(InformInfo.TYPE, 0xFFFF)
            .with(InformInfo.TRAP_NUMBER, 65)
            .with(InformInfo.PRODUCER_TYPE, 4));
    fabric.cut(fabric.port("H5", 1));
    byte[] report = client("H1").receive(30_000).message();
    assertThat(Mad.METHOD.get(report)).isEqualTo(SaFields.METHOD_REPORT);
    assertThat(Mad.range(SaFields.DATA_OFFSET + 24, SaFields.DATA_OFFSET + 32).getLong(report))
        .isEqualTo(fabric.port("H5", 1).guid());
  }

  @Test
  void aTakeoverKeepsEveryLidAndHasMulticastMembersComeBack() throws Exception {
    Sm master = new Sm("H0", 9).awaitLog("SUBNET UP", 1);
    Sm standby = new Sm("H3", 0).awaitLog("Entering STANDBY", 1);
    join("H1");
    join("H2");
    awaitFlood("H1", "H2");
    List<Integer> lids = lids();
    int asked = fabric.port("H1", 1).reregistrations();
    master.end();
    standby.awaitLog("SUBNET UP", 1);
    assertThat(lids()).isEqualTo(lids);
    assertThat(fabric.port("H1", 1).reregistrations()).isEqualTo(asked + 1);
    join("H1");
    join("H5");
    awaitFlood("H1", "H5");
  }

  @Test
  void aHandoverThereAndBackKeepsEveryLid() throws Exception {
    Sm low = new Sm("H0", 0).awaitLog("SUBNET UP", 1);
    List<Integer> lids = lids();
    join("H1");
    Sm high = new Sm("H3", 9).awaitLog("SUBNET UP", 1);
    low.awaitLog("handed over", 1);
    assertThat(fabric.port("H1", 1).get(PortInfo.MASTER_SM_LID))
        .isEqualTo(fabric.port("H3", 1).lid());
    int ups = (int) low.log.stream().filter(line -> line.contains("SUBNET UP")).count();
    high.end();
    low.awaitLog("SUBNET UP", ups + 1);
    assertThat(lids()).isEqualTo(lids);
    assertThat(ask("H1", Request.table(McMemberRecord.LAYOUT.attributeId()).trusted())).isEmpty();
  }
}
