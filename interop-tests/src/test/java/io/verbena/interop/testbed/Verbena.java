package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.peer.Message;
import io.verbena.interop.peer.VerbenaPeer;
import io.verbena.verbs.Counter;
import java.nio.file.Path;
import java.util.List;

/** A device in a JVM of its own, which runs as nobody and has no capabilities. */
public final class Verbena extends Peer {
  private static final int NOBODY = 65534;

  /** A connection manager's refusal, and the message that a user would see. */
  public record Rejection(int reason, String message) {}

  private Verbena(Child child, Family family) {
    super(child, family.verbena());
  }

  static Verbena start(Namespace namespace, Path directory, String classPath, Link link) {
    List<String> command =
        namespace.inside(
            "setpriv",
            "--reuid=" + NOBODY,
            "--regid=" + NOBODY,
            "--clear-groups",
            "--inh-caps=-all",
            "--bounding-set=-all",
            "--no-new-privs",
            "--reset-env",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--enable-native-access=ALL-UNNAMED",
            "-ea",
            "-XX:-UsePerfData",
            "-cp",
            classPath,
            VerbenaPeer.class.getName(),
            link.io().name(),
            link.family().verbena());
    Child child = new Child("Verbena", new ProcessBuilder(command).directory(directory.toFile()));
    try {
      Verbena verbena = new Verbena(child, link.family());
      Message port = verbena.ask(new Message("describe"));
      assertThat(port.text("io")).isEqualTo(link.io().name());
      assertThat(port.text("standard")).as(port.text("caveats")).isEqualTo("true");
      assertUnprivileged(child.pid());
      return verbena;
    } catch (RuntimeException | AssertionError e) {
      child.close();
      throw e;
    }
  }

  /** Both {@code ip} and {@code setpriv} exec, so the child's ID is the JVM's. */
  private static void assertUnprivileged(long pid) {
    String ids = ("\t" + NOBODY).repeat(4);
    String none = "\t" + "0".repeat(16);
    assertThat(Path.of("/proc/" + pid + "/status"))
        .content()
        .contains("Name:\tjava", "Uid:" + ids, "Gid:" + ids)
        .contains("CapPrm:" + none, "CapEff:" + none, "CapBnd:" + none, "CapAmb:" + none);
  }

  public long counter(Counter counter) {
    return readCounter(counter.name());
  }

  public void listen(int port) {
    ask(new Message("listen").with("port", port));
  }

  /** Serves one rping client on a port that it listens on, and returns the number of pings. */
  public int serveRping(int port) {
    return ask(new Message("rping_server").with("port", port)).integer("pings");
  }

  /** Pings an rping server, and returns how many pings came back intact. */
  public int rping(String address, int port, int pings, int size, Tuning tuning) {
    Message command = new Message("rping_client").with("address", address).with("port", port);
    return ask(tuning.addTo(command).with("pings", pings).with("size", size)).integer("intact");
  }

  /** Connects, and fails the test unless the peer refuses. */
  public Rejection expectRejection(String address, int port) {
    Message reply =
        ask(new Message("expect_rejection").with("address", address).with("port", port));
    return new Rejection(reply.integer("reason"), reply.text("message"));
  }
}
