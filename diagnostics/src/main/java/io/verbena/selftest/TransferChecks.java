package io.verbena.selftest;

import static io.verbena.selftest.SelftestCheck.onRc;
import static io.verbena.selftest.SelftestFixture.bytesOf;
import static io.verbena.selftest.SelftestFixture.expect;
import static io.verbena.selftest.SelftestFixture.fill;
import static io.verbena.selftest.SelftestQueuePair.QKEY;

import io.verbena.verbs.Access;
import io.verbena.verbs.AddressHandle;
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

/** Checks that every operation moves the right bytes, and completes as it should. */
final class TransferChecks {
  static final List<SelftestCheck> ALL =
      List.of(
          onRc("SEND of 0, 1, 1024 and 40000 bytes", TransferChecks::send),
          onRc("SEND and WRITE with an immediate", TransferChecks::immediates),
          onRc("WRITE, and READ back", TransferChecks::writeAndRead),
          new SelftestCheck("gather and scatter lists", TransferChecks::lists),
          new SelftestCheck("inline data is copied at the post", TransferChecks::inline),
          onRc("fetch-and-add and compare-and-swap", TransferChecks::atomics),
          onRc("ATOMIC WRITE", TransferChecks::atomicWrite),
          new SelftestCheck("FLUSH", TransferChecks::flush),
          new SelftestCheck("UC SEND and WRITE", TransferChecks::unreliable),
          new SelftestCheck("UD SEND, and a reply by its reply path", TransferChecks::datagrams),
          new SelftestCheck("XRC SEND to a shared queue", TransferChecks::xrc));

  private TransferChecks() {}

  private static void send(SelftestQueuePair near, SelftestQueuePair far) throws Exception {
    for (long length : new long[] {0, 1, 1024, 40000}) {
      byte[] sent = fill(near.slice(3, length));
      far.receive(-length, 5, 50000);
      SendRequest request =
          new SendRequest().id(Long.MIN_VALUE + length).add(near.slice(3, length));
      expect("The send's length", near.run(request).length(), length);
      WorkCompletion received = far.next(Kind.RECEIVE);
      expect("The receive's ID", received.id(), -length);
      expect("The receive's length", received.length(), length);
      expect("hasImmediate", received.hasImmediate(), false);
      expect("The message", bytesOf(far.slice(5, length)), sent);
    }
  }

  private static void immediates(SelftestQueuePair near, SelftestQueuePair far) throws Exception {
    byte[] sent = fill(near.slice(0, 100));
    far.receive(1, 0, 100);
    far.receive(2, 0, 100);
    SendRequest request = new SendRequest().add(near.slice(0, 100));
    near.run(request.sendWithImmediate(0x81020304));
    expect("The immediate", far.next(Kind.RECEIVE).immediate(), 0x81020304);
    near.run(request.writeWithImmediate(far.memory().address() + 200, far.memory().rkey(), 5));
    WorkCompletion told = far.next(Kind.RECEIVE_WRITE_WITH_IMMEDIATE);
    expect("The immediate", told.immediate(), 5);
    expect("The WRITE's length", told.length(), 100L);
    expect("What was written", bytesOf(far.slice(200, 100)), sent);
  }

