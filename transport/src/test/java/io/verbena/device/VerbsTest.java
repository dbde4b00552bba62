package io.verbena.device;

import static io.verbena.verbs.QueuePairState.ERROR;
import static io.verbena.verbs.QueuePairState.INIT;
import static io.verbena.verbs.QueuePairState.RESET;
import static io.verbena.verbs.QueuePairState.RTR;
import static io.verbena.verbs.QueuePairState.RTS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.Access;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** What the verbs do to their objects, and how they refuse. */
class VerbsTest extends Simulated {
  private final Device device = near;
  private final ProtectionDomain domain = device.defaultDomain();
  private final End end = new End(device, 64, qp -> qp.sendDepth(2).receiveDepth(2));
  private final End other = new End(far, 64);

  @Test
  void aPathMtuAboveThePortsIsTakenAsOnRxe() {
    end.settings.mtu = Mtu.MTU_4096;
    end.toInit();
    end.toRtr(other.path(), 5, 0);
    assertThat(end.qp.state()).isEqualTo(QueuePairState.RTR);
    assertThat(end.qp.query(Attribute.PATH_MTU)).contains(Mtu.MTU_4096);
  }

  @Test
  void aMoveNamesWhatIsMissingUnwantedOrOutOfRange() {
    assertInvalid(() -> end.qp.modify(RTS), "RESET -> RTS", "no such move");
    assertInvalid(() -> end.qp.modify(ERROR), "no such move");
    assertInvalid(() -> end.qp.modify(INIT, Attribute.PORT.is(1)), "[pkey_index, qp_access_flags]");
    end.toInit();
    assertInvalid(() -> end.qp.modify(INIT, Attribute.SQ_PSN.is(7)), "sq_psn (7) cannot be set");
    assertInvalid(() -> end.qp.modify(INIT, Attribute.PORT.is(1), Attribute.PORT.is(1)), "twice");
    assertInvalid(() -> end.qp.modify(INIT, Attribute.PORT.is(2)), "port_num is 2");
    assertInvalid(() -> end.toRtr(other.path(), 5, 1 << 24), "rq_psn is 16777216", "0 to 16777215");
    assertInvalid(() -> end.toRtr(other.path().withSourceGidIndex(1), 5, 0), "GID index 1");
    end.toRtr(other.path(), 5, 0);
    assertInvalid(
        () -> end.qp.modify(RTS), "[sq_psn, timeout, retry_cnt, rnr_retry, max_rd_atomic]");
    assertThat(end.qp.state()).isEqualTo(RTR);
  }

  @Test
  void workIsRefusedInAStateThatCannotTakeIt() {
    assertInvalid(() -> end.receiveInto(1, 0, 8), "in RESET");
    end.toInit();
    assertInvalid(() -> end.qp.postSend(new SendRequest()), "in INIT");
  }

  @Test
  void aListIsPostedWholeOrNotAtAll() throws Exception {
    End.connect(end, other);
    SendRequest fine = end.request(0, 0).write(0, 0);
    SendRequest[] three = {fine, fine, fine};
    assertRefused(VerbsException.Reason.EXHAUSTED, () -> end.qp.postSend(three, 3), "sendDepth");
    assertThat(end.cq.await(Duration.ofSeconds(1))).isFalse();
    end.qp.postSend(three, 2);
    end.nextSuccess();
  }

  @Test
  void aRequestHasToFitItsQueuePair() {
    End.connect(end, other);
    SendRequest many = new SendRequest().id(9);
    ReceiveRequest scattered = new ReceiveRequest();
    for (int entry = 0; entry < 5; entry++) {
      many.add(end.region.all());
      scattered.add(end.region.all());
    }
    MemorySegment big = MemorySegment.ofArray(new byte[513]);
    assertInvalid(
        () -> end.qp.postSend(many), "send request 9", "5 entries", "maxSendEntries is 4");
    assertInvalid(() -> end.qp.postReceive(scattered), "maxReceiveEntries is 4");
    assertInvalid(() -> end.qp.postSend(new SendRequest().inline(big)), "maxInlineBytes is 512");
    assertInvalid(
        () -> end.qp.postSend(new SendRequest().read(0, 0).inline(big.asSlice(0, 8))), "inline");
    assertInvalid(() -> end.qp.postSend(end.request(0, 4).fetchAndAdd(0, 0, 1)), "Give it 8");
    end.receiveInto(1, 0, 1);
    end.receiveInto(2, 0, 1);
    assertRefused(VerbsException.Reason.EXHAUSTED, () -> end.receiveInto(3, 0, 1), "receiveDepth");
  }

  @Test
  void sizesAboveTheLimitsAreRefusedByName() {
    QueuePairOptions options = QueuePairOptions.rc(end.cq, end.cq);
    assertInvalid(() -> device.createCompletionQueue(0), "entries is 0");
    assertInvalid(
        () -> domain.createQueuePair(options.sendDepth(32769)), "sendDepth is 32769", "32768");
    assertInvalid(
        () -> domain.createQueuePair(QueuePairOptions.rc(other.cq, end.cq)), "another device");
    for (long made = 0; made < device.limit(Limit.PROTECTION_DOMAINS); made++) {
      device.allocateProtectionDomain();
    }
    assertRefused(
        VerbsException.Reason.EXHAUSTED,
        device::allocateProtectionDomain,
        "65536 protection domains");
  }

