package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code ./check} script, on a host that lacks one package. */
class CheckScriptTest {
  private static final Map<String, String> CI = Map.of("CI", "true");

  @TempDir private Path directory;
  private FakeCheckout checkout;

  @BeforeEach
  void makeCheckout() throws IOException {
    checkout = new FakeCheckout(directory);
    checkout.program("bin/dpkg-query", "[[ $* == *tshark ]] || echo installed");
    checkout.program("bin/apt-get", "echo \"$*\" >>'" + checkout.path("apt-runs") + "'");
    checkout.program("bin/shellcheck", "echo \"shellcheck $*\"");
    checkout.program("bin/flake8", "echo \"flake8 $*\"");
    checkout.program("bin/gcc", "echo \"gcc $*\"");
  }

  @Test
  void quickInstallsNothingAndListsWhatItLeftOut() throws IOException {
    Outcome outcome = run(Map.of(), "--quick");

    assertThat(outcome.status()).isZero();
    assertThat(outcome.out()).contains("left out tests tagged outside", "left out shell lint");
    assertThat(checkout.path("apt-runs")).doesNotExist();
    assertThat(checkout.mavenRuns().getLast()).contains("-Plint -DexcludedGroups=outside,root");
  }

  @Test
  void classesOfAPlainBuildDoNotGetPastTheLinters() throws IOException {
    checkout.write("my project/tools/target/classes/A.class", "");
    checkout.maven("[[ ! -e tools/target/classes ]] || exit 1");

    assertThat(run(Map.of(), "--quick").status()).isZero();
  }

  @Test
  void mavenFailingFailsTheCheck() throws IOException {
    checkout.maven("exit 1");

    assertThat(run(Map.of(), "--quick").status()).isEqualTo(1);
  }

  @Test
  @Tag("root")
  void rootInstallsWhatIsMissingAndRunsEverything() throws IOException {
    checkout.write("my project/a.c", "");
    Outcome outcome = run(CI);

    assertThat(outcome.status()).isZero();
    assertThat(outcome.err()).contains("installing tshark\n");
    assertThat(Files.readString(checkout.path("apt-runs"))).matches(".*update\n.*install tshark\n");
    assertThat(outcome.out())
        .contains("./.ci/debian.sh ./check", "./verbena", "-Wall -Wextra -Werror", "./a.c");
    assertThat(checkout.mavenRuns().getLast()).contains("-DexcludedGroups=long ");
    assertThat(run(CI, "--long").status()).isZero();
    assertThat(checkout.mavenRuns().getLast()).doesNotContain("excludedGroups");
  }

  @Test
  @Tag("root")
  void aTestThatSkipsItselfFailsInCi() throws IOException {
    checkout.maven(
        "r=tools/target/surefire-reports; mkdir -p $r; echo '<skipped/>' >$r/TEST-a.BTest.xml");

    assertThat(run(Map.of()).out()).contains("left out tests of a.BTest", "passed");
    assertThat(run(CI).status()).isEqualTo(1);
  }

  @Test
  @Tag("root")
  void anotherUserRunsWhatItCanExceptInCi() throws IOException {
    checkout.start(Map.of(), "my project/verbena").finish();
    checkout.program("bin/mvn", "echo \"mvn $*\"");
    Outcome outcome = checkout.runAsNobody(Map.of(), "check");

    assertThat(outcome.status()).isZero();
    assertThat(outcome.out())
        .contains("-DexcludedGroups=outside,root", "install tshark", "left out tests tagged root");
    assertThat(checkout.runAsNobody(CI, "check").err()).contains("nothing may be left out");
  }

  private Outcome run(Map<String, String> environment, String... arguments) throws IOException {
    return checkout.start(environment, "my project/check", arguments).finish();
  }
}
