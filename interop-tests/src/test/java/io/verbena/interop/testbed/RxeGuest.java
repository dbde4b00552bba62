package io.verbena.interop.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.verbena.interop.peer.PeerMessage;
import java.time.Duration;

/** The guest: its rxe device through pyverbs, and the programs of rdma-core. */
public final class RxeGuest extends Peer implements RdmaMachine {
  /** A program that runs in the guest. */
  public final class Program implements RunningProgram {
    private final int pid;

    private Program(int pid) {
      this.pid = pid;
    }

    @Override
    public String output() {
      return new String(
          ask(new PeerMessage("program_output").with("pid", pid)).bytes("output"), UTF_8);
    }

    @Override
    public void kill() {
      ask(new PeerMessage("await_program").with("pid", pid).with("seconds", 0));
    }

    @Override
    public ProcessResult awaitEnd() {
      PeerMessage command = new PeerMessage("await_program").with("pid", pid);
      PeerMessage reply = ask(command.with("seconds", PATIENCE.toSeconds()));
      return new ProcessResult(reply.integer("status"), new String(reply.bytes("output"), UTF_8));
    }
  }

  /** A member of a multicast group, with room for one datagram. */
  public final class Member {
    private final int index;

    private Member(int index) {
      this.index = index;
    }

    /** The 40 bytes of header, and the payload. */
    public byte[] awaitDatagram() {
      PeerMessage command = new PeerMessage("group_datagram").with("member", index);
      return ask(command.with("seconds", PATIENCE.toSeconds())).bytes("data");
    }
  }

  /** An agent of the kernel's MAD layer, over IPv6. Its messages include their headers. */
  public final class Agent {
    private final int index;

    private Agent(int index) {
      this.index = index;
    }

    /** Sends a message. A wait of zero means that it has no response. */
    public void send(Peer to, byte[] message, Duration waitForResponse) {
      ask(
          new PeerMessage("send_mad")
              .with("agent", index)
              .with("peer_address", to.address())
              .with("response_ms", waitForResponse.toMillis())
              .with("data", message));
    }

    public byte[] receive() {
      PeerMessage command = new PeerMessage("receive_mad").with("agent", index);
      return ask(command.with("seconds", PATIENCE.toSeconds())).bytes("data");
    }
  }

  RxeGuest(ChildProcess relay, IpVersion family) {
    super(relay, family.rxe());
  }

  /** One of the device's {@code hw_counters}. They count from the boot, through all tests. */
  public long counter(String name) {
    return readCounter(name);
  }

  public Member join(String group, int room) {
    PeerMessage command = new PeerMessage("join_group").with("own_address", address());
    return new Member(ask(command.with("group", group).with("length", room)).integer("member"));
  }

  /** Registers for version 1 of a class. An OUI or a method to serve of 0 means none. */
  public Agent registerAgent(int managementClass, int oui, int method) {
    PeerMessage command = new PeerMessage("register_agent").with("class", managementClass);
    return new Agent(ask(command.with("oui", oui).with("method", method)).integer("agent"));
  }

  @Override
  public Program start(String command) {
    return new Program(
        ask(new PeerMessage("start_program").with("command", command)).integer("pid"));
  }

  @Override
  public boolean listensOnTcp(int port) {
    return start("ss -Hltn sport = :" + port).awaitEnd().output().contains("LISTEN");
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
