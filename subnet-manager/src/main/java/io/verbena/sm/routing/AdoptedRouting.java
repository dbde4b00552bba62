package io.verbena.sm.routing;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The routing with which a new master carries on.
 *
 * @param routes how many routes from host to host the switches' tables delivered
 * @param moved how many of those now take another path
 * @param flaw why the tables were not kept as they were, or null if they were
 */
public record AdoptedRouting(
    CheckedRouting routing, long routes, long moved, @Nullable String flaw) {
  /** How {@link #summary} begins. */
  public static final String SUBJECT = "The switches' forwarding tables";

  /** A sentence for the operator. */
  public String summary() {
    return flaw == null
        ? SUBJECT + " are sound, and are kept."
        : String.format(
            Locale.ROOT,
            "%s %s: %,d of their %,d routes between hosts move.",
            SUBJECT,
            flaw,
            moved,
            routes);
  }
}
