package io.verbena.selftest;

import static io.verbena.selftest.SelftestFixture.bytesOf;
import static io.verbena.selftest.SelftestFixture.expect;
import static io.verbena.selftest.SelftestFixture.fill;

import io.verbena.verbs.Access;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.WorkCompletion;
import io.verbena.verbs.WorkCompletion.Kind;
import io.verbena.verbs.XrcDomain;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;

/** Every operation moves the right bytes, and completes as it should. */
final class TransferChecks {
  static final List<SelftestCheck> ALL =
      List.of(
          new SelftestCheck("SEND of 0, 1, 1024 and 40000 bytes", TransferChecks::send),
          new SelftestCheck("SEND and WRITE with an immediate", TransferChecks::immediates),
          new SelftestCheck("WRITE, and READ back", TransferChecks::writeAndRead),
          new SelftestCheck("gather and scatter lists", TransferChecks::lists),
          new SelftestCheck("inline data is copied at the post", TransferChecks::inline),
          new SelftestCheck("fetch-and-add and compare-and-swap", TransferChecks::atomics),
          new SelftestCheck("ATOMIC WRITE", TransferChecks::atomicWrite),
          new SelftestCheck("FLUSH", TransferChecks::flush),
          new SelftestCheck("UC SEND and WRITE", TransferChecks::unreliable),
          new SelftestCheck("UD SEND, and a reply by its reply path", TransferChecks::datagrams),
          new SelftestCheck("XRC SEND to a shared queue", TransferChecks::xrc));

  private TransferChecks() {}

  private static void send(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    for (long length : new long[] {0, 1, 1024, 40000}) {
      byte[] sent = fill(pair.near().slice(3, length));
      pair.far().receive(-length, pair.far().slice(5, 50000));
      SendRequest request =
          new SendRequest().id(Long.MIN_VALUE + length).add(pair.near().slice(3, length));
      expect("The send's length", pair.near().run(request, Kind.SEND).length(), length);
      WorkCompletion received = pair.far().next(Kind.RECEIVE);
      expect("The receive's ID", received.id(), -length);
      expect("The receive's length", received.length(), length);
      expect("hasImmediate", received.hasImmediate(), false);
      expect("The message", bytesOf(pair.far().slice(5, length)), sent);
    }
  }

  private static void immediates(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    SelftestQueuePair far = pair.far();
    byte[] sent = fill(pair.near().slice(0, 100));
    far.receive(1, far.slice(0, 100));
    far.receive(2, far.slice(0, 100));
    SendRequest request = new SendRequest().add(pair.near().slice(0, 100));
    pair.near().run(request.sendWithImmediate(0x81020304), Kind.SEND);
    expect("The immediate", far.next(Kind.RECEIVE).immediate(), 0x81020304);
    pair.near()
        .run(
            request.writeWithImmediate(far.memory().address() + 200, far.memory().rkey(), 5),
            Kind.WRITE);
    WorkCompletion told = far.next(Kind.RECEIVE_WRITE_WITH_IMMEDIATE);
    expect("The immediate", told.immediate(), 5);
    expect("The WRITE's length", told.length(), 100L);
    expect("What was written", bytesOf(far.slice(200, 100)), sent);
  }

  private static void writeAndRead(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    SelftestQueuePair near = pair.near();
    MemoryRegion far = pair.far().memory();
    byte[] sent = fill(near.slice(0, 30001));
    near.run(pair.far().writeAt(7).add(near.slice(0, 30001)), Kind.WRITE);
    near.run(
        new SendRequest().read(far.address() + 7, far.rkey()).add(near.slice(32768, 30001)),
        Kind.READ);
    expect("What was written", bytesOf(far.slice(7, 30001)), sent);
    expect("The byte after it", bytesOf(far.slice(30008, 1)), new byte[1]);
    expect("What was read", bytesOf(near.slice(32768, 30001)), sent);
    pair.far().expectNothing();
  }

  private static void lists(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair =
        fixture.pair(
            queue -> QueuePairOptions.rc(queue, queue).maxSendEntries(3).maxReceiveEntries(2));
    SelftestQueuePair near = pair.near();
    SelftestQueuePair far = pair.far();
    ByteBuffer sent =
        ByteBuffer.allocate(2010).put(fill(near.slice(9000, 10))).put(fill(near.slice(0, 2000)));
    far.queuePair()
        .postReceive(new ReceiveRequest().add(far.slice(5000, 1500)).add(far.slice(0, 510)));
    near.run(
        new SendRequest().add(near.slice(9000, 10)).add(near.slice(1, 0)).add(near.slice(0, 2000)),
        Kind.SEND);
    expect("The length", far.next(Kind.RECEIVE).length(), 2010L);
    ByteBuffer received =
        ByteBuffer.allocate(2010)
            .put(bytesOf(far.slice(5000, 1500)))
            .put(bytesOf(far.slice(0, 510)));
    expect("The message", received.array(), sent.array());
  }

  private static void inline(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair =
        fixture.pair(queue -> QueuePairOptions.rc(queue, queue).maxInlineBytes(60));
    byte[] sent = fill(pair.near().slice(0, 60));
    MemorySegment data = MemorySegment.ofArray(sent.clone());
    pair.near().queuePair().postSend(new SendRequest().inline(data).signalled(true));
    data.fill((byte) 0);
    pair.far().receive(1, pair.far().slice(0, 60));
    pair.far().next(Kind.RECEIVE);
    pair.near().next(Kind.SEND);
    expect("The message", bytesOf(pair.far().slice(0, 60)), sent);
    expect(
        "Whether INLINE_BYTES is 60 or more", fixture.device.limit(Limit.INLINE_BYTES) >= 60, true);
  }

