package io.verbena.selftest;

import static io.verbena.selftest.SelftestCheck.onRc;
import static io.verbena.selftest.SelftestFixture.bytesOf;
import static io.verbena.selftest.SelftestFixture.expect;
import static io.verbena.selftest.SelftestFixture.expectRefused;

import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException.Reason;
import io.verbena.verbs.WorkCompletion;
import io.verbena.verbs.WorkCompletion.Kind;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks a queue pair's states, and what it says when work fails. */
final class ErrorChecks {
  static final List<SelftestCheck> ALL =
      List.of(
          new SelftestCheck("a wrong move is refused, and changes nothing", ErrorChecks::moves),
          onRc("a wrong rkey fails its request, and flushes the rest", ErrorChecks::wrongRemoteKey),
          new SelftestCheck("a wrong lkey fails its request", ErrorChecks::wrongLocalKey),
          new SelftestCheck(
              "a message longer than its receive fails at both ends", ErrorChecks::tooLong),
          new SelftestCheck(
              "a SEND with no receive runs out of RNR retries", ErrorChecks::notReady),
          onRc("a receive is flushed though the failure is not yet polled", ErrorChecks::unpolled),
          new SelftestCheck("ERROR flushes, and RESET starts afresh", ErrorChecks::startAfresh));

  private ErrorChecks() {}

  private static void moves(SelftestFixture fixture) throws Exception {
    SelftestQueuePair end = fixture.end(queue -> QueuePairOptions.rc(queue, queue));
    QueuePair queuePair = end.queuePair();
    expectRefused("RESET to RTS", Reason.INVALID, () -> queuePair.modify(QueuePairState.RTS));
    expectRefused(
        "INIT with no attributes", Reason.INVALID, () -> queuePair.modify(QueuePairState.INIT));
    expectRefused("A send in RESET", Reason.INVALID, () -> queuePair.postSend(new SendRequest()));
    expectRefused("A receive in RESET", Reason.INVALID, () -> end.receive(1, 0, 8));
    expect("The state", queuePair.state(), QueuePairState.RESET);
    end.connect(fixture.path(), queuePair.number(), 7);
    expect("The state", queuePair.state(), QueuePairState.RTS);
    expect("DEST_QPN", queuePair.query(Attribute.DEST_QPN), Optional.of(queuePair.number()));
    expect("PATH_MTU", queuePair.query(Attribute.PATH_MTU), Optional.of(Mtu.MTU_1024));
    expect("The failure", queuePair.failure(), Optional.empty());
  }

  /** A READ of an end's memory with a key that is not its own. */
  private static SendRequest wrongRead(SelftestQueuePair of) {
    return new SendRequest().read(of.memory().address(), of.memory().rkey() ^ 1);
  }

  private static void wrongRemoteKey(SelftestQueuePair near, SelftestQueuePair far)
      throws Exception {

    near.post(
        wrongRead(far).id(1).add(near.slice(0, 8)), new SendRequest().id(2).add(near.slice(0, 8)));
    WorkCompletion failed = near.next(CompletionStatus.REMOTE_ACCESS_ERROR);
    expect("The failed request", List.of(failed.id(), failed.kind()), List.of(1L, Kind.READ));
    WorkCompletion flushed = near.next(CompletionStatus.FLUSHED);
    expect("The flushed request", List.of(flushed.id(), flushed.kind()), List.of(2L, Kind.SEND));
    expect("The state", near.queuePair().state(), QueuePairState.ERROR);
    expect("Whether it says why", near.queuePair().failure().isPresent(), true);
  }

  private static void wrongLocalKey(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    MemoryRegion memory = pair.near().memory();
    pair.near().post(pair.far().writeAt(0).add(memory.address(), 1000, memory.lkey() ^ 1));
    nextFailure(fixture, pair.near(), CompletionStatus.LOCAL_PROTECTION_ERROR);
  }

  private static void tooLong(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    pair.far().receive(4, 0, 100);
    pair.near().queuePair().postSend(new SendRequest().add(pair.near().slice(0, 200)));
    nextFailure(fixture, pair.near(), CompletionStatus.REMOTE_INVALID_REQUEST);
    WorkCompletion failed = nextFailure(fixture, pair.far(), CompletionStatus.LOCAL_LENGTH_ERROR);
    expect("The failed request", List.of(failed.id(), failed.kind()), List.of(4L, Kind.RECEIVE));
    expect("What follows the receive", bytesOf(pair.far().slice(100, 100)), new byte[100]);
  }

  private static WorkCompletion nextFailure(
      SelftestFixture fixture, SelftestQueuePair end, CompletionStatus standard)
      throws InterruptedException {
    WorkCompletion failed = end.next();
    expect("Whether " + failed + " failed", failed.status() != CompletionStatus.SUCCESS, true);
    fixture.expectUnlessRxe(failed.status(), standard);
    return failed;
  }

  private static void notReady(SelftestFixture fixture) throws Exception {
    SelftestQueuePair near = fixture.end(queue -> QueuePairOptions.rc(queue, queue));
    SelftestQueuePair far = fixture.end(queue -> QueuePairOptions.rc(queue, queue));
    near.connect(fixture.path(), far.number(), 1);
    far.connect(fixture.path(), near.number(), 7);
    near.queuePair().postSend(new SendRequest());
    near.next(CompletionStatus.RNR_RETRY_EXCEEDED);
  }

  private static void unpolled(SelftestQueuePair near, SelftestQueuePair far) throws Exception {

    near.queuePair().postSend(wrongRead(far).add(near.slice(0, 8)));
    // A wait on the completion queue would take the failure from a card.
    long start = System.nanoTime();
    while (near.queuePair().state() != QueuePairState.ERROR
        && System.nanoTime() - start < SelftestFixture.TIMEOUT.toNanos()) {
      Thread.sleep(1);
    }
    expect("The state", near.queuePair().state(), QueuePairState.ERROR);
    near.receive(7, 0, 8);
    List<Long> ids = Stream.of(near.next(), near.next()).map(WorkCompletion::id).sorted().toList();
    expect("The requests that ended", ids, List.of(0L, 7L));
  }

  private static void startAfresh(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair =
        fixture.pair(queue -> QueuePairOptions.rc(queue, queue).receiveDepth(1));
    SelftestQueuePair near = pair.near();
    SelftestQueuePair far = pair.far();
    near.receive(1, 0, 8);
    far.receive(2, 0, 8);
    near.queuePair().modify(QueuePairState.ERROR);
    expect("The flushed receive", near.next(CompletionStatus.FLUSHED).id(), 1L);
    near.receive(4, 0, 8);
    expect("The receive that was posted in ERROR", near.next(CompletionStatus.FLUSHED).id(), 4L);
    near.queuePair().modify(QueuePairState.RESET);
    far.queuePair().modify(QueuePairState.RESET);
    expect("DEST_QPN after RESET", near.queuePair().query(Attribute.DEST_QPN), Optional.empty());
    fixture.connect(near, far);
    far.receive(3, 0, 8);
    near.run(new SendRequest());
    expect("The receive's ID", far.next(Kind.RECEIVE).id(), 3L);
  }
}
