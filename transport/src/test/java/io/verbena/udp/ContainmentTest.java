package io.verbena.udp;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.device.RegionAttributes;
import io.verbena.device.SoftProtectionDomain;
import io.verbena.memory.Memory;
import io.verbena.testing.End;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.Device;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.SendRequest;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Work that throws or blocks concerns only its own queue pair. */
class ContainmentTest extends Loopback {
  private static final int BYTES = 100_000;

  private record Pair(End client, End server) {
    static Pair between(Device near, Device far) {
      Pair pair = new Pair(new End(near, BYTES), new End(far, BYTES));
      End.connect(pair.client, pair.server);
      return pair;
    }

    CompletionStatus write() throws InterruptedException {
      client.qp.postSend(
          client.request(0, BYTES).write(server.region.address(), server.region.rkey()));
      return client.next().status();
    }

    void assertWorks(long seed) throws InterruptedException {
      byte[] data = client.fill(0, BYTES, seed);
      assertThat(write()).isEqualTo(CompletionStatus.SUCCESS);
      assertThat(server.bytes(0, BYTES)).isEqualTo(data);
    }
  }

  /** Throws from one method, once, after it is armed. */
  private record Faulty(String method, AtomicBoolean armed) implements CongestionControl {
    @Override
    public String name() {
      return "faulty";
    }

    @Override
    public Signal signal() {
      return Signal.DELAY;
    }

    @Override
    public Flow start(Path path) {
      reach("start");
      return stub(
          Flow.class,
          (flow, called, arguments) -> {
            reach(called.getName());
            return InvocationHandler.invokeDefault(flow, called, arguments);
          });
    }

    private void reach(String reached) {
      if (reached.equals(method) && armed.getAndSet(false)) {
        throw new IllegalStateException("a fault in " + method);
      }
    }
  }

  private static <T> T stub(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  @ParameterizedTest
  @ValueSource(strings = {"onSent", "onRoundTrip", "bytesPerSecond", "windowBytes"})
  void anExceptionFailsOnlyItsQueuePair(String method) throws Exception {
    Faulty faulty = new Faulty(method, new AtomicBoolean());
    Device near = open(anyPort(IoMode.EPOLL).congestionControl(List.of(faulty)));
    Device far =
        open(anyPort(IoMode.EPOLL).congestionControl(List.of(new Faulty("", new AtomicBoolean()))));
    Pair victim = Pair.between(near, far);
    Pair bystander = Pair.between(near, far);
    faulty.armed.set(true);
    CompletionStatus status = CompletionStatus.SUCCESS;
    for (int round = 0; round < 10_000 && status == CompletionStatus.SUCCESS; round++) {
      status = victim.write();
    }
    assertThat(victim.client.qp.failure().orElseThrow()).contains("a fault in " + method);
    bystander.assertWorks(1);
    Pair.between(near, far).assertWorks(2);
  }

  @Test
  void aPersistentFlushWaitsForItsStorageOffTheLoop() throws Exception {
    Device near = open(IoMode.EPOLL);
    Device far = open(IoMode.EPOLL);
    CompletableFuture<Boolean> begun = new CompletableFuture<>();
    CompletableFuture<Boolean> stored = new CompletableFuture<>();
    Memory slow =
        stub(
            Memory.class,
            (_, called, arguments) -> {
              if (called.getName().equals("flush") && arguments[2].equals(true)) {
                begun.complete(true);
                stored.join();
              }
              return null;
            });
    RegionAttributes what =
        new RegionAttributes(0, 64, 0, Set.of(Access.LOCAL_WRITE, Access.FLUSH_PERSISTENT));
    int key = ((SoftProtectionDomain) far.defaultDomain()).register(slow, what).rkey();
    End flusher = Pair.between(near, far).client;
    try {
      flusher.qp.postSend(
          new SendRequest().flush(0, key, 64, SendRequest.Placement.PERSISTENCE).signalled(true));
      begun.get(1, TimeUnit.MINUTES);
      Pair.between(near, far).assertWorks(1);
      assertThat(flusher.cq.await(Duration.ZERO)).isFalse();
    } finally {
      stored.complete(true);
    }
    flusher.nextSuccess();
  }
}
