package io.verbena.fabric;

import io.verbena.fabric.node.FabricNode;
import io.verbena.fabric.udp.FabricLoop;
import io.verbena.sm.election.SmState;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.status.RecentEvents;
import io.verbena.sm.status.SmStatus;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Our subnet manager, on a node of this process. Its LIDs last as long as the fabric does. */
final class EmbeddedSubnetManager implements AutoCloseable {
  private final Path cache = Files.createTempDirectory("verbena-sm");
  private final NodeMadPort port;
  private final SubnetManager manager;
  private final Thread thread;

  EmbeddedSubnetManager(
      FabricLoop loop,
      FabricNode home,
      SmConfiguration configuration,
      OperatorLog log,
      Consumer<Throwable> onFailure)
      throws IOException {
    port = new NodeMadPort(loop, home);
    manager = new SubnetManager(port, configuration, cache, log);
    thread =
        Thread.ofPlatform()
            .name("verbena-sm")
            .daemon()
            .start(
                () -> {
                  try {
                    manager.run();
                  } catch (IOException | RuntimeException e) {
                    onFailure.accept(e);
                  }
                });
  }

  SubnetManager manager() {
    return manager;
  }

  /** What it has yet to do. A sweep would undo what a user sets by hand meanwhile. */
  Optional<String> obstacle(int endPorts) {
    if (!knows(endPorts)) {
      return Optional.of("the subnet manager has yet to find all nodes");
    }
    return manager.isIdle()
        ? Optional.empty()
        : Optional.of("the subnet manager is still sweeping");
  }

  /** Whether the SA answers for so many switches and adapter ports, or another manager's does. */
  private boolean knows(int endPorts) {
    SmStatus status = manager.status(new RecentEvents());
    SmStatus.Topology known = status.topology();
    return status.self().state() == SmState.STANDBY
        || (known != null && known.lids() >= endPorts && known.inactiveLinks() == 0);
  }

  @Override
  public void close() throws IOException {
    manager.stop();
    try {
      thread.join();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    manager.close();
    port.close();
    try (Stream<Path> files = Files.walk(cache)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