  @Test
  void memoryThatTheDeviceCouldNotUseIsRefused() {
    try (Arena confined = Arena.ofConfined()) {
      assertInvalid(
          () -> domain.register(confined.allocate(8)), "confined arena", "Arena.ofShared()");
    }
    MemorySegment memory = end.region.segment();
    assertInvalid(() -> domain.register(memory, Access.REMOTE_WRITE), "needs LOCAL_WRITE");
    assertInvalid(() -> domain.register(memory.asReadOnly(), Access.LOCAL_WRITE), "read-only");
    assertInvalid(() -> domain.register(MemorySegment.ofArray(new byte[8]), End.ALL), "long[]");
    MemoryRegion freed = device.allocate(8);
    freed.close();
    assertInvalid(() -> domain.register(freed.segment()), "arena is closed");
    assertInvalid(() -> end.region.slice(60, 8), "8 bytes at offset 60");
  }

  @Test
  void anObjectInUseCannotBeClosed() {
    ProtectionDomain own = device.allocateProtectionDomain();
    CompletionQueue cq = device.createCompletionQueue(1);
    QueuePair qp = own.createQueuePair(QueuePairOptions.rc(cq, cq));
    assertRefused(VerbsException.Reason.BUSY, own::close, "still in use by 1");
    assertRefused(VerbsException.Reason.BUSY, cq::close, "Close them first");
    qp.close();
    cq.close();
    own.close();
    assertRefused(VerbsException.Reason.CLOSED, () -> qp.modify(RESET), "closed");
    assertRefused(VerbsException.Reason.CLOSED, () -> cq.poll(WorkCompletion.create()), "closed");
    assertRefused(VerbsException.Reason.CLOSED, () -> own.register(end.region.segment()), "closed");
  }

  @Test
  void errorFlushesAndResetForgets() throws Exception {
    end.toInit();
    end.receiveInto(1, 0, 8);
    end.qp.modify(ERROR);
    assertThat(end.next().status()).isEqualTo(CompletionStatus.FLUSHED);
    end.qp.modify(RESET);
    end.toInit();
    end.receiveInto(2, 0, 8);
    end.qp.modify(RESET);
    assertThat(end.qp.failure()).isEmpty();
    End.connect(end, other);
    end.receiveInto(3, 0, 8);
    other.qp.postSend(other.request(0, 8));
    assertThat(end.nextSuccess().id()).isEqualTo(3);
  }

  @Test
  void anOverrunIsReportedAndStopsTheQueuePair() throws Exception {
    CompletionQueue tiny = device.createCompletionQueue(1);
    End small = new End(device, 8, _ -> QueuePairOptions.rc(tiny, tiny).signalAll(true));
    End.connect(small, other);
    small.qp.postSend(new SendRequest().write(0, 0));
    small.qp.postSend(new SendRequest().write(0, 0));
    assertThat(device.nextEvent(Duration.ofSeconds(1)).orElseThrow().completionQueue())
        .contains(tiny);
    assertThat(device.nextEvent(Duration.ofSeconds(1)).orElseThrow().type())
        .isEqualTo(AsyncEvent.Type.QP_FATAL);
    assertThat(tiny.poll(WorkCompletion.array(4))).isEqualTo(1);
    assertRefused(VerbsException.Reason.CLOSED, () -> tiny.await(Duration.ZERO), "has overrun");
  }

  @Test
  void closingTheDeviceFlushesWorkAndFreesItsMemory() throws Exception {
    MemoryRegion allocated = device.allocate(8);
    end.toInit();
    end.receiveInto(1, 0, 8);
    device.close();
    assertThat(end.next().explanation()).contains("The device is closed");
    assertThat(allocated.segment().scope().isAlive()).isFalse();
    assertRefused(VerbsException.Reason.CLOSED, () -> device.allocate(8), "The device is closed");
  }

  @Test
  void aRequestKeepsItsPlaceUntilItsCompletionIsPolled() throws Exception {
    End.connect(end, other);
    SendRequest write = end.request(0, 0).write(0, 0);
    for (int round = 0; round < 2; round++) {
      end.qp.postSend(write);
      end.receiveInto(0, 0, 0);
      other.qp.postSend(new SendRequest());
    }
    assertThat(
            network.runUntil(
                () -> near.counter(Counter.PACKETS_RECEIVED) > 0, Duration.ofSeconds(1)))
        .isTrue();
    settle();
    assertRefused(VerbsException.Reason.EXHAUSTED, () -> end.qp.postSend(write), "Poll");
    assertRefused(VerbsException.Reason.EXHAUSTED, () -> end.receiveInto(0, 0, 0), "Poll");
    assertThat(end.cq.poll(WorkCompletion.array(4))).isEqualTo(4);
    end.qp.postSend(new SendRequest[] {write, write}, 2);
    end.receiveInto(0, 0, 0);
  }
}
