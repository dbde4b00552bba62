package io.verbena.interop.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.verbena.interop.peer.Message;

/** The guest: its rxe device through pyverbs, and the programs of rdma-core. */
public final class Rxe extends Peer {
  /** How a program ended. One that outlasts {@link Peer#PATIENCE} is killed, and has status -9. */
  public record Outcome(int status, String output) {}

  /** A program that runs in the guest. */
  public final class Program {
    private final int pid;

    private Program(int pid) {
      this.pid = pid;
    }

    public Outcome awaitEnd() {
      Message command = new Message("await_program").with("pid", pid);
      Message reply = ask(command.with("seconds", PATIENCE.toSeconds()));
      return new Outcome(reply.integer("status"), new String(reply.bytes("output"), UTF_8));
    }
  }

  Rxe(Child relay, Family family) {
    super(relay, family.rxe());
  }

  /** One of the device's {@code hw_counters}. They count from the boot, through all tests. */
  public long counter(String name) {
    return readCounter(name);
  }

  /** Starts a command of words between spaces, with no shell. */
  public Program start(String command) {
    return new Program(ask(new Message("start_program").with("command", command)).integer("pid"));
  }

  /** Starts a server, and waits until its connection manager listens on {@code port}. */
  public Program startListening(String command, int port) {
    Program server = start(command);
    String query = "rdma resource show cm_id state LISTEN";
    await(command + " to listen")
        .atMost(PATIENCE)
        .until(() -> start(query).awaitEnd().output().contains(":" + port));
    return server;
  }
}
