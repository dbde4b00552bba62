package io.verbena.shim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Which Verbena this is. The build gives the C library the same version. */
public final class ReleaseVersion {
  private ReleaseVersion() {}

  public static String version() {
    try (InputStream in = requireNonNull(ReleaseVersion.class.getResourceAsStream("version.txt"))) {
      return new String(in.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
