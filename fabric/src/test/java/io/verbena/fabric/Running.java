package io.verbena.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.fabric.node.FabricNode;
import io.verbena.mad.PortCounter;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.OperatorLog;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.MadAgent;
import io.verbena.verbs.MadAgentOptions;
import io.verbena.verbs.MadMessage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ThrowingRunnable;

/** A fabric in the test's own process, whose resident devices the test uses directly. */
final class Running implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  final Fabric fabric;
  final List<String> log = new CopyOnWriteArrayList<>();

  Running(String source) throws IOException {
    this(source, new Fabric.Setup(List.of(), null, null, new DeviceOptions(), false));
  }

  Running(String source, Fabric.Setup setup) throws IOException {
    fabric = new Fabric(BuiltInTopologies.load(source, log::add), setup, log::add);
  }

  Running managed() throws IOException {
    return managed(SmSettings.DEFAULTS, Partitions.DEFAULT);
  }

  Running managed(SmSettings settings, Partitions partitions) throws IOException {
    fabric.manage(
        SmConfiguration.load(settings, partitions, false),
        new OperatorLog() {
          @Override
          public void info(String message) {
            log.add(message);
          }

          @Override
          public void warn(String message) {
            log.add(message);
          }
        });
    return ready();
  }

  Running ready() {
    until(() -> assertThat(fabric.obstacle(true)).isEmpty());
    return this;
  }

  static void until(ThrowingRunnable assertion) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(PATIENCE)
        .untilAsserted(assertion);
  }

  FabricNode node(String name) {
    return fabric.loop().nodes().stream()
        .filter(node -> node.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  Device device(String name) {
    return node(name).device();
  }

  int lid(String name) {
    return node(name).port().lid();
  }

  long counter(String name, int port, PortCounter counter) {
    return fabric.loop().call(() -> node(name).counter(port, counter));
  }

  /** Sends an SMP by LID, and returns its response. */
  MadMessage smp(
      String from, String to, int method, int attribute, int modifier, byte[] data, long key)
      throws IOException {
    byte[] body =
        ByteBuffer.allocate(Mad.LENGTH - Mad.HEADER_LENGTH)
            .putLong(0, key)
            .put(SmpFields.DATA_OFFSET - Mad.HEADER_LENGTH, data)
            .array();
    try (MadAgent agent =
        device(from).registerMadAgent(new MadAgentOptions(SmpFields.LID_ROUTED, 1))) {
      return agent.request(
          AddressVector.toLid(lid(to)),
          new MadMessage(method, attribute).withAttributeModifier(modifier).withData(body),
          Duration.ofMillis(100),
          2);
    }
  }

  static byte[] attributeOf(MadMessage response) {
    int from = SmpFields.DATA_OFFSET - Mad.HEADER_LENGTH;
    return Arrays.copyOfRange(response.data(), from, from + SmpFields.DATA_LENGTH);
  }

  @Override
  public void close() throws IOException {
    fabric.close();
  }
}
