package io.verbena.shim.ring;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.link.Route;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.memory.WindowState;
import io.verbena.queue.Cqe;
import io.verbena.queue.SendWqe;
import io.verbena.queue.SharedReceiveRing;
import io.verbena.queue.Wqe;
import io.verbena.shim.abi.RxeAbi;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.UserQuota;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The rings, with the test as a program that writes what it likes. */
@EnabledOnOs(OS.LINUX)
class RingsTest {
  private static final WqeNames NO_NAMES =
      new WqeNames() {
        @Override
        public Route route(AddressVector path) {
          throw new AssertionError("rxe's requests hold no path");
        }

        @Override
        public Route route(int number) {
          return null;
        }

        @Override
        public WindowState window(int key) {
          return null;
        }
      };

  /** A ring as the provider sees it. */
  private record View(MemorySegment memory) {
    int get(String member) {
      return memory.get(JAVA_INT, RxeAbi.QUEUE.offsetOf(member));
    }

    void set(String member, int value) {
      memory.set(JAVA_INT, RxeAbi.QUEUE.offsetOf(member), value);
    }

    MemorySegment slot(int index) {
      return memory.asSlice(RxeAbi.QUEUE.size() + ((long) index << get("log2_elem_size")));
    }

    void post(StructValue request) {
      int index = get("producer_index");
      slot(index).copyFrom(MemorySegment.ofArray(request.toBytes()));
      set("producer_index", (index + 1) & get("index_mask"));
    }

    void scribble(Random random) {
      for (long at = 0; at < memory.byteSize(); at += Integer.BYTES) {
        memory.set(JAVA_INT, at, random.nextInt(4) == 0 ? random.nextInt() : random.nextInt(17));
      }
    }
  }

  private final ContextMemoryFile file = new ContextMemoryFile();
  private final Random random = new Random(4);
  private HeapBudget.Account budget = budgetOf(1 << 20);

  private static HeapBudget.Account budgetOf(long bytes) {
    return new HeapBudget(bytes, () -> {}).open(UserQuota.UNLIMITED);
  }

  @AfterEach
  void close() {
    Libc.close(file.descriptor());
    file.close();
  }

  private View view(StructValue mapping) {
    return new View(
        MemorySegment.ofAddress(file.control().address() + mapping.get("offset"))
            .reinterpret(mapping.get("size")));
  }

  private RxeSendQueue sendRing(QueuePairType type, int depth) {
    return new RxeSendQueue(file, budget, type, depth, 2, 0, NO_NAMES);
  }

  private static StructValue withId(Struct kind, long id) {
    return kind.create().set(kind.equals(RxeAbi.SEND_WQE) ? "wr.wr_id" : "wr_id", id);
  }

  @Test
  void aRequestIsCopiedAndItsSlotFreedOnlyWhenItCompletes() {
    RxeSendQueue ring = sendRing(QueuePairType.RC, 3);
    View view = view(ring.mapping());
    view.post(withId(RxeAbi.SEND_WQE, 9).set("wr.opcode", 4).set("wr.wr.rdma.rkey", 77));
    ring.fetch();
    view.slot(0).fill((byte) -1);
    SendWqe wqe = ring.peek(0);
    assertThat(List.of(wqe.id(), wqe.kind, wqe.rkey))
        .containsExactly(9L, SendRequest.Kind.READ, 77);
    assertThat(view.get("consumer_index")).isZero();
    ring.retire();
    assertThat(view.get("consumer_index")).isOne();
  }

  @ParameterizedTest
  @CsvSource({
    "RC, 99, 0, 1, 0, opcode 99",
    "UC, 4, 0, 1, 0, is not one that UC has",
    "RC, 2, 0, 4, 0, num_sge is 4",
    "RC, 2, 0, -1, 0, num_sge is -1",
    "RC, 2, 8, 1, 49, 49 bytes inline",
    "RC, 2, 8, 1, -1, -1 bytes inline",
    "RC, 6, 0, 1, 0, needs 8 bytes",
    "RC, 8, 0, 0, 0, binds a window",
    "UD, 2, 0, 1, 0, address handle"
  })
  void aSenselessRequestFailsInItsTurn(
      QueuePairType type, int opcode, int flags, int entries, int length, String why) {
    RxeSendQueue ring = sendRing(type, 3);
    view(ring.mapping())
        .post(
            withId(RxeAbi.SEND_WQE, 5)
                .set("wr.opcode", opcode)
                .set("wr.send_flags", flags)
                .set("dma.num_sge", entries)
                .set("dma.length", length));
    ring.fetch();
    assertThat(ring.peek(0).id()).isEqualTo(5);
    assertThat(ring.peek(0).status).isEqualTo(CompletionStatus.LOCAL_QP_OPERATION_ERROR);
    assertThat(ring.peek(0).explanation).contains(why);
  }

