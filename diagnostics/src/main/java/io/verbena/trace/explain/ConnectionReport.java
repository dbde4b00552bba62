package io.verbena.trace.explain;

import io.verbena.trace.HumanFormat;
import java.util.List;
import java.util.Locale;

/**
 * What happened on one connection, or to the packets between two hosts that belong to none.
 *
 * @param connection its service and its ends
 * @param resent how many of its packets had been sent before
 */
public record ConnectionReport(
    String connection, long packets, long resent, List<TraceFinding> findings) {
  public boolean isHealthy() {
    return findings.stream().allMatch(finding -> finding.severity() == TraceFinding.Severity.NOTE);
  }

  public String traffic() {
    return HumanFormat.count(packets, "packet")
        + (resent == 0 ? "" : String.format(Locale.ROOT, ", %,d sent again", resent));
  }
}
