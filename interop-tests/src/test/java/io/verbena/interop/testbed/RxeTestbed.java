package io.verbena.interop.testbed;

import io.verbena.packet.header.Opcode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** A network namespace with a running rxe guest. What it hands out is the caller's to close. */
public final class RxeTestbed implements AutoCloseable {
  private static final Path MODULE = Checkout.MODULE;
  private static final String CONTROL_PORT = "7000";

  /** The guest ends by itself after this, should the tests be killed. */
  private static final Duration LIFETIME = Duration.ofMinutes(45);

  private final Namespace namespace = new Namespace("verbena-" + ProcessHandle.current().pid());
  private final Deque<Runnable> cleanUps = new ArrayDeque<>();
  private WorldReadableDirectory files;
  private String classPath;
  private ChildProcess guest;

  private RxeTestbed() {}

  static RxeTestbed boot() {
    RxeTestbed testbed = new RxeTestbed();
    // Also covers a boot that fails half-way, and an interrupted run.
    Runtime.getRuntime().addShutdownHook(new Thread(testbed::close));
    try {
      testbed.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return testbed;
  }

  private void start() throws IOException {
    files = new WorldReadableDirectory();
    onClose(files::close);
    classPath = files.copyClassPath();
    files.copy(MODULE.resolve("src/test/python"), "python");

    ChildProcess.run(rxeVm("net-up"), Duration.ofMinutes(1));
    onClose(() -> ChildProcess.run(rxeVm("net-down"), Duration.ofMinutes(1)));
    // Trains then split before the bridge, so that its filter drops single packets.
    namespace.run("ethtool", "-K", Namespace.BRIDGE, "tx-udp-segmentation", "off");

    bootGuestIfDown();
  }

  /** A guest that crashed fails the test that it was serving, and not all that follow. */
  private void bootGuestIfDown() {
    if (guest != null && guest.isAlive()) {
      return;
    }
    String peer =
        "exec /usr/bin/python3 python/rxe_peer.py " + IpVersion.IPV4.rxe() + " " + CONTROL_PORT;
    guest = new ChildProcess("the guest", rxeVm("run", peer).redirectErrorStream(true));
    onClose(guest::close);
    // The first boot downloads a kernel.
    guest.awaitLog("ready\n", Duration.ofMinutes(4));
  }

  private ProcessBuilder rxeVm(String... arguments) {
    ProcessBuilder builder = new ProcessBuilder(MODULE.resolve("bin/rxe-vm").toString());
    builder.command().addAll(List.of(arguments));
    builder.environment().put("RXE_NETNS", namespace.name());
    builder.environment().put("RXE_GUEST", "2");
    builder.environment().put("RXE_MTU", "1500");
    builder.environment().put("RXE_SHARE", files.directory().toString());
    builder.environment().put("RXE_TIMEOUT", Long.toString(LIFETIME.toSeconds()));
    return builder;
  }

  /** Starts a Verbena device and a fresh conversation with the guest. One pair runs at a time. */
  public Peers peers(LinkVariant link) {
    RxeGuest rxe = rxe(link.family());
    try {
      return new Peers(
          VerbenaPeerProcess.start(namespace, files.directory(), classPath, link), rxe);
    } catch (RuntimeException | AssertionError e) {
      rxe.close();
      throw e;
    }
  }

  /** Starts a fresh conversation with the guest. */
  public RxeGuest rxe(IpVersion family) {
    bootGuestIfDown();
    // The tests' JVM is outside the namespace, so a relay inside it makes the connection.
    var relay =
        new ProcessBuilder(namespace.inside("busybox", "nc", IpVersion.IPV4.rxe(), CONTROL_PORT));
    return new RxeGuest(new ChildProcess("the rxe peer", relay).dependingOn(guest), family);
  }

  /** Lets the guest run Verbena, and returns the start of the command line that does. */
  public String verbenaInGuest() throws IOException {
    Path jars = Checkout.jars();
    if (!Files.exists(files.directory().resolve("jars"))) {
      files.copy(jars, "jars");
    }
    // The guest has the host's /usr. Emulated, the optimising compiler would never pay for itself.
    return Path.of(System.getProperty("java.home"), "bin", "java")
        + " --enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
        + " -cp /share/jars/* io.verbena.cli.Verbena";
  }

  /** The guest's neighbour. Until it is closed, its daemon has the port that peers need. */
  public Host host() {
    bootGuestIfDown();
    return new Host(namespace, IpVersion.IPV4.verbena());
  }

  /** Drops a share of the RoCEv2 packets in each direction. */
  public BridgeLoss lose(int percent) {
    return new BridgeLoss(namespace, "numgen random mod 100 < " + percent);
  }

  /** Drops the first packet with this opcode in each direction. */
  public BridgeLoss loseFirst(Opcode opcode) {
    // The opcode is the byte after the UDP header.
    return new BridgeLoss(namespace, "@th,64,8 " + opcode.code() + " numgen inc mod 1000000 < 1");
  }

  public FixedIpv4Ids fixIpv4Ids() {
    return new FixedIpv4Ids(namespace);
  }

  /** Records the RoCEv2 packets that Verbena sends. */
  public Capture capture(IpVersion family, Path file) {
    bootGuestIfDown();
    return new Capture(namespace, family, file);
  }

  private synchronized void onClose(Runnable cleanUp) {
    cleanUps.push(cleanUp);
  }

  @Override
  public synchronized void close() {
    while (!cleanUps.isEmpty()) {
      cleanUps.pop().run();
    }
  }
}
