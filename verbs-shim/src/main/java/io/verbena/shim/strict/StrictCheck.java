package io.verbena.shim.strict;

import java.util.Locale;

/**
 * What a strict program is checked for. The one check that spans a job is in {@code strict_job.c}.
 */
enum StrictCheck {
  KEYS,
  BUFFER,
  CQ,
  UNMAPPED,
  LEAKS;

  /** The name in reports, and in {@code --strict-except}. */
  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