  private static void writeAndRead(SelftestQueuePair near, SelftestQueuePair far) throws Exception {
    byte[] sent = fill(near.slice(0, 30001));
    near.run(far.writeAt(7).add(near.slice(0, 30001)));
    near.run(far.readAt(7).add(near.slice(32768, 30001)));
    expect("What was written", bytesOf(far.slice(7, 30001)), sent);
    expect("The byte after it", bytesOf(far.slice(30008, 1)), new byte[1]);
    expect("What was read", bytesOf(near.slice(32768, 30001)), sent);
    far.expectNothing();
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
        new SendRequest().add(near.slice(9000, 10)).add(near.slice(1, 0)).add(near.slice(0, 2000)));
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
    pair.far().receive(1, 0, 60);
    pair.far().next(Kind.RECEIVE);
    pair.near().next(Kind.SEND);
    expect("The message", bytesOf(pair.far().slice(0, 60)), sent);
    expect(
        "Whether INLINE_BYTES is 60 or more", fixture.device.limit(Limit.INLINE_BYTES) >= 60, true);
  }

  private static void atomics(SelftestQueuePair near, SelftestQueuePair far) throws Exception {
    long address = far.memory().address() + 8;
    int key = far.memory().rkey();
    SendRequest request = new SendRequest().add(near.slice(0, 8));
    far.setWord(8, 0x01020304_FFFFFFFFL);
    near.run(request.fetchAndAdd(address, key, 2));
    expect("The value before the add", near.word(0), 0x01020304_FFFFFFFFL);
    near.run(request.compareAndSwap(address, key, 1, 9));
    expect("The value after a failed compare", far.word(8), 0x01020305_00000001L);
    near.run(request.compareAndSwap(address, key, near.word(0), -7));
    expect("The value after the swap", far.word(8), -7L);
  }

  private static void atomicWrite(SelftestQueuePair near, SelftestQueuePair far) throws Exception {
    long address = far.memory().address() + 16;
    near.post(
        far.writeAt(16).add(near.slice(0, 8)),
        new SendRequest()
            .id(3)
            .atomicWrite(address, far.memory().rkey(), 0x1122334455667788L)
            .signalled(true));
    expect("The ID", near.next(Kind.ATOMIC_WRITE).id(), 3L);
    expect("The word", far.word(16), 0x1122334455667788L);
  }

  private static void flush(SelftestFixture fixture) throws Exception {
    MemoryRegion region = fixture.allocate(64, Access.FLUSH_GLOBAL);
    SelftestFixture.Pair pair = fixture.rc();
    pair.far()
        .queuePair()
        .modify(QueuePairState.RTS, Attribute.ACCESS_FLAGS.is(Set.of(Access.FLUSH_GLOBAL)));
    SendRequest.Placement placement = SendRequest.Placement.GLOBAL_VISIBILITY;
    pair.near().run(new SendRequest().flush(region.address(), region.rkey(), 64, placement));
  }

  private static void unreliable(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.pair(queue -> QueuePairOptions.uc(queue, queue));
    byte[] sent = fill(pair.near().slice(0, 3000));
    pair.far().receive(1, 0, 3000);
    pair.near().run(pair.far().writeAt(4096).add(pair.near().slice(0, 3000)));
    pair.near().run(new SendRequest().add(pair.near().slice(0, 3000)));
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
    far.receive(1, 0, 1000);
    near.receive(2, 1000, 1000);
    AddressHandle out = domain.createAddressHandle(fixture.path());
    near.run(new SendRequest().add(near.slice(0, 200)).to(out, far.number(), QKEY));
    WorkCompletion received = far.next(Kind.RECEIVE);
    expect("The length, with the header", received.length(), 240L);
    expect("The sender", received.sourceQueuePairNumber(), near.number());
    expect("The reply path", received.replyPath().toString(), fixture.path().toString());
    AddressHandle back = domain.createAddressHandle(received.replyPath());
    int sender = received.sourceQueuePairNumber();
    far.run(new SendRequest().add(far.slice(40, 200)).to(back, sender, QKEY));
    near.next(Kind.RECEIVE);
    expect("The reply", bytesOf(near.slice(1040, 200)), sent);
  }

  private static void xrc(SelftestFixture fixture) throws Exception {
    XrcDomain domain = fixture.own(fixture.device.openXrcDomain());
    MemoryRegion memory = fixture.allocate(100);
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
        .run(new SendRequest().add(pair.near().slice(0, 100)).remoteSharedQueue(shared.number()));
    expect("The receive's ID", pair.far().next(Kind.RECEIVE).id(), 6L);
    expect("The message", bytesOf(memory.all()), sent);
  }
}
