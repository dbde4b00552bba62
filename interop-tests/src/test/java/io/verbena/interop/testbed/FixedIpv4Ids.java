package io.verbena.interop.testbed;

/**
 * Until it is closed, all of Verbena's packets get one IPv4 ID, as from some NICs that cut trains
 * apart.
 */
public final class FixedIpv4Ids implements AutoCloseable {
  private static final String RULES =
      """
      table bridge rewrite {
        chain headers {
          type filter hook output priority 0
          udp dport 4791 ip id set 0
        }
      }
      """;

  private final Namespace namespace;

  FixedIpv4Ids(Namespace namespace) {
    this.namespace = namespace;
    namespace.run("nft", RULES);
  }

  @Override
  public void close() {
    namespace.run("nft", "delete", "table", "bridge", "rewrite");
  }
}
