package io.verbena.selftest;

import static io.verbena.selftest.SelftestFixture.bytesOf;
import static io.verbena.selftest.SelftestFixture.expect;
import static io.verbena.selftest.SelftestFixture.expectRefused;
import static io.verbena.selftest.SelftestFixture.fill;

import io.verbena.verbs.Access;
import io.verbena.verbs.Advice;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import io.verbena.verbs.ThreadDomain;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.VerbsException.Reason;
import io.verbena.verbs.WorkCompletion;
import io.verbena.verbs.WorkCompletion.Kind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Checks memory regions, windows and domains. */
final class MemoryChecks {
  static final List<SelftestCheck> ALL =
      List.of(
          new SelftestCheck("a region has the address that it is given", MemoryChecks::addresses),
          new SelftestCheck(
              "a region is registered again with other rights", MemoryChecks::reregister),
          new SelftestCheck(
              "an on-demand region is prefetched and written", MemoryChecks::onDemand),
          new SelftestCheck("a parent domain shares its domain's protection", MemoryChecks::parent),
          new SelftestCheck(
              "a type 1 window opens a region, until it is bound anew", MemoryChecks::typeOne),
          new SelftestCheck("a window opens nothing beyond its range", MemoryChecks::range),
          new SelftestCheck("a type 2 window is invalidated by either end", MemoryChecks::typeTwo),
          new SelftestCheck(
              "what is in use cannot close, and what is closed cannot be used",
              MemoryChecks::lifetimes));

  private MemoryChecks() {}

  private static void addresses(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.rc();
    SelftestQueuePair near = pair.near();
    MemorySegment memory = pair.far().memory().segment();
    ProtectionDomain domain = fixture.device.defaultDomain();
    MemoryRegion chosen =
        fixture.own(domain.register(memory, 1L << 40, Access.LOCAL_WRITE, Access.REMOTE_WRITE));
    MemoryRegion zero = fixture.own(domain.register(memory, Access.REMOTE_READ, Access.ZERO_BASED));
    expect("An empty region's length", fixture.allocate(0).length(), 0L);
    byte[] sent = fill(near.slice(0, 100));
    near.run(new SendRequest().write((1L << 40) + 5000, chosen.rkey()).add(near.slice(0, 100)));
    near.run(new SendRequest().read(5000, zero.rkey()).add(near.slice(100, 100)));
    expect("What was written", bytesOf(pair.far().slice(5000, 100)), sent);
    expect("What was read", bytesOf(near.slice(100, 100)), sent);
  }

