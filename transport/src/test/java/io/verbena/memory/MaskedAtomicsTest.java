package io.verbena.memory;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.sim.Faults;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.testing.NaiveAtomics;
import io.verbena.testing.Simulated;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.Extension;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MaskedAtomicsTest extends Simulated {
  @Test
  void theyAgreeWithABitByBitModel() throws Exception {
    SplittableRandom random = new SplittableRandom(1);
    End client = new End(near, 8);
    End server = new End(far, 32);
    End.connect(client, server);
    byte[] model = server.fill(0, 32, 1);
    for (int round = 0; round < 20_000; round++) {
      int width = 1 << random.nextInt(4);
      int at = width * random.nextInt(16 / width);
      long address = server.region.address() + at;
      long present = ByteBuffer.wrap(model).order(ByteOrder.LITTLE_ENDIAN).getLong(at);
      SendRequest request =
          NaiveAtomics.random(
              random,
              client.request(0, width),
              random.nextBoolean(),
              address,
              server.region.rkey(),
              width,
              present);
      client.qp.postSend(
          round % 10 == 0
              ? request.swap(address, server.region.rkey(), width, random.nextLong())
              : request);
      client.nextSuccess();
      assertThat(client.bytes(0, width))
          .as("the old value")
          .isEqualTo(Arrays.copyOfRange(model, at, at + width));
      NaiveAtomics.apply(request, model, at);
      assertThat(server.bytes(0, 32)).isEqualTo(model);
    }
    assertThat(client.qp.extensions(Duration.ZERO)).contains(EnumSet.allOf(Extension.class));
  }

  /** The local thread is a real one, outside the simulation, and races with the engine. */
  @Test
  void eightClientsAndALocalThreadLoseAndRepeatNothingUnderLoss() throws Exception {
    int adds = 3000;
    int[][] fields = {{0, 1}, {1, 1}, {2, 2}, {4, 4}};
    MemoryRegion word = far.allocate(8, Access.REMOTE_ATOMIC);
    Listener listener = far.listen(1);
    network.setFaults(new Faults().loss(0.05));
    List<Long> tickets = new ArrayList<>();
    for (int client = 0; client < 8; client++) {
      Device device = network.addDevice();
      int[] field = fields[client % 4];
      network.fork(listener::accept);
      network.fork(
          () -> {
            Connection peer = device.connect(End.addressOf(far, 1));
            for (int add = 0; add < adds; add++) {
              long old = peer.fetchAndAdd(word.remote().slice(field[0], field[1]), 1);
              tickets.addAll(field[1] == 4 ? List.of(old) : List.of());
            }
          });
    }
    AtomicBoolean done = new AtomicBoolean();
    FutureTask<Long> local = new FutureTask<>(() -> addToEveryField(word.segment(), done));
    Thread.ofPlatform().start(local);
    try {
      network.join();
    } finally {
      done.set(true);
    }
    long total = local.get() + 2L * adds;
    assertThat(total).as("with the local thread's").isGreaterThan(2L * adds);
    assertThat(word.segment().get(JAVA_LONG, 0))
        .isEqualTo((total & 0xFF) | (total & 0xFF) << 8 | (total & 0xFFFF) << 16 | total << 32);
    assertThat(tickets).hasSize(2 * adds).doesNotHaveDuplicates();
    assertThat(far.counter(Counter.DUPLICATE_REQUESTS)).isGreaterThan(500);
  }

  private static long addToEveryField(MemorySegment word, AtomicBoolean done) {
    VarHandle handle = JAVA_LONG.varHandle();
    long count = 0;
    while (!done.get() && count < Integer.MAX_VALUE) {
      long old = (long) handle.getVolatile(word, 0L);
      long added =
          ((old + 1) & 0xFF)
              | ((old + 0x100) & 0xFF00)
              | ((old + 0x10000) & 0xFFFF0000L)
              | ((old >>> 32) + 1) << 32;
      count += handle.compareAndSet(word, 0L, old, added) ? 1 : 0;
    }
    return count;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aStandardPeerIsNeverSentOne(boolean refuses) throws Exception {
    try (ScriptedPeer peer = new ScriptedPeer()) {
      End end = new End(peer.device, 8);
      end.connectTo(AddressVector.to(ScriptedPeer.ADDRESS), ScriptedPeer.QPN, 0);
      end.qp.postSend(end.request(0, 4).swap(0, 0, 4, 1));
      assertThat(end.qp.extensions(Duration.ZERO)).isEmpty();
      if (refuses) {
        Mad question = ScriptedPeer.madOf(peer.questions.getFirst());
        peer.sendMad(question.set(Mad.METHOD, 0x81).set(Mad.STATUS, 0x0C));
      }
      WorkCompletion failed = end.next();
      assertThat(failed.status()).isEqualTo(CompletionStatus.LOCAL_QP_OPERATION_ERROR);
      assertThat(failed.explanation()).contains("only Verbena has", "192.0.2.99", "standard peer");
      assertThat(end.qp.extensions(Duration.ZERO)).contains(Set.of());
      assertInvalid(() -> end.qp.postSend(end.request(0, 4).swap(0, 0, 4, 1)), "standard peer");
      assertThat(peer.take()).isEmpty();
      assertThat(peer.questions).hasSize(refuses ? 1 : 8);
    }
  }

  @Test
  void widthAndAlignmentAreCheckedWhenPosted() {
    End client = new End(near, 8);
    End.connect(client, new End(far, 8));
    assertInvalid(() -> client.qp.postSend(client.request(0, 3).swap(0, 0, 3, 1)), "width 3");
    assertInvalid(
        () -> client.qp.postSend(client.request(0, 2).swap(1, 0, 2, 1)),
        "multiple of its width, 2");
  }

  @Test
  void aQueuePairCanOptToStoreSmallAlignedWritesInOnePiece() throws Exception {
    End client = new End(near, 8);
    End server = new End(far, 8);
    End.connect(client, server);
    server.qp.modify(QueuePairState.RTS, Attribute.ATOMIC_SMALL_WRITES.is(true));
    AtomicBoolean done = new AtomicBoolean();
    VarHandle word = JAVA_INT.varHandle();
    FutureTask<Set<Integer>> seen =
        new FutureTask<>(
            () -> {
              Set<Integer> values = new HashSet<>();
              while (!done.get()) {
                values.add((int) word.getAndAdd(server.region.segment(), 4L, 0));
              }
              return values;
            });
    Thread.ofPlatform().start(seen);
    try {
      for (int round = 0; round < 50_000; round++) {
        client.region.segment().set(JAVA_INT, 0, -(round % 2));
        client.qp.postSend(
            client.request(0, 4).write(server.region.address() + 4, server.region.rkey()));
        assertThat(client.next().status()).isEqualTo(CompletionStatus.SUCCESS);
      }
    } finally {
      done.set(true);
    }
    assertThat(seen.get()).containsOnly(0, -1);
    byte[] unaligned = new byte[8];
    MemoryRegion heap =
        far.defaultDomain()
            .register(MemorySegment.ofArray(unaligned), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
    client.qp.postSend(client.request(0, 8).write(0, heap.rkey()));
    client.nextSuccess();
    assertThat(unaligned).isEqualTo(client.bytes(0, 8));
  }
}
