package io.verbena.cli.observe;

import io.verbena.fabric.FabricMonitor;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** The meters of a fabric's links: sums, since a label for each port would have no bound. */
final class FabricMetrics {
  private FabricMetrics() {}

  static void publish(MetricsServer server, FabricMonitor monitor) {
    PrefixedMeters meters = new PrefixedMeters(server.registry(), "verbena.fabric.");
    Supplier<FabricMonitor.Totals> now = server.perScrape(monitor::totals);
    String packets = "Packets on all ports";
    meters.count("packets", packets, () -> now.get().packetsSent(), "direction", "sent");
    meters.count("packets", packets, () -> now.get().packetsReceived(), "direction", "received");
    String bytes = "Bytes from LRH to ICRC on all ports";
    meters.count("bytes", bytes, () -> now.get().bytesSent(), "direction", "sent");
    meters.count("bytes", bytes, () -> now.get().bytesReceived(), "direction", "received");
    for (String kind : monitor.totals().errors().keySet()) {
      LongSupplier errors = () -> now.get().errors().getOrDefault(kind, 0L);
      meters.count("errors", "Errors and drops on all ports", errors, "kind", kind);
    }
    meters.gauge("queued.packets", "Packets that wait anywhere", () -> now.get().queuedPackets());
  }
}
