package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A network namespace of {@code rxe-vm} or {@code two-hosts}, which has no way out. */
record Namespace(String name) {
  /** Verbena's interface. */
  static final String BRIDGE = "br0";

  /** The guest's end of the bridge. It has no offloads, so it carries what a wire would. */
  static final String TAP = "tap2";

  static final int NOBODY = 65534;

  /** A command that runs {@code command} inside. */
  List<String> inside(String... command) {
    return Stream.concat(Stream.of("ip", "netns", "exec", name), Stream.of(command)).toList();
  }

  /** The same, with no rights and a fresh environment. */
  List<String> asNobody(String... command) {
    List<String> prefix =
        inside(
            "setpriv",
            "--reuid=" + NOBODY,
            "--regid=" + NOBODY,
            "--clear-groups",
            "--inh-caps=-all",
            "--bounding-set=-all",
            "--no-new-privs",
            "--reset-env");
    return Stream.concat(prefix.stream(), Stream.of(command)).toList();
  }

  static void assertUnprivilegedJvm(long pid) {
    String ids = ("\t" + NOBODY).repeat(4);
    String none = "\t" + "0".repeat(16);
    assertThat(Path.of("/proc/" + pid + "/status"))
        .content()
        .contains("Name:\tjava", "Uid:" + ids, "Gid:" + ids)
        .contains("CapPrm:" + none, "CapEff:" + none, "CapBnd:" + none, "CapAmb:" + none);
  }

  String run(String... command) {
    return ChildProcess.run(inside(command));
  }
}
