package io.verbena.nic.caps;

import java.util.Locale;
import java.util.stream.Stream;

/** How a user's words find a capability or a setting. */
public final class NameSearch {
  private NameSearch() {}

  /** Whether each of the words is somewhere in the text, in any case. */
  public static boolean finds(String words, String text) {
    return Stream.of(words.toLowerCase(Locale.ROOT).split("[ -]", -1))
        .allMatch(text.toLowerCase(Locale.ROOT)::contains);
  }
}
