package io.verbena.interop.testbed;

import static io.verbena.interop.testbed.RunningProgram.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One of several hosts within a {@link Sandbox}, as one of its users sees it. */
public final class SandboxHost {
  private static final int ROOT = 0;

  private final Sandbox sandbox;
  private final String name;
  private final int user;

  private SandboxHost(Sandbox sandbox, String name, int user) {
    this.sandbox = sandbox;
    this.name = name;
    this.user = user;
  }

  /** Adds a host with only loopback, whose programs nobody runs. */
  public static SandboxHost add(Sandbox sandbox, String name) {
    sandbox.prepare(
        """
        [ -e /run/sandbox ] || { mount -t tmpfs none /run; touch /run/sandbox; }
        ip netns add #; ip -n # link set lo up
        ip netns exec # sh -c 'echo 0 | tee /proc/sys/net/ipv4/conf/*/rp_filter'
        """
            .replace("#", name));
    return new SandboxHost(sandbox, name, Namespace.NOBODY);
  }

  /** The same host, for a user who is not this one and has no more rights. */
  public SandboxHost asAnotherUser() {
    return new SandboxHost(sandbox, name, user - 1);
  }

  /** Joins two hosts by new interfaces, which get no link-local address, and waits for the link. */
  public void cable(String own, SandboxHost other, String others) {
    configure("ip link add %s type veth peer name %s netns %s".formatted(own, others, other.name));
    configure("ip link set " + own + " addrgenmode none; ip link set " + own + " up");
    other.configure("ip link set " + others + " addrgenmode none; ip link set " + others + " up");
    awaitUp(own);
    other.awaitUp(others);
  }

  /** Linux may take a second after the carrier has come before it sends on an interface. */
  public void awaitUp(String link) {
    patiently()
        .untilAsserted(
            () ->
                assertThat(configure("ip link show " + link))
                    .containsPattern("state (UP|UNKNOWN)"));
  }

  /** Runs a script as root, which must succeed, and returns what it printed. */
  public String configure(String script) {
    return new SandboxHost(sandbox, name, ROOT).run("set -e; " + script);
  }

  /** Whether this kernel can make a kind of interface, such as {@code bond}. */
  public boolean hasLinkType(String type) {
    String script = "unshare --net ip link add type " + type;
    return !new SandboxHost(sandbox, name, ROOT)
        .start(script)
        .awaitEnd()
        .output()
        .contains("Unknown device type");
  }

  /** Runs a script, which must succeed, and returns what it printed on both streams. */
  public String run(String script) {
    ProcessResult outcome = start(script).awaitEnd();
    assertThat(outcome.status()).as("%s on %s: %s", script, name, outcome.output()).isZero();
    return outcome.output();
  }

  public RunningProgram start(String script) {
    return new Host.Program(sandbox.launch(script, bash(script).redirectErrorStream(true)));
  }

  private ProcessBuilder bash(String script) {
    return sandbox.bash(List.of("ip", "netns", "exec", name), user, script);
  }

  /** Starts {@code peer.c}, with these options of {@code verbena run}. */
  public ScriptedPeer startC(String... options) {
    return startPeer("verbena run " + String.join(" ", options) + " peer obey");
  }

  /** Starts {@code JavaPeer.java}. */
  public ScriptedPeer startJava() {
    return startPeer(java("JavaPeer"));
  }

  /** The shell stays, since nsenter would stop itself if its own child were stopped. */
  private ScriptedPeer startPeer(String command) {
    return new ScriptedPeer(sandbox.launch(command, bash(command + "; exit")));
  }

  /** The command that runs an example, or JavaPeer. The first call compiles them for all tests. */
  public String java(String mainClass) {
    Path classes = sandbox.kit().resolve("classes");
    if (!Files.exists(classes)) {
      sandbox.prepare(
          """
          umask 022; cd '%s'
          $JAVA_HOME/bin/javac -J-XX:TieredStopAtLevel=1 -proc:none -cp "$(verbena --classpath)" -d '%s' \
            examples/src/main/java/io/verbena/examples/[A-Z]*.java interop-tests/src/test/programs/JavaPeer.java
          """
              .formatted(Checkout.ROOT, classes));
    }
    return "$JAVA_HOME/bin/java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData --enable-native-access=ALL-UNNAMED -cp \"%s:$(verbena --classpath)\" %s"
        .formatted(classes, mainClass);
  }

  /** The process ID of this user's daemon, which must be running. */
  public long daemon() {
    String socket = configure("ss -Hxlp src @verbena/" + user);
    assertThat(socket).contains("\"java\"");
    return Long.parseLong(socket.replaceAll("(?s).*\"java\",pid=(\\d+).*", "$1"));
  }

  /** One of a device's {@code hw_counters}. */
  public long counter(String device, String counter) {
    return Long.parseLong(
        run("verbena run cat /sys/class/infiniband/%s/ports/1/hw_counters/%s"
                .formatted(device, counter))
            .strip());
  }

  public Addressed at(String address) {
    return new Addressed(this, address);
  }

  /** A host under one of its addresses, for programs under {@code verbena run}. */
  public record Addressed(SandboxHost host, String address) implements RdmaMachine {
    /** A kill reaches only nsenter, which is the program's parent. */
    @Override
    public RunningProgram start(String command) {
      return host.start("exec setpriv --pdeathsig KILL verbena run " + command);
    }

    @Override
    public boolean listensOnTcp(int port) {
      return !host.run("ss -Hltn sport = :" + port).isEmpty();
    }
  }
}
