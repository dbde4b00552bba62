package io.verbena.selftest;

import static io.verbena.selftest.SelftestFixture.QUIET;
import static io.verbena.selftest.SelftestFixture.REMOTE;
import static io.verbena.selftest.SelftestFixture.TIMEOUT;
import static io.verbena.selftest.SelftestFixture.bytesOf;
import static io.verbena.selftest.SelftestFixture.expect;
import static io.verbena.selftest.SelftestFixture.expectThrown;
import static io.verbena.selftest.SelftestFixture.fill;

import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Connection;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.RejectedException;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.ServiceListener;
import io.verbena.verbs.TransferException;
import io.verbena.verbs.WorkCompletion.Kind;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.Callable;

/** Checks the connection manager, and the blocking {@code Connection} on top of it. */
final class ConnectionChecks {
  static final List<SelftestCheck> ALL =
      List.of(
          new SelftestCheck(
              "a connection carries private data and every operation",
              ConnectionChecks::operations),
          new SelftestCheck("many threads share a connection", ConnectionChecks::threads),
          new SelftestCheck("a disconnect ends the peer's receive", ConnectionChecks::disconnect),
          new SelftestCheck("a failed operation ends its connection", ConnectionChecks::failure),
          new SelftestCheck(
              "a rejection carries its reason and data", ConnectionChecks::rejections),
          new SelftestCheck(
              "queue pairs of the program's own are connected", ConnectionChecks::ownQueuePairs),
          new SelftestCheck("a look-up finds a UD queue pair", ConnectionChecks::lookUp));

  record Connections(Connection client, Connection server) {}

  private ConnectionChecks() {}

  private static Connections connect(SelftestFixture fixture, byte[] hello, byte[] welcome)
      throws Exception {
    Listener listener = fixture.own(fixture.device.listen(0));
    Callable<Connection> accepting = fixture.start(() -> listener.accept(options(welcome)));
    Connection client =
        fixture.own(fixture.device.connect(fixture.address(listener.port()), options(hello)));
    expect("The peer's address", client.remoteAddress(), fixture.address(listener.port()));
    return new Connections(client, fixture.own(accepting.call()));
  }

  static Connections connect(SelftestFixture fixture) throws Exception {
    return connect(fixture, new byte[0], new byte[0]);
  }

  private static ConnectOptions options(byte... privateData) {
    return new ConnectOptions().timeout(TIMEOUT).ackTimeout(18).privateData(privateData);
  }

  private static void operations(SelftestFixture fixture) throws Exception {
    MemoryRegion table = fixture.allocate(8192, REMOTE);
    MemoryRegion local = fixture.allocate(8192);
    Connections both = connect(fixture, new byte[] {1, 2, 3}, table.remote().toBytes());
    Connection client = both.client();
    expect(
        "The client's data", both.server().privateData(), Arrays.copyOf(new byte[] {1, 2, 3}, 56));
    expect("The length of the server's", client.privateData().length, 196);
    expect("The client's address", both.server().remoteAddress(), client.localAddress());
    RemoteMemory remote = RemoteMemory.from(client.privateData());
    byte[] sent = fill(local.slice(0, 3000));
    client.write(local.slice(0, 3000), remote.slice(8, 3000));
    client.read(remote.slice(8, 3000), local.slice(4096, 3000));
    expect("What was read back", bytesOf(local.slice(4096, 3000)), sent);
    expect("The value before the add", client.fetchAndAdd(remote.slice(0, 8), 5), 0L);
    expect("The value before the swap", client.compareAndSwap(remote.slice(0, 8), 5, 6), 5L);
    Callable<Long> receiving = fixture.start(() -> both.server().receive(table.slice(4096, 4096)));
    client.send(local.slice(0, 3000));
    expect("The message's length", receiving.call(), 3000L);
    expect("The message", bytesOf(table.slice(4096, 3000)), sent);
  }

  private static void threads(SelftestFixture fixture) throws Exception {
    MemoryRegion counter = fixture.allocate(8, REMOTE);
    Connection client = connect(fixture).client();
    List<Callable<Long>> adders = new ArrayList<>();
    for (int thread = 0; thread < 100; thread++) {
      adders.add(fixture.start(() -> client.fetchAndAdd(counter.remote(), 1)));
    }
    SortedSet<Long> tickets = new TreeSet<>();
    for (Callable<Long> adder : adders) {
      tickets.add(adder.call());
    }
    expect(
        "The number of tickets, and the last",
        List.of(tickets.size(), tickets.last()),
        List.of(100, 99L));
  }

