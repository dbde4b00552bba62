package io.verbena.interop.testbed;

import io.verbena.interop.peer.PeerMessage;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.QueuePairType;
import java.time.Duration;

/** One end under a test's control. Both ends take the same verbs, so a test can run either way. */
public abstract sealed class Peer implements AutoCloseable permits VerbenaPeerProcess, RxeGuest {
  /** How long anything may take. It is generous because the guest is emulated. */
  public static final Duration PATIENCE = Duration.ofSeconds(60);

  private final ChildProcess child;
  private final String address;

  Peer(ChildProcess child, String address) {
    this.child = child;
    this.address = address;
  }

  public String address() {
    return address;
  }

  /** Registers zeroed memory with every right but FLUSH for persistence. */
  public PeerMemory register(int length) {
    return register("register", length);
  }

  final PeerMemory register(String command, int length) {
    PeerMessage reply = ask(new PeerMessage(command).with("length", length));
    return new PeerMemory(
        this, reply.integer("region"), 0, length, reply.number("address"), reply.integer("rkey"));
  }

  /** Makes a queue pair, with a completion queue of its own. */
  public Qp createQueuePair(QueuePairType type) {
    return createQueuePair(type, new PeerMessage("create_qp"));
  }

  final Qp createQueuePair(QueuePairType type, PeerMessage command) {
    return new Qp(this, type, ask(command.with("type", type.name())).integer("qpn"));
  }

  /** Makes a UD queue pair in RTS, with the Q_Key of librdmacm. */
  public Qp openDatagrams() {
    Qp qp = createQueuePair(QueuePairType.UD);
    ask(qp.command("open_datagrams").with("qkey", DatagramService.RDMA_CM_QKEY));
    return qp;
  }

  public PeerSharedReceiveQueue createSharedQueue() {
    return new PeerSharedReceiveQueue(this, ask(new PeerMessage("create_srq")).integer("srq"));
  }

  public PeerWindow allocateWindow(MemoryWindow.Type type) {
    return new PeerWindow(
        ask(new PeerMessage("allocate_window").with("type", type.name())).integer("window"));
  }

  final long readCounter(String name) {
    return ask(new PeerMessage("counter").with("name", name)).number("value");
  }

  final PeerMessage ask(PeerMessage command) {
    // Twice, so that a peer that runs out of patience gets to say why.
    PeerMessage reply =
        PeerMessage.parse(child.exchange(command.toLine(), PATIENCE.multipliedBy(2)));
    if (!reply.name().equals("ok")) {
      throw new AssertionError(
          "%s answered [%s] with [%s].%n%s".formatted(this, command, reply, child.log()));
    }
    return reply;
  }

  /** Frees all that the peer made, and fails if it cannot end cleanly. */
  @Override
  public void close() {
    try (child) {
      child.finish();
    }
  }

  @Override
  public String toString() {
    return getClass().getSimpleName();
  }
}
