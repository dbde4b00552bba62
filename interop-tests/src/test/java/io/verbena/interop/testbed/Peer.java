package io.verbena.interop.testbed;

import io.verbena.interop.peer.Message;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.QueuePairType;
import java.time.Duration;

/** One end under a test's control. Both ends take the same verbs, so a test can run either way. */
public abstract sealed class Peer implements AutoCloseable permits Verbena, Rxe {
  /** How long anything may take. It is generous because the guest is emulated. */
  public static final Duration PATIENCE = Duration.ofSeconds(60);

  private final Child child;
  private final String address;

  Peer(Child child, String address) {
    this.child = child;
    this.address = address;
  }

  public String address() {
    return address;
  }

  /** Registers zeroed memory with every right but FLUSH for persistence. */
  public Memory register(int length) {
    return register("register", length);
  }

  final Memory register(String command, int length) {
    Message reply = ask(new Message(command).with("length", length));
    return new Memory(
        this, reply.integer("region"), 0, length, reply.number("address"), reply.integer("rkey"));
  }

  /** Makes a queue pair, with a completion queue of its own. */
  public Qp createQueuePair(QueuePairType type) {
    return createQueuePair(type, new Message("create_qp"));
  }

  final Qp createQueuePair(QueuePairType type, Message command) {
    return new Qp(this, type, ask(command.with("type", type.name())).integer("qpn"));
  }

  /** Makes a UD queue pair in RTS, with the Q_Key of librdmacm. */
  public Qp openDatagrams() {
    Qp qp = createQueuePair(QueuePairType.UD);
    ask(qp.command("open_datagrams").with("qkey", DatagramService.RDMA_CM_QKEY));
    return qp;
  }

  public SharedQueue createSharedQueue() {
    return new SharedQueue(this, ask(new Message("create_srq")).integer("srq"));
  }

  public Window allocateWindow(MemoryWindow.Type type) {
    return new Window(
        ask(new Message("allocate_window").with("type", type.name())).integer("window"));
  }

  final long readCounter(String name) {
    return ask(new Message("counter").with("name", name)).number("value");
  }

  final Message ask(Message command) {
    // Twice, so that a peer that runs out of patience gets to say why.
    Message reply = Message.parse(child.exchange(command.toLine(), PATIENCE.multipliedBy(2)));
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