  private static void disconnect(SelftestFixture fixture) throws Exception {
    MemoryRegion memory = fixture.allocate(8);
    Connections both = connect(fixture);
    Callable<Long> theirs = fixture.start(() -> both.server().receive(memory.all()));
    Callable<Long> ours = fixture.start(() -> both.client().receive(memory.all()));
    expect("Whether it has ended early", both.server().awaitDisconnect(QUIET), false);
    both.client().close();
    expect("What the peer's receive returns", theirs.call(), -1L);
    expectThrown("The receive of the end that closed", TransferException.class, ours);
    expect("Whether the peer has heard", both.server().awaitDisconnect(TIMEOUT), true);
    expect(
        "What a later receive returns",
        fixture.start(() -> both.server().receive(memory.all())).call(),
        -1L);
  }

  private static void failure(SelftestFixture fixture) throws Exception {
    MemoryRegion memory = fixture.allocate(16);
    Connection client = connect(fixture).client();
    Callable<Object> forbidden =
        () -> {
          client.read(memory.remote().slice(0, 8), memory.slice(8, 8));
          return client;
        };
    expect(
        "The status",
        expectThrown("A READ with no right", TransferException.class, forbidden).status(),
        CompletionStatus.REMOTE_ACCESS_ERROR);
    expect("Whether it is open", client.isOpen(), false);
    expectThrown("The next operation", TransferException.class, forbidden);
  }

  private static void rejections(SelftestFixture fixture) throws Exception {
    Listener listener = fixture.own(fixture.device.listen(0));
    InetSocketAddress address = fixture.address(listener.port());
    expectThrown(
        "Listening twice", BindException.class, () -> fixture.device.listen(listener.port()));
    Callable<Connection> connecting =
        fixture.start(() -> fixture.device.connect(address, options((byte) 7)));
    ConnectRequest request = listener.nextRequest(TIMEOUT).orElseThrow();
    expect("The request's data", request.privateData(), Arrays.copyOf(new byte[] {7}, 56));
    request.reject(new byte[] {8, 9});
    RejectedException refusal = expectThrown("Connecting", RejectedException.class, connecting);
    expect("The reason", refusal.reason(), 28);
    expect("The rejection's data", refusal.privateData(), Arrays.copyOf(new byte[] {8, 9}, 148));
    listener.close();
    expectThrown("Accepting once closed", SocketException.class, listener::accept);
    refusal =
        expectThrown(
            "Connecting to nobody",
            RejectedException.class,
            () -> fixture.device.connect(address, options()));
    expect("The reason", refusal.reason(), 8);
  }

  private static void ownQueuePairs(SelftestFixture fixture) throws Exception {
    SelftestQueuePair near = fixture.end(queue -> QueuePairOptions.rc(queue, queue));
    SelftestQueuePair far = fixture.end(queue -> QueuePairOptions.rc(queue, queue));
    Listener listener = fixture.own(fixture.device.listen(0));
    Callable<Endpoint> accepting =
        fixture.start(
            () -> listener.nextRequest(TIMEOUT).orElseThrow().accept(far.queuePair(), options()));
    Endpoint client =
        fixture.own(
            fixture.device.connect(
                near.queuePair(), fixture.address(listener.port()), options().readsAndAtomics(2)));
    Endpoint server = fixture.own(accepting.call());
    expect("The path MTU", client.pathMtu(), server.pathMtu());
    expect("DEST_QPN", near.queuePair().query(Attribute.DEST_QPN), Optional.of(far.number()));
    expect(
        "The lower offer of READs", far.queuePair().query(Attribute.MAX_RD_ATOMIC), Optional.of(2));
    far.receive(1, 0, 8);
    far.receive(2, 0, 8);
    near.run(new SendRequest());
    client.close();
    expect("The receive before the disconnect", far.next(Kind.RECEIVE).id(), 1L);
    expect("The receive that it flushed", far.next(CompletionStatus.FLUSHED).id(), 2L);
    expect("Whether the peer is open", server.isOpen(), false);
  }

  private static void lookUp(SelftestFixture fixture) throws Exception {
    SelftestFixture.Pair pair = fixture.pair(queue -> QueuePairOptions.ud(queue, queue));
    ServiceListener listener = fixture.own(fixture.device.listenForLookups(0));
    InetSocketAddress address = fixture.address(listener.port());
    Callable<DatagramService> asking =
        fixture.start(() -> fixture.device.lookUp(address, options((byte) 4)));
    ServiceListener.Request request = listener.nextRequest(TIMEOUT).orElseThrow();
    expect("The look-up's data", request.privateData(), Arrays.copyOf(new byte[] {4}, 180));
    request.accept(pair.far().queuePair(), new byte[] {5});
    DatagramService found = asking.call();
    expect("The answer's data", found.privateData(), Arrays.copyOf(new byte[] {5}, 136));
    pair.far().receive(1, 0, 100);
    AddressHandle handle = fixture.device.defaultDomain().createAddressHandle(found.path());
    SendRequest datagram = new SendRequest().to(handle, found.queuePairNumber(), found.qkey());
    pair.near().run(datagram.add(pair.near().slice(0, 8)));
    pair.far().next(Kind.RECEIVE);
  }
}
