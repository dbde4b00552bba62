package io.verbena.interop.testbed;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** A guest of its own, with no neighbour, that has Linux rxe and the {@code verbena} command. */
public final class StandaloneRxeGuest {
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  /** The checkout's own launcher reads every source file, which takes a guest too long. */
  private static String launcher(Path java) {
    return """
      #!/bin/bash
      source /share/sh/launch.sh
      if is_native "$@"; then exec_native /share/native /share/verbena "$@"; fi
      VERBENA_JAVA_OPTS=-Xint exec_java %s '/share/jars/*' '' "$@"
      """
        .formatted(java);
  }

  private StandaloneRxeGuest() {}

  /** Boots, runs the command, and returns what it printed, whatever its status. */
  public static String verbena(String arguments) throws IOException {
    return run("verbena " + arguments + " || true");
  }

  /** Boots, runs a bash script as root, which must succeed, and returns what it printed. */
  public static String run(String script) throws IOException {
    Path jars = Checkout.jars();
    try (WorldReadableDirectory files = new WorldReadableDirectory()) {
      files.copy(jars, "jars");
      files.copy(jars.resolveSibling("native"), "native");
      files.copy(Checkout.ROOT.resolve("tools/src/main/sh"), "sh");
      // The guest sees only /usr of the host's own files.
      Path java = Path.of(System.getProperty("java.home")).toRealPath();
      if (!java.startsWith("/usr")) {
        java = Path.of("/share").resolve(files.copy(java, "java").getFileName());
      }
      files.write("verbena", launcher(java));
      var guest =
          new ProcessBuilder(
              Checkout.MODULE.resolve("bin/rxe-vm").toString(),
              "run",
              "PATH=/share:$PATH\n" + script);
      guest.environment().put("RXE_SHARE", files.directory().toString());
      guest.environment().put("RXE_TIMEOUT", Long.toString(PATIENCE.toSeconds()));
      return ChildProcess.run(guest, PATIENCE);
    }
  }
}
