package io.verbena.selftest;

import static io.verbena.selftest.SelftestCheck.onRc;
import static io.verbena.selftest.SelftestFixture.QUIET;
import static io.verbena.selftest.SelftestFixture.TIMEOUT;
import static io.verbena.selftest.SelftestFixture.bytesOf;
import static io.verbena.selftest.SelftestFixture.expect;
import static io.verbena.selftest.SelftestFixture.expectRefused;
import static io.verbena.selftest.SelftestFixture.fill;

import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Gid;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.VerbsException.Reason;
import io.verbena.verbs.WorkCompletion;
import io.verbena.verbs.WorkCompletion.Kind;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;

/** Checks how work queues fill and empty, and how a program waits on a completion queue. */
final class QueueChecks {
  static final List<SelftestCheck> ALL =
      List.of(
          new SelftestCheck(
              "a list completes in order, and only where signalled", QueueChecks::order),
          new SelftestCheck("a list is posted whole or not at all", QueueChecks::allOrNone),
          new SelftestCheck("unsignalled sends never clog their queue", QueueChecks::unsignalled),
          new SelftestCheck("a sleeping wait is woken by a completion", QueueChecks::sleeping),
          onRc("only a solicited receive ends a wait for one", QueueChecks::solicited),
          onRc("resizing a completion queue loses nothing", QueueChecks::resize),
          new SelftestCheck("two queue pairs share a receive queue", QueueChecks::shared),
          new SelftestCheck("a shared queue reports its limit", QueueChecks::limit),
          new SelftestCheck("a UD queue pair joins and leaves a group", QueueChecks::groups));

  private QueueChecks() {}

  private static void order(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    SendRequest[] list = new SendRequest[120];
    Arrays.setAll(
        list,
        id -> pair.far().writeAt(id).id(id).add(pair.near().slice(id, 1)).signalled(id % 3 == 2));
    byte[] sent = fill(pair.near().slice(0, list.length));
    long start = fixture.device.clockNanos();
    pair.near().queuePair().postSend(list, list.length);
    WorkCompletion[] batch = WorkCompletion.array(36);
    for (long id = 2; id < list.length; ) {
      expect("Whether a completion came", pair.near().completions().await(TIMEOUT), true);
      for (WorkCompletion completion :
          Arrays.copyOf(batch, pair.near().completions().poll(batch))) {
        expect("The next ID", completion.id(), id);
        long time = completion.timestampNanos();
        expect(
            "Whether its time is since the post",
            time >= start && time <= fixture.device.clockNanos(),
            true);
        id += 3;
      }
    }
    pair.near().expectNothing();
    expect("What was written", bytesOf(pair.far().slice(0, list.length)), sent);
  }

  private static void allOrNone(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair =
        fixture.pair(
            queue ->
                QueuePairOptions.rc(queue, queue).sendDepth(2).receiveDepth(1).signalAll(true));
    SelftestQueuePair near = pair.near();
    SendRequest good = pair.far().writeAt(0).add(near.slice(0, 8));
    SendRequest bad = pair.far().writeAt(0).add(near.slice(0, 8)).add(near.slice(8, 8));
    expectRefused("Too long a list", Reason.EXHAUSTED, () -> near.post(good, good, good));
    expectRefused("Too many entries", Reason.INVALID, () -> near.post(good, bad));
    near.receive(1, 0, 8);
    expectRefused("A second receive", Reason.EXHAUSTED, () -> near.receive(2, 0, 8));
    near.expectNothing();
    near.post(good, good);
    near.next(Kind.WRITE);
    near.next(Kind.WRITE);
  }

  private static void unsignalled(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair =
        fixture.pair(queue -> QueuePairOptions.rc(queue, queue).sendDepth(4));
    SendRequest write = pair.far().writeAt(0).add(pair.near().slice(0, 8));
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    for (int posted = 0; posted < 20; ) {
      try {
        pair.near().queuePair().postSend(write.id(posted).signalled(posted == 19));
        posted++;
      } catch (VerbsException e) {
        if (e.reason() != Reason.EXHAUSTED || System.nanoTime() - deadline > 0) {
          throw e;
        }
        pair.near().expectNothing();
      }
    }
    expect("The only completion's ID", pair.near().next(Kind.WRITE).id(), 19L);
  }

