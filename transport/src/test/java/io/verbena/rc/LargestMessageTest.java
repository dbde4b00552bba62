package io.verbena.rc;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A message of 2 GiB at the smallest MTU takes 2^23 packets: half of all PSNs. */
@Tag("slow")
class LargestMessageTest {
  private static final int ENTRIES = 32;
  private static final int ENTRY_BYTES = 1 << 26;

  @Test
  void twoGibibytesArriveWhole() throws Exception {
    DeviceOptions loopback = new DeviceOptions().loopback().udpPort(0);
    try (Device from = Device.open(loopback);
        Device to = Device.open(loopback);
        MemoryRegion target = to.allocate(1L << 31, End.ALL)) {
      End a = new End(from, ENTRY_BYTES + ENTRIES, qp -> qp.maxSendEntries(ENTRIES));
      End b = new End(to, 0);
      for (End end : List.of(a, b)) {
        end.settings.mtu = Mtu.MTU_256;
        end.settings.timeout = 18;
      }
      End.connect(a, b);
      a.fill(0, ENTRY_BYTES + ENTRIES, 1);
      SendRequest write = new SendRequest().write(target.address(), target.rkey()).signalled(true);
      IntStream.range(0, ENTRIES).forEach(entry -> write.add(a.region.slice(entry, ENTRY_BYTES)));
      a.qp.postSend(write);
      assertThat(a.cq.await(Duration.ofMinutes(4))).isTrue();
      assertThat(a.nextSuccess().length()).isEqualTo(1L << 31);
      for (int entry = 0; entry < ENTRIES; entry++) {
        MemorySegment got = target.slice((long) entry * ENTRY_BYTES, ENTRY_BYTES).segment();
        assertThat(got.mismatch(a.region.slice(entry, ENTRY_BYTES).segment())).isEqualTo(-1);
      }
    }
  }
}
