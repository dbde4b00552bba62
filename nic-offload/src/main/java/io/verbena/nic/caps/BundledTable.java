package io.verbena.nic.caps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** A table that ships in the jar. */
public final class BundledTable {
  private BundledTable() {}

  /** Its lines, less blank ones and comments. */
  public static List<String> lines(Class<?> beside, String name) {
    try (InputStream in = requireNonNull(beside.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isEmpty() && !line.startsWith("#"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
