package io.verbena.sm.port;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import java.util.Arrays;

/** The way from our port to a node, as the port to leave by at each hop. Immutable. */
public final class DirectedRoute {
  /** The route to our own node. */
  public static final DirectedRoute LOCAL = new DirectedRoute(new byte[0]);

  private static final int FIRST_HOP = SmpFields.INITIAL_PATH.bitOffset() / 8 + 1;

  private final byte[] ports;

  private DirectedRoute(byte[] ports) {
    this.ports = ports;
  }

  public int hops() {
    return ports.length;
  }

  /** This route and one more hop, of at most {@link SmpFields#MAX_HOPS}. */
  public DirectedRoute then(int port) {
    if (ports.length == SmpFields.MAX_HOPS) {
      throw new IllegalStateException("A directed route has at most 63 hops: " + this);
    }
    byte[] longer = Arrays.copyOf(ports, ports.length + 1);
    longer[ports.length] = (byte) port;
    return new DirectedRoute(longer);
  }

  /** The first hops of this route. */
  public DirectedRoute first(int hops) {
    return new DirectedRoute(Arrays.copyOf(ports, hops));
  }

  /** The port that this route leaves by after so many hops. */
  public int exitAfter(int hops) {
    return ports[hops] & 0xFF;
  }

  public boolean startsWith(DirectedRoute start) {
    return start.hops() <= hops()
        && Arrays.equals(ports, 0, start.hops(), start.ports, 0, start.hops());
  }

  /** An SMP for the end of this route. Its TransactionID, M_Key and data are still zero. */
  public byte[] request(int method, int attribute, int modifier) {
    byte[] smp = new byte[Mad.LENGTH];
    Mad.BASE_VERSION.set(smp, Mad.CURRENT_BASE_VERSION);
    Mad.MGMT_CLASS.set(smp, SmpFields.DIRECTED_ROUTE);
    Mad.CLASS_VERSION.set(smp, SmpFields.CLASS_VERSION);
    Mad.METHOD.set(smp, method);
    Mad.ATTRIBUTE_ID.set(smp, attribute);
    Mad.ATTRIBUTE_MODIFIER.set(smp, modifier);
    SmpFields.HOP_COUNT.set(smp, ports.length);
    SmpFields.DR_SLID.set(smp, SmpFields.PERMISSIVE_LID);
    SmpFields.DR_DLID.set(smp, SmpFields.PERMISSIVE_LID);
    System.arraycopy(ports, 0, smp, FIRST_HOP, ports.length);
    return smp;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof DirectedRoute route && Arrays.equals(ports, route.ports);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(ports);
  }

  /** As {@code smpquery -D} takes it: {@code 0,1,19}. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder("0");
    for (byte port : ports) {
      text.append(',').append(port & 0xFF);
    }
    return text.toString();
  }
}
