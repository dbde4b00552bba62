package io.verbena.udp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.testing.End;
import io.verbena.verbs.Advice;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Implicit on-demand paging in a Java program. */
@EnabledOnOs(OS.LINUX)
class AddressSpaceTest extends Loopback {
  private static final int BYTES = 100_000;

  @Test
  void oneKeyReachesLaterMemoryAndAWrongAddressIsOnlyAnError() throws Exception {
    Device device = open(IoMode.EPOLL);
    End client = new End(device, BYTES);
    End server = new End(device, 0);
    End.connect(client, server);
    ProtectionDomain domain = device.defaultDomain();
    MemoryRegion all = domain.registerAddressSpace(End.ALL);
    try (Arena arena = Arena.ofShared()) {
      MemorySegment later = arena.allocate(BYTES, Long.BYTES);
      domain.advise(Advice.PREFETCH_WRITE, all.slice(later.address(), BYTES));
      byte[] data = client.fill(0, BYTES, 1);
      client.qp.postSend(client.request(0, BYTES).write(later.address(), all.rkey()));
      client.nextSuccess();
      assertThat(later.toArray(JAVA_BYTE)).isEqualTo(data);

      later.set(JAVA_LONG, 0, 40);
      server.qp.postSend(
          new SendRequest()
              .signalled(true)
              .fetchAndAdd(later.address(), all.rkey(), 2)
              .add(all.slice(later.address() + Long.BYTES, Long.BYTES)));
      server.nextSuccess();
      assertThat(later.asSlice(0, 16).toArray(JAVA_LONG)).containsExactly(42, 40);
    }
    assertThatThrownBy(() -> domain.advise(Advice.PREFETCH, all.slice(0, 1)))
        .hasMessageContaining("not all mapped");
    client.qp.postSend(client.request(0, 8).read(0, all.rkey()));
    assertThat(client.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
  }
}