  private static void atomics(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    SelftestQueuePair near = pair.near();
    long address = pair.far().memory().address() + 8;
    int key = pair.far().memory().rkey();
    SendRequest request = new SendRequest().add(near.slice(0, 8));
    pair.far().setWord(8, 0x01020304_FFFFFFFFL);
    near.run(request.fetchAndAdd(address, key, 2), Kind.FETCH_AND_ADD);
    expect("The value before the add", near.word(0), 0x01020304_FFFFFFFFL);
    near.run(request.compareAndSwap(address, key, 1, 9), Kind.COMPARE_AND_SWAP);
    expect("The value after a failed compare", pair.far().word(8), 0x01020305_00000001L);
    near.run(request.compareAndSwap(address, key, near.word(0), -7), Kind.COMPARE_AND_SWAP);
    expect("The value after the swap", pair.far().word(8), -7L);
  }

  private static void atomicWrite(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    MemoryRegion far = pair.far().memory();
    SendRequest[] list = {
      pair.far().writeAt(16).add(pair.near().slice(0, 8)),
      new SendRequest()
          .id(3)
          .atomicWrite(far.address() + 16, far.rkey(), 0x1122334455667788L)
          .signalled(true)
    };
    pair.near().queuePair().postSend(list, list.length);
    expect("The ID", pair.near().next(Kind.ATOMIC_WRITE).id(), 3L);
    expect("The word", pair.far().word(16), 0x1122334455667788L);
  }

  private static void flush(SelftestFixture fixture) throws Exception {
    MemoryRegion region = fixture.own(fixture.device.allocate(64, Access.FLUSH_GLOBAL));
    SelftestFixture.Pair pair = fixture.rc();
    pair.far()
        .queuePair()
        .modify(QueuePairState.RTS, Attribute.ACCESS_FLAGS.is(Set.of(Access.FLUSH_GLOBAL)));
    pair.near()
        .run(
            new SendRequest()
                .flush(
                    region.address(), region.rkey(), 64, SendRequest.Placement.GLOBAL_VISIBILITY),
            Kind.FLUSH);
  }

  private static void unreliable(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.pair(queue -> QueuePairOptions.uc(queue, queue));
    byte[] sent = fill(pair.near().slice(0, 3000));
    pair.far().receive(1, pair.far().slice(0, 3000));
    pair.near().run(pair.far().writeAt(4096).add(pair.near().slice(0, 3000)), Kind.WRITE);
    pair.near().run(new SendRequest().add(pair.near().slice(0, 3000)), Kind.SEND);
    pair.far().next(Kind.RECEIVE);
    expect("The message", bytesOf(pair.far().slice(0, 3000)), sent);
    expect("What was written", bytesOf(pair.far().slice(4096, 3000)), sent);
  }

  private static void datagrams(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.pair(queue -> QueuePairOptions.ud(queue, queue));
    SelftestQueuePair near = pair.near();
    SelftestQueuePair far = pair.far();
    ProtectionDomain domain = fixture.device.defaultDomain();
    byte[] sent = fill(near.slice(0, 200));
    far.receive(1, far.slice(0, 1000));
    near.receive(2, near.slice(1000, 1000));
    near.run(
        new SendRequest()
            .add(near.slice(0, 200))
            .to(
                domain.createAddressHandle(fixture.path()),
                far.queuePair().number(),
                SelftestQueuePair.QKEY),
        Kind.SEND);
    WorkCompletion received = far.next(Kind.RECEIVE);
    expect("The length, with the header", received.length(), 240L);
    expect("The sender", received.sourceQueuePairNumber(), near.queuePair().number());
    expect("The reply path", received.replyPath().toString(), fixture.path().toString());
    far.run(
        new SendRequest()
            .add(far.slice(40, 200))
            .to(
                domain.createAddressHandle(received.replyPath()),
                received.sourceQueuePairNumber(),
                SelftestQueuePair.QKEY),
        Kind.SEND);
    near.next(Kind.RECEIVE);
    expect("The reply", bytesOf(near.slice(1040, 200)), sent);
  }

  private static void xrc(SelftestFixture fixture) throws Exception {
    XrcDomain domain = fixture.own(fixture.device.openXrcDomain());
    MemoryRegion memory = fixture.own(fixture.device.allocate(100));
    CompletionQueue completions = fixture.own(fixture.device.createCompletionQueue(4));
    SharedReceiveQueue shared =
        fixture.own(
            domain.createSharedReceiveQueue(fixture.device.defaultDomain(), completions, 4, 1));
    SelftestFixture.Pair pair =
        fixture.connect(
            fixture.end(QueuePairOptions::xrcSend),
            new SelftestQueuePair(fixture.own(domain.createQueuePair()), completions, memory));
    shared.postReceive(new ReceiveRequest().id(6).add(memory.all()));
    byte[] sent = fill(pair.near().slice(0, 100));
    pair.near()
        .run(
            new SendRequest().add(pair.near().slice(0, 100)).remoteSharedQueue(shared.number()),
            Kind.SEND);
    expect("The receive's ID", pair.far().next(Kind.RECEIVE).id(), 6L);
    expect("The message", bytesOf(memory.all()), sent);
  }
}