  private static void reregister(SelftestFixture fixture) throws Exception {
    MemoryRegion region = fixture.allocate(4096);
    region.reregister(
        fixture.device.defaultDomain(), region.segment(), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
    SelftestQueuePair near = fixture.rc().near();
    byte[] sent = fill(near.slice(0, 4096));
    near.run(new SendRequest().write(region.address(), region.rkey()).add(near.slice(0, 4096)));
    expect("What was written", bytesOf(region.all()), sent);
  }

  private static void onDemand(SelftestFixture fixture) throws Exception {
    MemoryRegion region = fixture.allocate(1 << 16, Access.REMOTE_WRITE, Access.ON_DEMAND);
    ProtectionDomain domain = fixture.device.defaultDomain();
    SelftestQueuePair near = fixture.rc().near();
    byte[] sent = fill(near.slice(0, 4096));
    near.run(new SendRequest().write(region.address(), region.rkey()).add(near.slice(0, 4096)));
    domain.advise(Advice.PREFETCH_WRITE, region.all());
    expect("What was written", bytesOf(region.slice(0, 4096)), sent);
    expectRefused(
        "Advice for a pinned region",
        VerbsException.Reason.INVALID,
        () -> domain.advise(Advice.PREFETCH, near.slice(0, 1)));
  }

  private static void parent(SelftestFixture fixture) throws Exception {
    ThreadDomain threads = fixture.own(fixture.device.allocateThreadDomain());
    ProtectionDomain parent =
        fixture.own(fixture.device.defaultDomain().allocateParentDomain(threads));
    SelftestFixture.Pair pair = fixture.rc();
    SelftestQueuePair near = pair.near();
    MemoryRegion region =
        fixture.own(
            parent.register(
                pair.far().memory().segment(), Access.LOCAL_WRITE, Access.REMOTE_WRITE));
    byte[] sent = fill(near.slice(0, 4096));
    near.run(new SendRequest().write(region.address(), region.rkey()).add(near.slice(0, 4096)));
    expect("What was written", bytesOf(region.slice(0, 4096)), sent);
    expectRefused("Closing the thread domain", VerbsException.Reason.BUSY, threads::close);
  }

  private static MemoryWindow window(SelftestFixture fixture, MemoryWindow.Type type) {
    return fixture.own(fixture.device.defaultDomain().allocateWindow(type));
  }

  /** Binds a window at the far end, and writes through it from the near one. */
  private static void bindAndWrite(SelftestFixture.Pair pair, MemoryWindow window, Slice range)
      throws InterruptedException {
    int key = window.nextKey();
    pair.far().run(new SendRequest().bind(window, key, range, Access.REMOTE_WRITE));
    expect("The window's key", window.rkey(), key);
    Slice from = pair.near().slice(range.offset(), range.length());
    byte[] sent = fill(from);
    long address = range.region().address() + range.offset();
    pair.near().run(new SendRequest().write(address, key).add(from));
    expect("What was written", bytesOf(range), sent);
  }

  private static void expectAccessError(SelftestFixture.Pair pair, long address, int key)
      throws InterruptedException {
    pair.near().post(new SendRequest().write(address, key).add(pair.near().slice(0, 8)));
    pair.near().next(CompletionStatus.REMOTE_ACCESS_ERROR);
  }

  private static void typeOne(SelftestFixture fixture) throws Exception {
    MemoryRegion region = fixture.allocate(4096, Access.BIND_WINDOW);
    MemoryWindow window = window(fixture, MemoryWindow.Type.TYPE_1);
    SelftestFixture.Pair pair = fixture.rc();
    bindAndWrite(pair, window, region.slice(64, 100));
    int first = window.rkey();
    bindAndWrite(pair, window, region.slice(1000, 100));
    expectAccessError(pair, region.address() + 64, first);
  }

  private static void range(SelftestFixture fixture) throws Exception {
    MemoryRegion region = fixture.allocate(4096, Access.BIND_WINDOW);
    MemoryWindow window = window(fixture, MemoryWindow.Type.TYPE_1);
    SelftestFixture.Pair pair = fixture.rc();
    SelftestQueuePair near = pair.near();
    bindAndWrite(pair, window, region.slice(64, 100));
    SendRequest beyond = new SendRequest().write(region.address() + 160, window.rkey());
    near.post(beyond.add(near.slice(64, 8)).signalled(true));
    fixture.expectUnlessRxe(near.next().status(), CompletionStatus.REMOTE_ACCESS_ERROR);
  }

  private static void typeTwo(SelftestFixture fixture) throws Exception {
    MemoryRegion region = fixture.allocate(4096, Access.BIND_WINDOW);
    SelftestFixture.Pair pair = fixture.rc();
    MemoryWindow window = window(fixture, MemoryWindow.Type.TYPE_2);
    bindAndWrite(pair, window, region.slice(64, 100));
    pair.far().run(new SendRequest().localInvalidate(window.rkey()));
    bindAndWrite(pair, window, region.slice(1000, 100));
    pair.far().receive(1, 0, 8);
    pair.near().run(new SendRequest().sendWithInvalidate(window.rkey()));
    expect("The invalidated key", pair.far().next(Kind.RECEIVE).invalidatedKey(), window.rkey());
    expectAccessError(pair, region.address() + 1000, window.rkey());
  }

  private static void lifetimes(SelftestFixture fixture) throws Exception {
    ProtectionDomain domain = fixture.own(fixture.device.allocateProtectionDomain());
    MemoryRegion region = fixture.own(domain.register(Arena.ofAuto().allocate(64)));
    expectRefused("Closing a domain with a region", Reason.BUSY, domain::close);
    region.close();
    domain.close();
    expectRefused(
        "Registering in a closed domain", Reason.CLOSED, () -> domain.register(region.segment()));

    SelftestQueuePair near = fixture.rc().near();
    expectRefused(
        "Closing a queue pair's completion queue", Reason.BUSY, near.completions()::close);
    near.queuePair().close();
    near.completions().close();
    expectRefused(
        "Posting to a closed queue pair",
        Reason.CLOSED,
        () -> near.queuePair().postSend(new SendRequest()));
    expectRefused(
        "Polling a closed queue",
        Reason.CLOSED,
        () -> near.completions().poll(WorkCompletion.create()));
  }
}
