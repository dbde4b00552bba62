package io.verbena.interop.testbed;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Loss in the bridge, where neither sender hears of it. It ends when this is closed. */
public final class BridgeLoss implements AutoCloseable {
  private static final String RULES =
      """
      table bridge loss {
        chain output {
          type filter hook output priority 0
          udp dport 4791 VICTIMS counter drop
        }
        chain input {
          type filter hook input priority 0
          udp dport 4791 VICTIMS counter drop
        }
      }
      """;

  private final Namespace namespace;

  /** Drops the packets that an nftables expression matches, whichever way they go. */
  BridgeLoss(Namespace namespace, String victims) {
    this.namespace = namespace;
    namespace.run("nft", RULES.replace("VICTIMS", victims));
  }

  /** The packets dropped so far on their way in one direction. */
  public long dropped(Direction direction) {
    String chain = direction == Direction.VERBENA_TO_RXE ? "output" : "input";
    String listing = namespace.run("nft", "list", "chain", "bridge", "loss", chain);
    Matcher counter = Pattern.compile("counter packets (\\d+)").matcher(listing);
    if (!counter.find()) {
      throw new AssertionError("No counter in: " + listing);
    }
    return Long.parseLong(counter.group(1));
  }

  @Override
  public void close() {
    namespace.run("nft", "delete", "table", "bridge", "loss");
  }
}
