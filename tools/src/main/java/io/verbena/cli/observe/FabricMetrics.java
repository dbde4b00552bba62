package io.verbena.cli.observe;

import io.verbena.fabric.Lookout;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** The meters of a fabric's links: sums, since a label for each port would have no bound. */
final class FabricMetrics {
  private FabricMetrics() {}

  static void publish(MetricsServer server, Lookout lookout) {
    Meters meters = new Meters(server.registry(), "verbena.fabric.");
    Supplier<Lookout.Totals> now = server.perScrape(lookout::totals);
    String packets = "Packets on all ports";
    meters.count("packets", packets, () -> now.get().packetsSent(), "direction", "sent");
    meters.count("packets", packets, () -> now.get().packetsReceived(), "direction", "received");
    String bytes = "Bytes from LRH to ICRC on all ports";
    meters.count("bytes", bytes, () -> now.get().bytesSent(), "direction", "sent");
    meters.count("bytes", bytes, () -> now.get().bytesReceived(), "direction", "received");
    for (String kind : lookout.totals().errors().keySet()) {
      LongSupplier errors = () -> now.get().errors().getOrDefault(kind, 0L);
      meters.count("errors", "Errors and drops on all ports", errors, "kind", kind);
    }
    meters.gauge("queued.packets", "Packets that wait anywhere", () -> now.get().queuedPackets());
  }
}
