package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A responder that waits for its pages for longer than all of the requester's retries take. */
class AbsentPagesTest {
  private static final int BYTES = 4096;

  @ParameterizedTest
  @CsvSource({
    "true, R", "true, W", "true, RW", "true, WR", "true, RWR",
    "false, R", "false, W", "false, RW", "false, WR", "false, RWR"
  })
  void readsAndWritesOutlastTheWait(boolean selective, String kinds) throws Exception {
    try (SimulatedNetwork network = new SimulatedNetwork(1)) {
      End sender = end(network, "192.0.2.1", selective);
      End target = end(network, "192.0.2.2", selective);
      End.connect(sender, target);
      sender.fill(0, 3 * BYTES, 1);
      target.fill(0, 3 * BYTES, 2);
      network.sleep(Duration.ofMillis(1));
      network
          .link()
          .pageFaults(target.device.port().gids().getFirst().gid())
          .absentUntil(network.now().plusSeconds(3).toNanos());

      RemoteMemory remote = target.region.remote();
      for (int index = 0; index < kinds.length(); index++) {
        var request = sender.request((long) index * BYTES, BYTES);
        long address = remote.address() + (long) index * BYTES;
        sender.qp.postSend(
            kinds.charAt(index) == 'R'
                ? request.read(address, remote.rkey())
                : request.write(address, remote.rkey()));
      }
      network.sleep(Duration.ofSeconds(3));
      for (int index = 0; index < kinds.length(); index++) {
        WorkCompletion completion = sender.next();
        assertThat(completion.status())
            .as("%s", completion.explanation())
            .isEqualTo(CompletionStatus.SUCCESS);
      }
      int length = kinds.length() * BYTES;
      assertThat(sender.bytes(0, length)).isEqualTo(target.bytes(0, length));
    }
  }

  private static End end(SimulatedNetwork network, String address, boolean selective) {
    DeviceOptions options = new DeviceOptions().address(InetAddress.ofLiteral(address));
    Device device = network.addDevice(options.selectiveRepeat(selective), Mtu.MTU_1024);
    End end =
        new End(
            device,
            3 * BYTES,
            device.createCompletionQueue(64),
            cq -> device.defaultDomain().createQueuePair(QueuePairOptions.rc(cq, cq)));
    end.settings.reads = 4;
    end.settings.logWindow = 13;
    return end;
  }
}
