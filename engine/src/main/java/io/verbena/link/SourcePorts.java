package io.verbena.link;

/** A connection's UDP source port, as Linux derives it for RoCEv2. */
public final class SourcePorts {
  private static final int FIRST = 0xC000;
  private static final int MASK = 0x3FFF;

  private SourcePorts() {}

  /** The flow label of a connection that was given none. Both ends get the same. */
  public static int flowLabel(int queuePair, int peerQueuePair) {
    long product = (long) queuePair * peerQueuePair;
    product ^= product >>> 20;
    product ^= product >>> 40;
    return (int) product & 0xFFFFF;
  }

  public static int of(int flowLabel) {
    return FIRST | ((flowLabel ^ (flowLabel >>> 14)) & MASK);
  }

  /** Another port. Repeating this goes through all of them. */
  public static int after(int port) {
    return FIRST | ((port * 5 + 4001) & MASK);
  }
}
