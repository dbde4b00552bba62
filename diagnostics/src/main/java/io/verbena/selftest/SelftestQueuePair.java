package io.verbena.selftest;

import static io.verbena.selftest.SelftestFixture.expect;

import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A queue pair, its one completion queue, and memory that its peer may use. */
record SelftestQueuePair(QueuePair queuePair, CompletionQueue completions, MemoryRegion memory) {
  static final int BYTES = 64 << 10;
  static final int QKEY = DatagramService.RDMA_CM_QKEY;

  /** Two packets before the PSN wraps. */
  private static final int PSN = 0xFFFFFE;

  /** Takes the queue pair to RTS. UD needs no path or peer. */
  void connect(AddressVector path, int peer, int rnrRetry) {
    QueuePairType type = queuePair.type();
    List<Attribute.Value<?>> init =
        new ArrayList<>(List.of(Attribute.PKEY_INDEX.is(0), Attribute.PORT.is(1)));
    List<Attribute.Value<?>> receiving = new ArrayList<>();
    List<Attribute.Value<?>> sending = new ArrayList<>(List.of(Attribute.SQ_PSN.is(PSN)));
    if (type == QueuePairType.UD) {
      init.add(Attribute.QKEY.is(QKEY));
    } else {
      Set<Access> access =
          type == QueuePairType.UC ? Set.of(Access.REMOTE_WRITE) : Set.of(SelftestFixture.REMOTE);
      init.add(Attribute.ACCESS_FLAGS.is(access));
      receiving.add(Attribute.ADDRESS_VECTOR.is(path));
      receiving.add(Attribute.PATH_MTU.is(Mtu.MTU_1024));
      receiving.add(Attribute.DEST_QPN.is(peer));
      receiving.add(Attribute.RQ_PSN.is(PSN));
    }
    if (type == QueuePairType.RC || type == QueuePairType.XRC_RECEIVE) {
      receiving.add(Attribute.MAX_DEST_RD_ATOMIC.is(4));
      receiving.add(Attribute.MIN_RNR_TIMER.is(12));
    }
    if (type == QueuePairType.RC || type == QueuePairType.XRC_SEND) {
      sending.add(Attribute.TIMEOUT.is(18));
      sending.add(Attribute.RETRY_COUNT.is(7));
      sending.add(Attribute.RNR_RETRY.is(rnrRetry));
      sending.add(Attribute.MAX_RD_ATOMIC.is(4));
    }
    queuePair.modify(QueuePairState.INIT, init.toArray(Attribute.Value<?>[]::new));
    queuePair.modify(QueuePairState.RTR, receiving.toArray(Attribute.Value<?>[]::new));
    if (type != QueuePairType.XRC_RECEIVE) {
      queuePair.modify(QueuePairState.RTS, sending.toArray(Attribute.Value<?>[]::new));
    }
  }

  int number() {
    return queuePair.number();
  }

  Slice slice(long offset, long length) {
    return memory.slice(offset, length);
  }

  long word(long offset) {
    return memory.segment().get(ValueLayout.JAVA_LONG, offset);
  }

  void setWord(long offset, long value) {
    memory.segment().set(ValueLayout.JAVA_LONG, offset, value);
  }

  /** A WRITE to this end's memory. */
  SendRequest writeAt(long offset) {
    return new SendRequest().write(memory.address() + offset, memory.rkey());
  }

  /** A READ of this end's memory. */
  SendRequest readAt(long offset) {
    return new SendRequest().read(memory.address() + offset, memory.rkey());
  }

  void receive(long id, long offset, long length) {
    queuePair.postReceive(new ReceiveRequest().id(id).add(slice(offset, length)));
  }

  /** Posts the requests as one list. */
  void post(SendRequest... requests) {
    queuePair.postSend(requests, requests.length);
  }

  WorkCompletion next() throws InterruptedException {
    WorkCompletion completion = WorkCompletion.create();
    if (!completions.await(SelftestFixture.TIMEOUT) || !completions.poll(completion)) {
      throw new SelftestFixture.CheckFailure(
          queuePair + " has no completion after " + SelftestFixture.TIMEOUT.toSeconds() + " s.");
    }
    return completion;
  }

  /** The next completion, which must be a success of this kind. */
  WorkCompletion next(WorkCompletion.Kind kind) throws InterruptedException {
    WorkCompletion completion = next(CompletionStatus.SUCCESS);
    expect("The kind of " + completion, completion.kind(), kind);
    return completion;
  }

  WorkCompletion next(CompletionStatus status) throws InterruptedException {
    WorkCompletion completion = next();
    expect("The status of \"" + completion + "\"", completion.status(), status);
    expect(
        "Whether " + completion + " is explained",
        !completion.explanation().isEmpty(),
        status != CompletionStatus.SUCCESS);
    return completion;
  }

  /** Posts a request, signalled, and waits for its success. */
  WorkCompletion run(SendRequest request) throws InterruptedException {
    queuePair.postSend(request.signalled(true));
    WorkCompletion completion = next(completionKind(request.kind()));
    expect("The completion's ID", completion.id(), request.id());
    expect("The completion's queue pair", completion.queuePairNumber(), queuePair.number());
    return completion;
  }

  private static WorkCompletion.Kind completionKind(SendRequest.Kind kind) {
    return switch (kind) {
      case SEND_WITH_IMMEDIATE, SEND_WITH_INVALIDATE -> WorkCompletion.Kind.SEND;
      case WRITE_WITH_IMMEDIATE -> WorkCompletion.Kind.WRITE;
      case MASKED_COMPARE_AND_SWAP -> WorkCompletion.Kind.COMPARE_AND_SWAP;
      case MASKED_FETCH_AND_ADD -> WorkCompletion.Kind.FETCH_AND_ADD;
      default -> WorkCompletion.Kind.valueOf(kind.name());
    };
  }

  void expectNothing() throws InterruptedException {
    expect("Whether there is one more completion", completions.await(SelftestFixture.QUIET), false);
  }
}
