package io.verbena.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Operation;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.Access;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import io.verbena.verbs.XrcDomain;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SharedQueueTest extends Simulated {
  private final SharedReceiveQueue shared = far.defaultDomain().createSharedReceiveQueue(4, 1);
  private final MemoryRegion buffers = far.allocate(64);

  private End[] pair() {
    End[] ends = {new End(near, 8), new End(far, 8, options -> options.sharedReceives(shared))};
    End.connect(ends[0], ends[1]);
    return ends;
  }

  private void post(SharedReceiveQueue queue, long... ids) {
    LongStream.of(ids)
        .forEach(
            id -> queue.postReceive(new ReceiveRequest().id(id).add(buffers.slice(8 * id, 8))));
  }

  private static WorkCompletion deliver(End[] pair) throws InterruptedException {
    pair[0].qp.postSend(pair[0].request(0, 8));
    return pair[1].nextSuccess();
  }

  @Test
  void queuePairsTakeReceivesInTurnAndTheLimitFiresOnce() throws Exception {
    End[] one = pair();
    End[] two = pair();
    post(shared, 1, 2, 3, 4);
    shared.armLimit(3);
    assertThat(deliver(two).id()).isEqualTo(1);
    assertThat(events(far)).isEmpty();
    assertThat(deliver(one).queuePairNumber()).isEqualTo(one[1].qp.number());
    assertThat(far.nextEvent(Duration.ZERO).orElseThrow().sharedReceiveQueue()).contains(shared);
    assertThat(deliver(two).id()).isEqualTo(3);
    assertThat(events(far)).isEmpty();
    assertThat(shared.limit()).isZero();
  }

  @Test
  void aQueuePairInErrorFlushesNothingOfTheSharedQueueAndSaysItIsDone() throws Exception {
    End[] failed = pair();
    post(shared, 1);
    failed[1].qp.modify(QueuePairState.ERROR);
    assertThat(events(far)).containsExactly(AsyncEvent.Type.LAST_WQE_REACHED);
    assertThat(failed[1].cq.await(Duration.ofMillis(1))).isFalse();
    assertThat(deliver(pair()).id()).isEqualTo(1);
  }

  @Test
  void aSharedQueueIsBoundedResizableAndBusyWhileUsed() throws Exception {
    End[] ends = pair();
    post(shared, 1, 2, 3, 4);
    assertRefused(VerbsException.Reason.EXHAUSTED, () -> post(shared, 5), "receive 5", "full");
    assertInvalid(() -> shared.resize(3), "depth is 3");
    assertInvalid(() -> shared.armLimit(5), "limit is 5");
    assertInvalid(() -> ends[1].receiveInto(1, 0, 8), "no receive queue of its own");
    assertRefused(VerbsException.Reason.BUSY, shared::close, "1 queue pairs");
    shared.resize(5);
    post(shared, 5);
    assertThat(deliver(ends).id()).isEqualTo(1);
  }

  private End xrcTo(XrcDomain domain) {
    End sender = new End(near, QueuePairType.XRC_SEND, 8, options -> options);
    End.connect(
        sender, new End(far, 0, far.createCompletionQueue(1), _ -> domain.createQueuePair()));
    return sender;
  }

  @Test
  void anXrcRequestReachesOnlyTheDomainsOfTheQueueThatItNames() throws Exception {
    XrcDomain domain = far.openXrcDomain();
    CompletionQueue completions = far.createCompletionQueue(4);
    SharedReceiveQueue inside =
        domain.createSharedReceiveQueue(far.defaultDomain(), completions, 1, 1);
    SharedReceiveQueue otherDomain =
        domain.createSharedReceiveQueue(far.allocateProtectionDomain(), completions, 1, 1);
    SharedReceiveQueue outside =
        far.openXrcDomain().createSharedReceiveQueue(far.defaultDomain(), completions, 1, 1);
    MemoryRegion target = far.allocate(8, Access.REMOTE_WRITE);
    List<CompletionStatus> outcomes = new ArrayList<>();
    for (SharedReceiveQueue named : List.of(inside, otherDomain, outside)) {
      End sender = xrcTo(domain);
      sender.qp.postSend(
          sender
              .request(0, 8)
              .write(target.address(), target.rkey())
              .remoteSharedQueue(named.number()));
      outcomes.add(sender.next().status());
    }
    assertThat(outcomes)
        .containsExactly(
            CompletionStatus.SUCCESS,
            CompletionStatus.REMOTE_ACCESS_ERROR,
            CompletionStatus.REMOTE_INVALID_REQUEST);
    assertRefused(VerbsException.Reason.BUSY, domain::close, "XRC domain");
  }

  @Test
  void eachXrcEndTakesOnlyItsOwnKindOfWork() {
    XrcDomain domain = far.openXrcDomain();
    assertInvalid(() -> xrcTo(domain).receiveInto(1, 0, 1), "no receive queue");
    assertInvalid(
        () -> domain.createQueuePair().postSend(new SendRequest()), "XRC_RECEIVE does not have");
  }

  @Test
  void anXrcQueueThatClosesInMidMessageCompletesNothingMore() throws Exception {
    XrcDomain domain = far.openXrcDomain();
    End sender = new End(near, QueuePairType.XRC_SEND, 5000, options -> options);
    End receiver = new End(far, 5000, far.createCompletionQueue(1), _ -> domain.createQueuePair());
    End.connect(sender, receiver);
    SharedReceiveQueue shared =
        domain.createSharedReceiveQueue(far.defaultDomain(), receiver.cq, 1, 1);
    shared.postReceive(new ReceiveRequest().add(receiver.region.all()));
    ScriptedPeer.tap(network, packet -> packet.operation() != Operation.SEND_LAST);
    byte[] data = sender.fill(0, 5000, 1);
    sender.qp.postSend(sender.request(0, 5000).remoteSharedQueue(shared.number()));
    settle();
    assertThat(receiver.bytes(0, 1024)).isEqualTo(Arrays.copyOf(data, 1024));
    shared.close();
    receiver.qp.modify(QueuePairState.ERROR);
    assertThat(receiver.cq.await(Duration.ZERO)).isFalse();
  }
}
