package io.verbena.udp;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.device.RegionAttributes;
import io.verbena.device.SoftDevice;
import io.verbena.memory.Memory;
import io.verbena.testing.End;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.SendRequest;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** A run of small WRITEs shares one commit, which can fail part of the way through. */
class FailedCommitTest extends Loopback {
  private static final int SIZE = 64;
  private static final long PROTECTED = 3 * SIZE;

  private final List<Long> queued = new ArrayList<>();
  private final List<Long> landed = new CopyOnWriteArrayList<>();

  @Test
  void theWritesBeforeTheOneThatFailsLandOnceAndSucceed() throws Exception {
    SoftDevice device = (SoftDevice) open(anyPort(IoMode.EPOLL));
    End sender = new End(device, SIZE);
    End target = new End(device, SIZE);
    End.connect(sender, target);
    int rkey =
        device
            .defaultDomain()
            .register(memory(), new RegionAttributes(0, 4096, 0, Set.of(End.ALL)))
            .rkey();
    sender.qp.postSend(sender.request(0, 1).write(target.region.address(), target.region.rkey()));
    sender.next();

    SendRequest[] writes = new SendRequest[6];
    Arrays.setAll(writes, index -> sender.request(0, SIZE).write((long) index * SIZE, rkey));
    sender.qp.postSend(writes, writes.length);

    for (int index = 0; index < 3; index++) {
      assertThat(sender.next().status()).isEqualTo(CompletionStatus.SUCCESS);
    }
    assertThat(sender.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    assertThat(landed).containsExactly(0L, 64L, 128L);
  }

  private Memory memory() {
    return (Memory)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Memory.class},
            (memory, method, arguments) -> {
              switch (method.getName()) {
                case "writeLast" -> queued.add((Long) arguments[0]);
                case "commit" -> commit();
                default -> {}
              }
              return memory;
            });
  }

  private void commit() {
    List<Long> good = queued.stream().takeWhile(offset -> offset != PROTECTED).toList();
    boolean whole = good.size() == queued.size();
    landed.addAll(good);
    queued.clear();
    if (!whole) {
      throw new Memory.Gone("it is protected").ofQueuedCopy(good.size() * SIZE);
    }
  }
}
