package io.verbena.fabric;

import io.verbena.fabric.node.FabricNode;
import io.verbena.fabric.udp.FabricLoop;
import io.verbena.mad.PortCounter;
import io.verbena.verbs.Device;
import io.verbena.verbs.Tap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What a recorder or a metrics endpoint may see of a fabric. Any thread may use it. */
public final class FabricMonitor {
  /** The device behind an adapter's port, or behind a switch's port 0. */
  public record End(String name, Device device) {}

  /**
   * Sums over all ports of this process, so a packet counts at each hop.
   *
   * @param errors by the lower-case name of a port's counter
   * @param queuedPackets those that wait anywhere now
   */
  public record Totals(
      long packetsSent,
      long packetsReceived,
      long bytesSent,
      long bytesReceived,
      Map<String, Long> errors,
      int queuedPackets) {}

  private static final Set<PortCounter> TRAFFIC =
      EnumSet.of(
          PortCounter.XMIT_PKTS, PortCounter.RCV_PKTS, PortCounter.XMIT_DATA, PortCounter.RCV_DATA);
  private static final int WORD = 4;

  private final FabricLoop loop;

  public FabricMonitor(Fabric fabric) {
    loop = fabric.loop();
  }

  public List<End> ends() {
    return loop.nodes().stream().map(node -> new End(node.name(), node.device())).toList();
  }

  /**
   * Shows each packet once, where it starts or comes in from another process.
   *
   * @param everyVcrc whether packets longer than a MAD's need their VCRC too, which takes time
   */
  public void tap(Tap tap, boolean everyVcrc) {
    loop.tap(tap, everyVcrc);
  }

  public Totals totals() {
    return loop.call(
        () -> {
          Map<String, Long> errors = new TreeMap<>();
          for (PortCounter counter : PortCounter.values()) {
            if (!TRAFFIC.contains(counter)) {
              errors.put(counter.name().toLowerCase(Locale.ROOT), sum(counter));
            }
          }
          errors.put("stray_datagrams", loop.cables().strays());
          return new Totals(
              sum(PortCounter.XMIT_PKTS),
              sum(PortCounter.RCV_PKTS),
              WORD * sum(PortCounter.XMIT_DATA),
              WORD * sum(PortCounter.RCV_DATA),
              errors,
              loop.packetsInFlight());
        });
  }

  private long sum(PortCounter counter) {
    long sum = 0;
    for (FabricNode node : loop.nodes()) {
      for (int port = 0; port <= node.identity().ports(); port++) {
        sum += node.counter(port, counter);
      }
    }
    return sum;
  }
}
