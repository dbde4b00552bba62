package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code ./verbena} script. */
class LauncherTest {
  private static final String VERBENA = "my project/verbena";

  @TempDir private Path directory;
  private FakeCheckout checkout;

  @BeforeEach
  void makeCheckout() throws IOException {
    checkout = new FakeCheckout(directory);
  }

  @Test
  void itBuildsOnFirstUseAndSaysOnlyThat() throws IOException {
    Outcome first = run();
    Outcome second = run();

    assertThat(first.err()).startsWith("verbena: building").hasLineCount(1);
    assertThat(first.out()).doesNotContain("chatter");
    assertThat(second.err()).isEmpty();
    assertThat(checkout.mavenRuns()).singleElement().asString().contains("-pl tools -am");
  }

  @Test
  void itNamesItsJarsForAProgramOfTheUsers() throws IOException {
    Outcome named = checkout.start(Map.of(), VERBENA, "--classpath").finish();

    assertThat(named.out().strip()).endsWith("/*");
    assertThat(Path.of(named.out().strip()).getParent()).isDirectory();
  }

  @Test
  void itBuildsAgainWhenASourceChangesOrGoesButNotATest() throws IOException {
    run();
    checkout.write("my project/tools/src/test/ATest", "new");
    assertThat(run().err()).isEmpty();
    checkout.write("my project/tools/src/main/A", "changed");
    assertThat(run().err()).contains("building");
    Files.delete(checkout.path("my project/tools/src/main/A"));
    assertThat(run().err()).contains("building");
  }

  @Test
  void aFailedBuildShowsItsOutputAndIsTriedAgain() throws IOException {
    checkout.maven("echo \"error in $PWD/tools/src/main/A\"; exit 1");
    Outcome failed = run();
    checkout.maven("");

    assertThat(failed.status()).isEqualTo(1);
    assertThat(failed.out()).isEmpty();
    assertThat(failed.err()).contains("error in " + checkout.path("my project/tools/src/main/A"));
    assertThat(run().status()).isZero();
  }

  @Test
  void twoThatStartAtOnceShareOneBuild() throws IOException {
    holdMavenUntilGo();
    try (Running first = checkout.start(Map.of(), VERBENA)) {
      first.awaitErr("building");
      try (Running second = checkout.start(Map.of(), VERBENA)) {
        second.awaitErr("waiting");
        checkout.write("go", "");

        assertThat(first.finish().status()).isZero();
        assertThat(second.finish().status()).isZero();
        assertThat(checkout.mavenRuns()).hasSize(1);
      }
    }
  }

  @Test
  void aSignalEndsTheBuild() throws IOException {
    holdMavenUntilGo();
    try (Running running = checkout.start(Map.of(), VERBENA)) {
      await().until(() -> !checkout.mavenRuns().isEmpty());
      ProcessHandle maven = running.process().children().findFirst().orElseThrow();
      running.process().destroy();

      assertThat(running.finish().status()).isEqualTo(143);
      await().until(() -> maven.info().command().isEmpty());
    }
  }

  @Test
  void theLockOfADeadProcessIsTakenOver() throws IOException {
    Running dead = checkout.start(Map.of(), "bin/bash", "-c", "");
    dead.finish();
    Path builds = Files.createDirectories(checkout.path("my project/tools/target/launcher"));
    Files.createSymbolicLink(builds.resolve("lock"), Path.of("" + dead.process().pid()));

    assertThat(run().status()).isZero();
  }

  @Test
  void itBecomesTheJvmWithItsArgumentsAndStatusEvenThroughALink() throws IOException {
    Files.createSymbolicLink(checkout.path("bin/v"), Path.of("..", VERBENA));
    Running running = checkout.start(Map.of("JAVA_STATUS", "7"), "bin/v", "two words", "*");
    Outcome outcome = running.finish();

    assertThat(outcome.status()).isEqualTo(7);
    assertThat(outcome.out().lines().toList())
        .startsWith("jdks/b-25", Long.toString(running.process().pid()))
        .endsWith(Verbena.class.getName(), "two words", "*");
  }

  @Test
  void javaHomeComesBeforeThePathAndThatBeforeTheUsualPlaces() throws IOException {
    checkout.jdk("chosen", "26");
    checkout.jdk("linked", "25");
    Files.createSymbolicLink(checkout.path("bin/java"), checkout.path("linked/bin/java"));

    assertThat(runWithJavaHome("chosen").out()).startsWith("chosen");
    assertThat(runWithJavaHome("jdks/a-17").out()).startsWith("linked");
  }

  @Test
  void aMacOsBundleIsFound() throws IOException {
    Files.delete(checkout.path("jdks/b-25/release"));
    checkout.jdk("jdks/c.jdk/Contents/Home", "25");

    assertThat(run().out()).startsWith("jdks/c.jdk/Contents/Home");
  }

  @Test
  void withNoJdkItSaysHowToGetOne() throws IOException {
    Files.delete(checkout.path("jdks/b-25/bin/javac"));
    Outcome outcome = run();

    assertThat(outcome.err()).contains("no JDK 25", "apt install", "JAVA_HOME").hasLineCount(1);
    assertThat(outcome.status()).isEqualTo(1);
  }

  @Test
  void mavenIsNeededOnlyToBuild() throws IOException {
    run();
    Files.delete(checkout.path("bin/mvn"));
    assertThat(run().status()).isZero();

    checkout.write("my project/pom.xml", "changed");
    assertThat(run().err()).contains("apt install maven").hasLineCount(1);
  }

  @Test
  @Tag("root")
  void anotherUserCanRunWhatIsBuiltButNotBuild() throws IOException {
    assertThat(checkout.runAsNobody(Map.of(), "verbena").err()).contains("not writable");
    run();

    Outcome outcome = checkout.runAsNobody(Map.of(), "verbena");
    assertThat(outcome.err()).isEmpty();
    assertThat(outcome.status()).isZero();
  }

  @Test
  @Tag("outside")
  void theRealCommandPrintsNoWarnings() throws IOException {
    String verbena = Running.ROOT.resolve("verbena").toString();
    var perf = new ProcessBuilder(verbena, "perf", "write", "--warmup=0", "--seconds=.1", "--json");
    Outcome outcome = Running.start(perf, directory).finish();

    assertThat(outcome.json()).containsKey("gbit_per_s");
    assertThat(outcome.err().lines()).allMatch(line -> line.startsWith("verbena: "));
  }

  @Test
  @Tag("outside")
  void aTerminalShowsProgress() throws IOException {
    var perf =
        new ProcessBuilder(
            "script", "-qec", "./verbena perf write --warmup 0 --seconds 1", "/dev/null");
    perf.directory(Running.ROOT.toFile()).environment().put("TERM", "xterm");

    assertThat(Running.start(perf, directory).finish().out()).contains("\r\033[Kmeasuring");
  }

  private void holdMavenUntilGo() throws IOException {
    checkout.maven(
        "until [[ -e '%s' ]] || ((SECONDS > 60)); do sleep 0.05; done"
            .formatted(checkout.path("go")));
  }

  private Outcome run() throws IOException {
    return checkout.start(Map.of(), VERBENA).finish();
  }

  private Outcome runWithJavaHome(String home) throws IOException {
    return checkout.start(Map.of("JAVA_HOME", checkout.path(home).toString()), VERBENA).finish();
  }
}
