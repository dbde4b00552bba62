package io.verbena.sm.port;

import static java.util.stream.Collectors.joining;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import java.util.List;
import java.util.stream.Stream;

/** The route from our port to a node, as the port to leave by at each hop. */
public record DirectedRoute(List<Integer> ports) {
  /** The route to our own node. */
  public static final DirectedRoute LOCAL = new DirectedRoute(List.of());

  private static final int FIRST_HOP = SmpFields.INITIAL_PATH.bitOffset() / 8 + 1;

  public int hops() {
    return ports.size();
  }

  /** This route and one more hop, of at most {@link SmpFields#MAX_HOPS}. */
  public DirectedRoute then(int port) {
    if (ports.size() == SmpFields.MAX_HOPS) {
      throw new IllegalStateException("A directed route has at most 63 hops: " + this);
    }
    return new DirectedRoute(Stream.concat(ports.stream(), Stream.of(port)).toList());
  }

  /** The first hops of this route. */
  public DirectedRoute first(int hops) {
    return new DirectedRoute(ports.subList(0, hops));
  }

  /** The port that this route leaves by after so many hops. */
  public int exitAfter(int hops) {
    return ports.get(hops);
  }

  public boolean startsWith(DirectedRoute start) {
    return start.hops() <= hops() && first(start.hops()).equals(start);
  }

  /** An SMP for the end of this route. Its TransactionID, M_Key and data are still zero. */
  public byte[] request(int method, int attribute, int modifier) {
    byte[] smp = Mad.bytesOf(SmpFields.DIRECTED_ROUTE, SmpFields.CLASS_VERSION, method, attribute);
    Mad.ATTRIBUTE_MODIFIER.set(smp, modifier);
    SmpFields.HOP_COUNT.set(smp, ports.size());
    SmpFields.DR_SLID.set(smp, SmpFields.PERMISSIVE_LID);
    SmpFields.DR_DLID.set(smp, SmpFields.PERMISSIVE_LID);
    for (int hop = 0; hop < hops(); hop++) {
      smp[FIRST_HOP + hop] = (byte) exitAfter(hop);
    }
    return smp;
  }

  /** As {@code smpquery -D} takes it: {@code 0,1,19}. */
  @Override
  public String toString() {
    return ports.stream().map(port -> "," + port).collect(joining("", "0", ""));
  }
}
