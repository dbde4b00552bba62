package io.verbena.sm.manager;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakePort;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.status.RecentEvents;
import io.verbena.sm.status.SmRequest;
import io.verbena.sm.status.SmStatus;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.awaitility.core.ThrowingRunnable;

/** A subnet manager on a fake fabric, with its log. Settings are lines of opensm.conf. */
final class Managed implements OperatorLog, AutoCloseable {
  final List<String> infos = new CopyOnWriteArrayList<>();
  final List<String> warnings = new CopyOnWriteArrayList<>();

  private final Path cache;
  private final MadPort port;
  private final SubnetManager manager;
  private final FutureTask<Void> daemon = new FutureTask<>(this::serve);

  private Managed(FakeFabric fabric, FakePort on, Path cache, String... settings)
      throws IOException {
    this.cache = cache;
    port = fabric.open(on);
    manager = new SubnetManager(port, configuration(settings), cache, this);
  }

  /** Sweeps once from H0, and returns the warnings. */
  static List<String> once(FakeFabric fabric, Path cache, String... settings) throws IOException {
    return once(fabric, fabric.port("H0", 1), cache, settings);
  }

  static List<String> once(FakeFabric fabric, FakePort on, Path cache, String... settings)
      throws IOException {
    Managed managed = new Managed(fabric, on, cache, settings);
    try {
      managed.manager.runOnce();
      return managed.warnings;
    } finally {
      managed.manager.close();
      managed.port.close();
    }
  }

  /** Starts a daemon on H0. */
  static Managed start(FakeFabric fabric, Path cache, String... settings) throws IOException {
    return start(fabric, fabric.port("H0", 1), cache, settings);
  }

  static Managed start(FakeFabric fabric, FakePort on, Path cache, String... settings)
      throws IOException {
    Managed managed = new Managed(fabric, on, cache, settings);
    Thread.ofPlatform().daemon().start(managed.daemon);
    return managed;
  }

  static void eventually(ThrowingRunnable assertion) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(assertion);
  }

  /** The ports that have a cable and a LID of their own. */
  static List<FakePort> hosts(FakeFabric fabric) {
    return fabric.nodes().stream()
        .filter(node -> !node.isSwitch())
        .flatMap(node -> node.ports().stream())
        .filter(port -> port.peer() != null)
        .toList();
  }

  static void assertConnected(FakeFabric fabric, List<FakePort> hosts) {
    assertThat(hosts).allMatch(port -> port.state() == PortInfo.ACTIVE, "active");
    assertThat(hosts.stream().map(FakePort::lid)).doesNotContain(0).doesNotHaveDuplicates();
    for (FakePort from : hosts) {
      assertThat(hosts).as("from %s", from).allMatch(to -> fabric.reaches(from, to.lid()));
    }
  }

  static void assertConnected(FakeFabric fabric) {
    assertConnected(fabric, hosts(fabric));
  }

  private Void serve() throws IOException {
    manager.run();
    return null;
  }

  private SmConfiguration configuration(String... settings) throws IOException {
    Path file = Files.write(cache.resolve("opensm.conf"), List.of(settings));
    return SmConfiguration.load(SmSettings.read(file, this::warn), false, this::warn);
  }

  SmStatus status() {
    return manager.status(new RecentEvents());
  }

  List<LinkCondition> badLinks() {
    return status().health().links();
  }

  boolean isIdle() {
    return manager.isIdle();
  }

  long smpsLost() {
    return manager.smpsLost();
  }

  SmRequest.Answer ask(SmRequest.Kind kind, String... arguments) throws IOException {
    return manager.answer(new SmRequest(kind, List.of(arguments)));
  }

  long ups() {
    return infos.stream().filter(line -> line.startsWith("SUBNET UP")).count();
  }

  /** Waits for the subnet to come up, and for the sweep that then confirms its cables. */
  Managed awaitUp() {
    eventually(() -> assertThat(ups()).isPositive());
    eventually(() -> assertThat(manager.isIdle()).isTrue());
    return this;
  }

  /** Does something, and waits for the sweep that it causes. */
  void after(Runnable event) {
    long before = ups();
    event.run();
    eventually(() -> assertThat(ups()).isGreaterThan(before));
  }

  void reload(String... settings) throws IOException {
    SmConfiguration next = configuration(settings);
    after(() -> manager.reload(next));
  }

  @Override
  public void info(String message) {
    infos.add(message);
  }

  @Override
  public void warn(String message) {
    warnings.add(message);
  }

  @Override
  public void close() throws ExecutionException {
    manager.stop();
    try {
      daemon.get();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    } finally {
      manager.close();
      port.close();
    }
  }
}
