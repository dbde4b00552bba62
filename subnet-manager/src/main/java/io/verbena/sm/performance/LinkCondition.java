package io.verbena.sm.performance;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A link that has a fault, or that the operator has drained.
 *
 * @param to null if its other end has never answered
 * @param name its ends in words
 * @param detail what was seen of its faults
 */
public record LinkCondition(
    CableEnd from,
    @Nullable CableEnd to,
    String name,
    List<LinkFault> faults,
    String detail,
    boolean byHand,
    Use use) {
  /** What routing does with the link. */
  public enum Use {
    /** It has routes, in proportion to its rate. */
    IN_USE,
    /** It has routes in spite of a reason to drain it, because it cannot be spared. */
    NEEDED,
    /** It is active, and no route between hosts crosses it. */
    DRAINED,
    /** It is down or silent. */
    UNUSABLE;

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Whether this is one of its ends, or port 0 of the node at one. */
  public boolean touches(CableEnd port) {
    return Stream.of(from, Objects.requireNonNullElse(to, from))
        .anyMatch(
            end -> end.guid() == port.guid() && (port.port() == 0 || port.port() == end.port()));
  }

  /** Its faults and its use, in words. */
  public String state() {
    String causes = faults.stream().map(LinkFault::label).collect(Collectors.joining(" and "));
    String outcome =
        switch (use) {
          case IN_USE -> "in use";
          case NEEDED ->
              byHand
                  ? "drained by hand, but in use as the last way"
                  : "in use, as it cannot be spared";
          case DRAINED -> byHand ? "drained by hand" : "drained";
          case UNUSABLE ->
              (faults.contains(LinkFault.SILENT) ? "not in use" : "down")
                  + (byHand ? ", and drained by hand" : "");
        };
    return faults.isEmpty()
        ? outcome
        : causes + (detail.isEmpty() ? "" : " (" + detail + ")") + "; " + outcome;
  }

  @Override
  public String toString() {
    return name + ": " + state();
  }
}