  @ParameterizedTest
  @EnumSource(names = {"RC", "UC", "UD"})
  void aSendRingFullOfNonsenseStaysWithinItsShape(QueuePairType type) {
    RxeSendQueue ring = sendRing(type, 7);
    View view = view(ring.mapping());
    for (int round = 0; round < 500; round++) {
      view.scribble(random);
      ring.fetch();
      assertThat(ring.peek(ring.capacity())).isNull();
      for (int left = random.nextInt(8); left > 0 && ring.peek(0) != null; left--) {
        SendWqe wqe = ring.peek(0);
        assertThat(wqe.entries()).isBetween(0, ring.maxEntries());
        assertThat(wqe.inlineBytes).isBetween(0, ring.maxInlineBytes());
        ring.retire();
      }
    }
  }

  @Test
  void withoutBudgetRequestsWaitAndNoneIsLost() {
    budget = budgetOf(8000);
    RxeSendQueue ring = sendRing(QueuePairType.RC, 100);
    View view = view(ring.mapping());
    for (int id = 0; id < 100; id++) {
      view.post(withId(RxeAbi.SEND_WQE, id));
    }
    assertThat(ring.fetch()).isFalse();
    assertThat(ring.peek(20)).isNull();
    List<Long> ids = new ArrayList<>();
    for (; ring.peek(0) != null; ring.fetch()) {
      ids.add(ring.peek(0).id());
      ring.retire();
    }
    assertThat(ids).hasSize(100).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void aQueueThatTheBudgetCannotHoldIsRefusedUntilAnotherCloses() {
    budget = budgetOf(200_000);
    RxeSendQueue first = sendRing(QueuePairType.RC, 32767);
    assertThatThrownBy(() -> sendRing(QueuePairType.RC, 32767)).hasMessageContaining("-Xmx");
    first.close();
    assertThat(sendRing(QueuePairType.RC, 32767).mapping().get("offset"))
        .isEqualTo(first.mapping().get("offset"));
  }

  @Test
  void aReceiveRingFullOfNonsenseStaysWithinItsShape() {
    RxeReceiveQueue ring = new RxeReceiveQueue(file, 7, 2);
    Wqe wqe = new Wqe();
    for (int round = 0; round < 500; round++) {
      view(ring.response(0)).scribble(random);
      for (int taken = 0; ring.take(wqe); taken++) {
        assertThat(taken).isLessThan(ring.capacity());
        assertThat(wqe.entries()).isBetween(0, 2);
      }
    }
  }

  @Test
  void resizingKeepsReceivesThatHaveWrapped() {
    List<Long> seen = new ArrayList<>();
    RxeReceiveQueue ring = new RxeReceiveQueue(file, 3, 1);
    SharedReceiveRing shared = new SharedReceiveRing(ring, _ -> seen.add(-1L));
    Wqe wqe = new Wqe();
    for (int id = 0; id < 5; id++) {
      view(ring.response(0)).post(withId(RxeAbi.RECV_WQE, id));
      assertThat(id >= 2 || ring.take(wqe)).isTrue();
    }
    assertThatThrownBy(() -> ring.resize(2))
        .isInstanceOf(ErrnoException.class)
        .hasMessageContaining("holds 3");
    ring.resize(50);
    shared.arm(2);
    while (shared.take(wqe)) {
      seen.add(wqe.id());
    }
    assertThat(seen).containsExactly(2L, -1L, 3L, 4L);
  }

  private static boolean add(RxeCompletionRing ring, long id) {
    return ring.add(new Cqe().set(id, WorkCompletion.Kind.SEND, 0, 1, 0));
  }

  @Test
  void aFullCompletionRingOverwritesNothingAndResizingKeepsItsOrder() {
    RxeCompletionRing ring = new RxeCompletionRing(file, new ControlPage(file, () -> {}), 0, 3);
    assertThat(List.of(add(ring, 0), add(ring, 1), add(ring, 2), add(ring, 99)))
        .containsExactly(true, true, true, false);
    view(ring.response()).set("consumer_index", 2);
    assertThat(add(ring, 3) && add(ring, 4)).isTrue();
    ring.resize(10, null);
    View view = view(ring.response());
    assertThat(view.get("producer_index")).isEqualTo(3);
    assertThat(List.of(0, 1, 2))
        .map(index -> view.slot(index).get(JAVA_LONG, 0))
        .containsExactly(2L, 3L, 4L);
  }

  @Test
  void aWildConsumerIndexCannotMoveACompletionOutOfItsRing() {
    RxeCompletionRing ring = new RxeCompletionRing(file, new ControlPage(file, () -> {}), 0, 3);
    MemorySegment neighbour = file.allocate(1);
    View view = view(ring.response());
    for (int round = 0; round < 500; round++) {
      view.scribble(random);
      if (add(ring, -1)) {
        assertThat(view.get("producer_index")).isBetween(0, ring.capacity());
      }
    }
    assertThat(neighbour.toArray(JAVA_LONG)).containsOnly(0);
  }
}
