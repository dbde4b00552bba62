package io.verbena.interop.testbed;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** A guest of its own, with no neighbour, in which the {@code verbena} command uses Linux rxe. */
public final class StandaloneRxeGuest {
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private StandaloneRxeGuest() {}

  /** Boots, runs the command, and returns what it printed, whatever its status. */
  public static String verbena(String arguments) throws IOException {
    var build = new ProcessBuilder(Checkout.ROOT.resolve("verbena").toString(), "--classpath");
    try (WorldReadableDirectory files = new WorldReadableDirectory()) {
      files.copy(Path.of(ChildProcess.run(build, PATIENCE).strip()).getParent(), "jars");
      // The guest sees only /usr of the host's own files.
      Path java = Path.of(System.getProperty("java.home")).toRealPath();
      if (!java.startsWith("/usr")) {
        java = Path.of("/share").resolve(files.copy(java, "java").getFileName());
      }
      String command =
          "%s/bin/java --enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -Xint -cp 'jars/*' io.verbena.cli.Verbena %s"
              .formatted(java, arguments);
      var guest =
          new ProcessBuilder(
              Checkout.MODULE.resolve("bin/rxe-vm").toString(), "run", command + " || true");
      guest.environment().put("RXE_SHARE", files.directory().toString());
      guest.environment().put("RXE_TIMEOUT", Long.toString(PATIENCE.toSeconds()));
      return ChildProcess.run(guest, PATIENCE);
    }
  }
}
