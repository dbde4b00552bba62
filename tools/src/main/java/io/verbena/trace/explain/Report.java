package io.verbena.trace.explain;

import io.verbena.trace.Words;
import java.util.List;
import java.util.Locale;

/**
 * What happened on one connection, or to the packets between two hosts that belong to none.
 *
 * @param connection its service and its ends
 * @param resent how many of its packets had been sent before
 */
public record Report(String connection, long packets, long resent, List<Finding> findings) {
  public boolean isHealthy() {
    return findings.stream().allMatch(finding -> finding.severity() == Finding.Severity.NOTE);
  }

  public String traffic() {
    return Words.count(packets, "packet")
        + (resent == 0 ? "" : String.format(Locale.ROOT, ", %,d sent again", resent));
  }
}
