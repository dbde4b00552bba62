package io.verbena.sm.service;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.PmaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.performance.CounterSweeper;
import io.verbena.sm.performance.CounterTotals;
import io.verbena.sm.performance.LinkProbe;
import io.verbena.sm.performance.LinkProber;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.port.MadPort.Received;
import io.verbena.sm.port.MadSender;
import io.verbena.sm.port.TransactionIds;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.text.OperatorLog;
import java.io.IOException;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives the counter sweeps and the probes of links a thread. Any thread may call anything. */
public final class PerformanceManager implements AutoCloseable {
  private final CounterSweeper counters;
  private final LinkProber prober;
  private final TimedTaskLoop loop;

  /**
   * The callbacks come from another thread, and must not block.
   *
   * @param erring takes a port whose link errs, and its errors in words
   * @param changed takes a port whose link has fallen silent, or answers again
   */
  public PerformanceManager(
      MadPort port,
      OperatorLog log,
      BiConsumer<CableEnd, String> erring,
      Consumer<CableEnd> changed) {
    WarningRateLimiter warnings = new WarningRateLimiter(log::warn, System::nanoTime);
    MadSender sender =
        (message, to, timeoutMillis) -> {
          try {
            port.send(message, to, timeoutMillis);
          } catch (IOException e) {
            warnings.warn("A MAD was not sent: " + e.getMessage());
          }
        };
    counters = new CounterSweeper(sender, erring);
    prober = new LinkProber(sender, changed);
    loop =
        new TimedTaskLoop(
            "verbena-sm-performance",
            this::advance,
            e -> warnings.warn("Internal error in the performance manager: " + e));
    loop.start();
  }

  private long advance(long now) {
    return Math.min(counters.advance(now), prober.advance(now));
  }

  /**
   * Takes what a sweep has found. The subnet is null, and the lists are empty, unless we are
   * master.
   */
  public void watch(
      @Nullable Subnet subnet,
      List<LinkProbe> working,
      List<LinkProbe> silent,
      SmSettings settings) {
    loop.run(
        now -> {
          counters.watch(subnet, settings, now);
          prober.watch(working, silent, settings, now);
        });
  }

  /** Takes a MAD if it ends a request of ours, and returns whether it did. Never blocks. */
  public boolean receive(Received received) {
    byte[] mad = received.message();
    int mgmtClass = Mad.MGMT_CLASS.get(mad);
    boolean response = Mad.METHOD.get(mad) == Mad.METHOD_GET_RESPONSE;
    if (mgmtClass == PmaFields.MGMT_CLASS) {
      if (response) {
        loop.offer(now -> counters.receive(mad, received.from(), now));
      }
      return true;
    }
    boolean probe =
        mgmtClass == SmpFields.DIRECTED_ROUTE
            && (response || received.unanswered())
            && TransactionIds.PROBE.owns(mad);
    if (probe) {
      loop.offer(response ? now -> prober.receive(mad, now) : now -> prober.unanswered(mad, now));
    }
    return probe;
  }

  public CounterTotals totals() {
    return loop.read(_ -> counters.totals());
  }

  @Override
  public void close() {
    loop.close();
  }
}