  private static void sleeping(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    for (long id = 0; id < 2; id++) {
      pair.far().receive(id, 0, 8);
      Callable<WorkCompletion> waiter = fixture.start(pair.far()::next);
      pair.near().expectNothing();
      pair.near().run(new SendRequest());
      expect("The receive's ID", waiter.call().id(), id);
    }
  }

  private static void solicited(SelftestQueuePair near, SelftestQueuePair far) throws Exception {
    far.receive(1, 0, 8);
    far.receive(2, 0, 8);
    near.run(new SendRequest());
    expect("The wait after a plain SEND", far.completions().awaitSolicited(QUIET), false);
    near.run(new SendRequest().solicited(true));
    expect("The wait after a solicited one", far.completions().awaitSolicited(TIMEOUT), true);
    expect("The first ID", far.next(Kind.RECEIVE).id(), 1L);
    expect("The second ID", far.next(Kind.RECEIVE).id(), 2L);
  }

  private static void resize(SelftestQueuePair near, SelftestQueuePair far) throws Exception {
    far.receive(1, 0, 8);
    far.receive(2, 0, 8);
    near.run(new SendRequest());
    far.completions().resize(2000);
    near.run(new SendRequest());
    expect("The capacity", far.completions().capacity(), 2000);
    expect("The first ID", far.next(Kind.RECEIVE).id(), 1L);
    expect("The second ID", far.next(Kind.RECEIVE).id(), 2L);
  }

  private static SelftestFixture.Pair sharing(SelftestFixture fixture, SharedReceiveQueue shared) {
    return fixture.connect(
        fixture.end(queue -> QueuePairOptions.rc(queue, queue)),
        fixture.end(queue -> QueuePairOptions.rc(queue, queue).sharedReceives(shared)));
  }

  private static void shared(SelftestFixture fixture) throws Exception {
    MemoryRegion memory = fixture.allocate(200);
    SharedReceiveQueue shared =
        fixture.own(fixture.device.defaultDomain().createSharedReceiveQueue(2, 1));
    List<SelftestFixture.Pair> pairs = List.of(sharing(fixture, shared), sharing(fixture, shared));
    for (long id = 0; id < 6; id++) {
      SelftestFixture.Pair pair = pairs.get((int) id % 2);
      byte[] sent = fill(pair.near().slice(id, 200));
      shared.postReceive(new ReceiveRequest().id(id).add(memory.all()));
      pair.near().run(new SendRequest().add(pair.near().slice(id, 200)));
      WorkCompletion received = pair.far().next(Kind.RECEIVE);
      expect("The receive's ID", received.id(), id);
      expect("Its queue pair", received.queuePairNumber(), pair.far().number());
      expect("The message", bytesOf(memory.all()), sent);
    }
    expectRefused("Closing it while in use", Reason.BUSY, shared::close);
  }

  private static void limit(SelftestFixture fixture) throws Exception {
    SharedReceiveQueue shared =
        fixture.own(fixture.device.defaultDomain().createSharedReceiveQueue(8, 1));
    SelftestFixture.Pair pair = sharing(fixture, shared);
    for (int id = 0; id < 4; id++) {
      shared.postReceive(new ReceiveRequest().id(id).add(pair.far().slice(0, 8)));
    }
    shared.armLimit(3);
    expect("The limit", shared.limit(), 3);
    for (int sent = 0; sent < 3; sent++) {
      pair.near().run(new SendRequest());
    }
    fixture.event(
        AsyncEvent.Type.SRQ_LIMIT_REACHED,
        event -> event.sharedReceiveQueue().equals(Optional.of(shared)));
    expect("The limit after its event", shared.limit(), 0);
  }

  /** Nothing is sent, since a datagram to a group would leave the host. */
  private static void groups(SelftestFixture fixture) throws Exception {
    QueuePair queuePair =
        fixture.pair(queue -> QueuePairOptions.ud(queue, queue)).near().queuePair();
    Gid group =
        Gid.of(
            InetAddress.ofLiteral(
                fixture.path().destination().isIpv4() ? "239.255.47.91" : "ff05::4791"));
    queuePair.attachMulticast(group);
    queuePair.detachMulticast(group);
    expectRefused("Leaving twice", Reason.INVALID, () -> queuePair.detachMulticast(group));
  }
}
