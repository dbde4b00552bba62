package io.verbena.interop.testbed;

import java.nio.file.Path;

/** The namespaces of {@code two-hosts}, which removes them when this JVM ends, however it does. */
public final class TwoHosts implements AutoCloseable {
  private static final String TELL_AND_WAIT =
      "read -r _; echo \"${A##* } $A_IP ${B##* } $B_IP\"; exec cat";

  private final ChildProcess script;
  private final Host a;
  private final Host b;

  TwoHosts() {
    this(Checkout.ROOT);
  }

  private TwoHosts(Path treeOfB) {
    String path = Checkout.MODULE.resolve("bin/two-hosts").toString();
    script = new ChildProcess("two-hosts", new ProcessBuilder(path, "sh", "-c", TELL_AND_WAIT));
    String[] words = script.exchange("", Peer.PATIENCE).split(" ", -1);
    a = new Host(new Namespace(words[0]), words[1]);
    b = new Host(new Namespace(words[2]), words[3], treeOfB);
  }

  /** New hosts, for the caller to close: {@link #a} runs today's build, {@link #b} the release. */
  public static TwoHosts todayAnd(Release release) {
    return new TwoHosts(release.tree());
  }

  public Host a() {
    return a;
  }

  public Host b() {
    return b;
  }

  void endPrograms() {
    a.endPrograms();
    b.endPrograms();
  }

  @Override
  public void close() {
    try (script) {
      try (a) {
        b.close();
      } finally {
        script.finish();
      }
    }
  }
}
