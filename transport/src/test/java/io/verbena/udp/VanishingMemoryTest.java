package io.verbena.udp;

import static io.verbena.verbs.CompletionStatus.FLUSHED;
import static io.verbena.verbs.CompletionStatus.LOCAL_PROTECTION_ERROR;
import static io.verbena.verbs.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.device.RegionAttributes;
import io.verbena.device.SoftProtectionDomain;
import io.verbena.memory.Memory;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.testing.End;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.Arena;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory that goes while native code, or a commit that several requests share, is to use it. */
class VanishingMemoryTest extends Loopback {
  private static final int BYTES = 1 << 20;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSourceThatIsFreedInMidStreamFailsItsRequestAndNothingElse(boolean ownArena)
      throws Exception {
    Device near = open(IoMode.EPOLL);
    Device far = open(IoMode.EPOLL);
    for (int round = 0; round < 20; round++) {
      End sender = new End(near, 8);
      End target = new End(far, BYTES);
      End.connect(sender, target);
      Arena arena = Arena.ofShared();
      MemoryRegion source =
          ownArena ? near.defaultDomain().register(arena.allocate(BYTES)) : near.allocate(BYTES);
      byte[] data = End.fill(source.all(), round);
      SendRequest write =
          new SendRequest()
              .add(source.all())
              .write(target.region.address(), target.region.rkey())
              .signalled(true);
      for (int posted = 0; posted < 8; posted++) {
        sender.qp.postSend(write);
      }
      sender.nextSuccess();

      arena.close();
      if (!ownArena) {
        source.close();
      }
      sender.qp.postSend(write);

      CompletionStatus status;
      do {
        status = sender.next().status();
      } while (status == SUCCESS);
      assertThat(status).isEqualTo(LOCAL_PROTECTION_ERROR);
      assertThat(Arrays.mismatch(target.bytes(0, BYTES), data)).isEqualTo(-1);
    }
  }

  @Test
  void aRegionThatIsSeenToBeGoneMakesNoEarlierWriteLandTwice() throws Exception {
    End sender = new End(open(IoMode.EPOLL), 4096);
    End target = new End(open(IoMode.EPOLL), 8);
    End.connect(sender, target);
    List<Long> placed = new CopyOnWriteArrayList<>();
    InvocationHandler handler =
        (memory, called, arguments) -> {
          if (called.getName().equals("writeLast")
              && placed.add((Long) arguments[0])
              && arguments[0].equals(192L)) {
            throw new Memory.Gone("it was unmapped");
          }
          return called.isDefault()
              ? InvocationHandler.invokeDefault(memory, called, arguments)
              : null;
        };
    Memory memory =
        (Memory)
            Proxy.newProxyInstance(
                Memory.class.getClassLoader(), new Class<?>[] {Memory.class}, handler);
    int key =
        ((SoftProtectionDomain) target.device.defaultDomain())
            .register(
                memory,
                new RegionAttributes(0, 4096, 0, Set.of(Access.LOCAL_WRITE, Access.REMOTE_WRITE)))
            .rkey();
    sender.qp.postSend(sender.request(0, 0).write(0, 0));
    sender.nextSuccess();
    SendRequest[] list = new SendRequest[6];
    Arrays.setAll(list, index -> sender.request(0, 64).write(64L * index, key));

    sender.qp.postSend(list, list.length);

    await().until(() -> sender.qp.state() == QueuePairState.ERROR);
    assertThat(placed).filteredOn(offset -> offset != 192).containsExactly(0L, 64L, 128L);
  }

  /** The simulator's memory, like another process's, shows that it has gone only at the commit. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void ofSmallWritesThatShareACommitOnlyTheOneWhoseMemoryIsGoneFails(boolean atSender)
      throws Exception {
    try (SimulatedNetwork network = new SimulatedNetwork(1)) {
      End sender = new End(network.addDevice(), 4096);
      End target = new End(network.addDevice(), 4096);
      End.connect(sender, target);
      byte[] data = sender.fill(0, 4096, 1);
      MemoryRegion gone;
      try (Arena arena = Arena.ofShared()) {
        gone =
            (atSender ? sender : target)
                .device
                .defaultDomain()
                .register(arena.allocate(64, 8), End.ALL);
      }
      sender.qp.postSend(sender.request(0, 0).write(0, 0));
      sender.nextSuccess();
      SendRequest[] list = new SendRequest[6];
      Arrays.setAll(
          list,
          index ->
              sender
                  .request(64L * index, 64)
                  .write(target.region.address() + 64L * index, target.region.rkey()));
      if (atSender) {
        list[3].clearEntries().add(gone.all());
      } else {
        list[3].write(gone.address(), gone.rkey());
      }

      sender.qp.postSend(list, list.length);

      List<CompletionStatus> statuses = new ArrayList<>();
      while (statuses.size() < list.length) {
        statuses.add(sender.next().status());
      }
      assertThat(statuses)
          .containsExactly(
              SUCCESS,
              SUCCESS,
              SUCCESS,
              atSender ? LOCAL_PROTECTION_ERROR : REMOTE_ACCESS_ERROR,
              FLUSHED,
              FLUSHED);
      assertThat(target.bytes(0, 384)).isEqualTo(Arrays.copyOf(Arrays.copyOf(data, 192), 384));
    }
  }
}
