package io.verbena.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Release;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Class files that were compiled against a release's jars run unchanged on today's. */
@InSandbox
class ReleasedProgramsTest {
  /** A script for which {@code run} must be defined to start a class. */
  static final String RUN_EXAMPLES =
      """
      run io.verbena.examples.KeyValue
      head -c 300000 /dev/urandom >original
      run io.verbena.examples.FileCopy local original copy
      cmp original copy
      """;

  static final String EXAMPLES_OUTPUT = "greeting = hello over RDMA\nCopied 300000 bytes\n";

  /** Defines {@code run}, on today's jars, and {@code run_released}, on the release's. */
  private static final String RUNNERS =
      """
      set -e -o pipefail
      on() { $JAVA_HOME/bin/java --enable-native-access=ALL-UNNAMED -cp "classes:$1" "${@:2}"; }
      run() { on "$(verbena --classpath)" "$@"; }
      run_released() { on 'released/*' "$@"; }
      """;

  /** Root compiles, and copies the jars, since other users may be unable to read the checkout. */
  private static void compile(Sandbox sandbox, Release release, String sources) {
    sandbox.prepare(
        """
        umask 022; tree='%s'; programs='%s'
        jars=$("$tree/verbena" --classpath)
        install -D -m 644 -t released "${jars%%/*}"/*.jar
        sed -n '/^```java$/,/^```$/{//!p}' "$tree/README.md" >Hello.java
        $JAVA_HOME/bin/javac -proc:none -cp 'released/*' -d classes %s
        """
            .formatted(release.tree(), Checkout.MODULE.resolve("src/test/programs"), sources));
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void theReadmesProgramAndTheExamplesRun(Release release, Sandbox sandbox) {
    compile(sandbox, release, "Hello.java \"$tree\"/examples/src/main/java/io/verbena/examples/*");

    assertThat(sandbox.run(RUNNERS + "run Hello")).isEqualTo("hello over RDMA, ticket 1\n");
    assertThat(sandbox.run(RUNNERS + RUN_EXAMPLES)).isEqualTo(EXAMPLES_OUTPUT);
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void eachBuildReadsTheRemoteMemoryThatTheOtherWrote(Release release, Sandbox sandbox) {
    compile(sandbox, release, "\"$programs/RemoteMemoryPipe.java\"");
    String fields = "f1e2d3c4b5a69788 1122334455667788 fedcba98";

    for (String pipe :
        new String[] {
          "run RemoteMemoryPipe %s | run_released RemoteMemoryPipe",
          "run_released RemoteMemoryPipe %s | run RemoteMemoryPipe"
        }) {
      assertThat(sandbox.run(RUNNERS + pipe.formatted(fields))).as(pipe).isEqualTo(fields + "\n");
    }
  }
}
