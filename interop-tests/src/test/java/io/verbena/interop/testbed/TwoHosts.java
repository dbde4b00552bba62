package io.verbena.interop.testbed;

/** The namespaces of {@code two-hosts}, which removes them when this JVM ends, however it does. */
public final class TwoHosts implements AutoCloseable {
  private static final String TELL_AND_WAIT =
      "read -r _; echo \"${A##* } $A_IP ${B##* } $B_IP\"; exec cat";

  private final Child script;
  private final Host a;
  private final Host b;

  TwoHosts() {
    String path = Checkout.MODULE.resolve("bin/two-hosts").toString();
    script = new Child("two-hosts", new ProcessBuilder(path, "sh", "-c", TELL_AND_WAIT));
    String[] words = script.exchange("", Peer.PATIENCE).split(" ", -1);
    a = new Host(new Namespace(words[0]), "", words[1]);
    b = new Host(new Namespace(words[2]), "", words[3]);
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
