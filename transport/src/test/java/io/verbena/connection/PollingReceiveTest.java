package io.verbena.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.testing.End;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** On real threads, since the simulator runs a forked thread before any wait ends. */
@Tag("slow")
class PollingReceiveTest {
  @Test
  void aReceiveWithNoTimeNeverMissesAMessageThatHasArrived() throws Exception {
    try (Device device = Device.open(new DeviceOptions().loopback());
        Listener listener = device.listen(1)) {
      MemoryRegion memory = device.allocate(128);
      CompletableFuture<Connection> accepted = listener.acceptAsync(new ConnectOptions());
      try (Connection client = device.connect(End.addressOf(device, 1));
          Connection server = accepted.get()) {
        for (int length = 1; length <= 64; length++) {
          assertThatThrownBy(() -> server.receive(memory.slice(64, 64), Duration.ZERO))
              .isInstanceOf(SocketTimeoutException.class);
          client.send(memory.slice(0, length));
          assertThat(server.receive(memory.slice(64, 64), Duration.ZERO)).isEqualTo(length);
        }
      }
    }
  }
}
