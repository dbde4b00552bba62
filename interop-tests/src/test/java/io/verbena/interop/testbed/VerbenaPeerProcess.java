package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.peer.PeerMessage;
import io.verbena.interop.peer.VerbenaPeer;
import io.verbena.verbs.Counter;
import java.nio.file.Path;
import java.util.List;

/** A device in a JVM of its own, which runs as nobody and has no capabilities. */
public final class VerbenaPeerProcess extends Peer {
  /** A connection manager's refusal, and the message that a user would see. */
  public record Rejection(int reason, String message) {}

  private VerbenaPeerProcess(ChildProcess child, IpVersion family) {
    super(child, family.verbena());
  }

  static VerbenaPeerProcess start(
      Namespace namespace, Path directory, String classPath, LinkVariant link) {
    List<String> command =
        namespace.asNobody(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--enable-native-access=ALL-UNNAMED",
            "-ea",
            "-XX:-UsePerfData",
            "-cp",
            classPath,
            VerbenaPeer.class.getName(),
            link.io().name(),
            link.family().verbena());
    ChildProcess child =
        new ChildProcess("Verbena", new ProcessBuilder(command).directory(directory.toFile()));
    try {
      VerbenaPeerProcess verbena = new VerbenaPeerProcess(child, link.family());
      PeerMessage port = verbena.ask(new PeerMessage("describe"));
      assertThat(port.text("io")).isEqualTo(link.io().name());
      assertThat(port.text("standard")).as(port.text("caveats")).isEqualTo("true");
      // Both ip and setpriv exec, so the child's ID is the JVM's.
      Namespace.assertUnprivilegedJvm(child.pid());
      return verbena;
    } catch (RuntimeException | AssertionError e) {
      child.close();
      throw e;
    }
  }

  public long counter(Counter counter) {
    return readCounter(counter.name());
  }

  public String caveats() {
    return ask(new PeerMessage("describe")).text("caveats");
  }

  /** Registers a mapped file, with every right. */
  public PeerMemory registerFile(int length) {
    return register("register_file", length);
  }

  public void useRxeFlushIcrc(Qp qp) {
    ask(qp.command("use_rxe_flush_icrc"));
  }

  /** How many extensions a queue pair has agreed on, once it knows. */
  public int extensions(Qp qp) {
    return ask(qp.command("extensions").with("seconds", PATIENCE.toSeconds())).integer("count");
  }

  /** Posts, fails the test unless that is refused, and returns what a user would see. */
  public String expectRefusal(Qp qp, PeerRequest request) {
    return ask(request.addTo(qp.command("expect_refusal")).with("id", 0)).text("message");
  }

  public void attach(Qp qp, String group) {
    ask(qp.command("attach").with("group", group));
  }

  public void listenForLookups(int port) {
    ask(new PeerMessage("listen_for_lookups").with("port", port));
  }

  /** Answers the next look-up with a queue pair, and returns the address that asked. */
  public String acceptLookup(int port, Qp qp) {
    return ask(qp.command("accept_lookup").with("port", port)).text("address");
  }

  public Destination lookUp(String address, int port) {
    PeerMessage reply = ask(new PeerMessage("look_up").with("address", address).with("port", port));
    return new Destination(reply.text("address"), reply.integer("qpn"), reply.integer("qkey"));
  }

  /** Registers the one agent, which serves Get in version 1 of a vendor's class. */
  public void registerAgent(int managementClass, int oui) {
    ask(new PeerMessage("register_agent").with("class", managementClass).with("oui", oui));
  }

  /** Sends a Get, and returns the data of its response. */
  public byte[] requestMad(Peer to, int attribute, byte[] data) {
    PeerMessage command =
        ConnectionAttributes.DEFAULT
            .addTo(new PeerMessage("request_mad"))
            .with("peer_address", to.address());
    return ask(command.with("attribute", attribute).with("data", data)).bytes("data");
  }

  /** Answers the next Get, and returns the data that it had. */
  public byte[] serveMad(byte[] response) {
    return ask(new PeerMessage("serve_mad").with("data", response)).bytes("data");
  }

  public void listen(int port) {
    ask(new PeerMessage("listen").with("port", port));
  }

  /** Serves one rping client on a port that it listens on, and returns the number of pings. */
  public int serveRping(int port) {
    return ask(new PeerMessage("rping_server").with("port", port)).integer("pings");
  }

  /** Pings an rping server, and returns how many pings came back intact. */
  public int rping(String address, int port, int pings, int size, ConnectionAttributes tuning) {
    PeerMessage command =
        new PeerMessage("rping_client").with("address", address).with("port", port);
    return ask(tuning.addTo(command).with("pings", pings).with("size", size)).integer("intact");
  }

  /** Connects, and fails the test unless the peer refuses. */
  public Rejection expectRejection(String address, int port) {
    PeerMessage reply =
        ask(new PeerMessage("expect_rejection").with("address", address).with("port", port));
    return new Rejection(reply.integer("reason"), reply.text("message"));
  }
}
