package io.verbena.interop.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbena.interop.testbed.BuildDirectory;
import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Release;
import io.verbena.interop.testbed.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each way to install works outside the checkout, for a user with no rights. */
@InSandbox
@Tag("long")
class ReleaseTest {
  /** Neither the checkout's command, which a sandbox has first on its path, nor any Java. */
  private static final String BARE = "set -e; unset JAVA_HOME; PATH=/opt:/usr/bin:/bin; ";

  private static final String FIRST_STEPS =
      """
      verbena perf write --warmup 0 --seconds 0.2 --verify --json
      verbena run ibv_rc_pingpong -g 1 -n 100 -c >server &
      until ss -Hltn sport = :18515 | grep -q .; do kill -0 $!; sleep 0.05; done
      verbena run ibv_rc_pingpong -g 1 -n 100 -c 127.0.0.1
      wait $!
      verbena stop
      """;

  /** glibc 2.28, where micromamba has brought it. */
  private static final String SYSROOT = "conda/x86_64-conda-linux-gnu/sysroot";

  private static BuildDirectory buildDirectory;
  private static String version;
  private static boolean mavenProjectBuilt;

  /** The release is made from the clone, and its API is checked against the last release's. */
  @BeforeAll
  @Timeout(value = 20, unit = TimeUnit.MINUTES)
  static void cloneAndRelease() throws IOException {
    buildDirectory = new BuildDirectory();
    buildDirectory.run(
        """
        git init -q --bare origin.git
        git --git-dir=origin.git --work-tree="$ROOT" add --all
        git --git-dir=origin.git --work-tree="$ROOT" -c user.name=test -c user.email= commit -qm all
        git clone -q "file://$PWD/origin.git" clone
        jars=$(%s/verbena --classpath)
        clone/verbena --version &
        if type -P micromamba; then
          micromamba create -qy -p "$PWD/conda" -c conda-forge sysroot_linux-64=2.28 bash rdma-core
          sysroot=%s
        fi
        clone/packaging/release --baseline "$(dirname "$jars")"/transport-*.jar ${sysroot:+--sysroot $sysroot} out
        wait $!
        cd out && sha256sum --check SHA256SUMS
        """
            .formatted(Release.all().getLast().tree(), SYSROOT));
    version = buildDirectory.run("clone/verbena --version").strip().replace("verbena ", "");
  }

  @AfterAll
  static void cleanUp() {
    buildDirectory.close();
  }

  private static void assertFirstStepsWork(Sandbox sandbox, String environment) {
    assertThat(sandbox.run(environment + FIRST_STEPS))
        .contains("\"verified\":true", "100 iters in")
        .doesNotContainIgnoringCase("warning");
  }

  private static void removeJava(Sandbox sandbox) {
    sandbox.prepare(
        """
        for place in "$JAVA_HOME" /usr/lib/jvm /opt; do [[ ! -d $place ]] || mount -t tmpfs none "$place"; done
        """);
    assertThat(sandbox.attempt(BARE + "java -version").status()).isEqualTo(127);
  }

  private static void unpackArchive(Sandbox sandbox) {
    removeJava(sandbox);
    sandbox.prepare(
        """
        tar -C /opt -xf %s/verbena-*.tar.gz
        mv /opt/verbena-* '/opt/moved here'
        ln -s 'moved here/bin/verbena' /opt/verbena
        """
            .formatted(buildDirectory.path("out")));
  }

  /** With this mode the JVM refuses to start without its cache. */
  private static ProcessResult demandCache(Sandbox sandbox) {
    return sandbox.attempt(BARE + "VERBENA_JAVA_OPTS=-XX:AOTMode=on verbena --version");
  }

  @Test
  void theArchiveWorksMovedReadOnlyThroughALinkAndWithNoJava(Sandbox sandbox) {
    unpackArchive(sandbox);
    sandbox.prepare("mount -o remount,ro /opt");

    assertFirstStepsWork(sandbox, BARE);
    assertThat(demandCache(sandbox)).isEqualTo(new ProcessResult(0, "verbena " + version + "\n"));
  }

  @Test
  void theArchivesRuntimeHasWhatTheOtherCommandsNeed(Sandbox sandbox) {
    unpackArchive(sandbox);

    assertThat(
            sandbox.run(
                BARE
                    + """
                    verbena perf send --warmup 0 --seconds 0.05 --latency --record flight --metrics 9100
                    verbena trace flight --explain
                    verbena interop --rules ud --timeout 30 --junit results.xml --pcap packets.pcap
                    verbena trace packets.pcap
                    """))
        .contains("6 pass", "SEND")
        .doesNotContain("Exception", "NoClassDefFoundError");
  }

  @Test
  void aCacheThatDoesNotMatchIsPassedOverInSilence(Sandbox sandbox) {
    unpackArchive(sandbox);
    for (String damage :
        new String[] {
          "touch -d yesterday *.jar", "truncate -s 1M *.aot", "echo x >verbena.aot", "rm *.aot"
        }) {
      sandbox.prepare("cd '/opt/moved here/lib'; " + damage);

      assertThat(sandbox.run(BARE + "verbena --version")).isEqualTo("verbena " + version + "\n");
      assertThat(demandCache(sandbox).status())
          .as(damage)
          .isEqualTo(damage.startsWith("rm") ? 0 : 1);
    }
  }

  @Test
  void theDebianPackageInstallsWorksAndGoes(Sandbox sandbox) {
    // What dpkg writes stays in the sandbox, and with an empty /run it finds no systemd to tell.
    sandbox.prepare(
        """
        mount -t tmpfs none /run
        for place in /usr /var /etc; do
          mkdir -p /run/upper$place /run/work$place
          mount -t overlay -o lowerdir=$place,upperdir=/run/upper$place,workdir=/run/work$place none $place
        done
        dpkg --no-triggers --install %s/verbena_*.deb
        dpkg --verify verbena
        """
            .formatted(buildDirectory.path("out")));
    removeJava(sandbox);

    assertFirstStepsWork(sandbox, BARE);
    assertThat(demandCache(sandbox).status()).isZero();
    assertThat(
            sandbox.run(
                """
                source /usr/share/bash-completion/completions/verbena
                COMP_LINE='verbena perf --lat' COMP_WORDS=(verbena perf --lat) COMP_CWORD=2
                _complete_verbena 2>/dev/null # compopt complains outside a terminal
                echo "${COMPREPLY[@]}"
                """))
        .isEqualTo("--latency\n");
    assertThat(
            sandbox.prepare(
                """
                cd /usr/lib/systemd
                systemd-analyze verify --man=no --recursive-errors=no system/verbena-{sm,sm@0x1,system}.service user/verbena.service
                """))
        .doesNotContain("verbena");
    sandbox.prepare("dpkg --no-triggers --purge verbena; test ! -e /usr/lib/verbena");
  }

  private static Path sysroot() {
    assumeTrue(Files.exists(buildDirectory.path(SYSROOT)), "micromamba is not installed.");
    return buildDirectory.path(SYSROOT);
  }

  @Test
  void noElfFileOfTheReleaseNeedsAGlibcAfter228() {
    sysroot();
    List<String> needs =
        buildDirectory
            .run(
                """
                mkdir unpacked && cd unpacked
                tar --strip-components=1 -xf ../out/verbena-*.tar.gz
                for jar in $(grep -la '\\.so' lib/*.jar); do
                  $JAVA_HOME/bin/jar xf $jar $($JAVA_HOME/bin/jar tf $jar | grep '\\.so$') none
                done
                find . -type f | while read -r file; do
                  if readelf -h "$file" 2>/dev/null | grep -qE 'Machine:.*(X86-64|AArch64)'; then
                    echo "$file 2.$(readelf -V "$file" | grep -oP 'Name: GLIBC_2\\.\\K\\d+' | sort -n | tail -n 1)"
                  fi
                done
                """)
            .lines()
            .toList();

    assertThat(String.join("\n", needs))
        .contains(
            "/libverbena.so 2.2",
            "/verbena-run 2.",
            "/libjvm.so 2.",
            "epoll_x86_64.so 2.",
            "epoll_aarch_64.so 2.");
    assertThat(needs).allMatch(need -> need.matches(".* 2\\.(1?\\d?|2[0-8])"));
    assertThat(buildDirectory.run("dpkg-deb --field out/*.deb Depends"))
        .containsPattern("^libc6 \\(>= 2\\.2[0-8]\\)");
  }

  /** Any string that names a function of this host's glibc counts, in a file that uses Libc. */
  @Test
  void glibc228HasEveryFunctionThatJavaCallsByName() {
    buildDirectory.run(
        """
        functions() { nm -D --defined-only "$@" | sed -n 's/^[0-9a-f]* [TWi] \\([^@]*\\).*/\\1/p' | sort -u; }
        grep -rlw Libc clone/*/src/main/java | xargs grep -ohP '(?<=")\\w+(?=")' | sort -u |
          comm -12 - <(functions "$(cc -print-file-name=libc.so.6)") >called
        # These are the libraries that the JVM's default lookup searches.
        functions %s/lib64/{libc.so.6,libm.so.6,libdl.so.2} | comm -23 called - >missing
        """
            .formatted(sysroot()));

    assertThat(buildDirectory.path("called")).content().contains("process_vm_readv", "dlsym");
    assertThat(buildDirectory.path("missing")).content().isEmpty();
  }

  @Test
  void theArchiveWorksOnASystemWhoseGlibcIs228(Sandbox sandbox) {
    buildDirectory.run(
        """
        cc --sysroot=%1$s -B%1$s/usr/lib64 -L%1$s/usr/lib64 -o conda/bin/stat-by-name \\
          "$ROOT"/interop-tests/src/test/c/stat-by-name.c -ldl
        """
            .formatted(sysroot()));
    String script =
        """
        mount -t tmpfs -o mode=755 none /mnt && cd /mnt
        conda=%s
        mkdir -pm 1777 tmp
        mkdir -p bin usr opt lib64 proc dev sys .$conda
        mount --bind %s/lib64 lib64
        for place in /proc /dev /sys $conda; do mount --rbind $place .$place; done
        cp "$(type -P busybox)" bin && chroot . /bin/busybox --install -s /bin && ln -s ../bin usr
        tar -C opt --strip-components=1 -xf %s/verbena-*.tar.gz
        chroot --userspec=65534:65534 . env -i PATH=/opt/bin:$conda/bin:/bin bash -e <<'END'
        verbena doctor
        verbena perf write --warmup 0 --seconds 0.2 --verify --json
        verbena run stat-by-name
        verbena run rping -s -a 127.0.0.1 -C 3 -S 4096 &
        until verbena run rping -c -a 127.0.0.1 -C 3 -S 4096 -V -v; do kill -0 $!; done
        wait $!
        verbena stop
        END
        """
            .formatted(buildDirectory.path("conda"), sysroot(), buildDirectory.path("out"));

    assertThat(sandbox.prepare(script))
        .containsPattern("ok +glibc +It is 2.28,")
        .contains("\"verified\":true", "\"io\":\"epoll\"", "stat and fstat work", "rdma-ping-2");
  }

  /** AArch64 lacks the older system calls. The script interop-tests/aarch64 runs the result. */
  @Test
  void theCLibraryCompilesForAarch64() {
    assertThat(
            buildDirectory.run(
                """
                CC=aarch64-linux-gnu-gcc CFLAGS=-Werror sh clone/verbs-shim/src/main/c/build "$PWD/aarch64" 0
                readelf -h aarch64/libverbena.so
                """))
        .contains("AArch64");
  }

  @ParameterizedTest
  @CsvSource({"--sysroot /, needs a directory that has glibc", "--jmods /, java.base.jmod"})
  void aDirectoryOfTheWrongKindIsRefused(String option, String cause) {
    ProcessResult outcome = buildDirectory.attempt("clone/packaging/release " + option);

    assertThat(outcome.output()).contains(cause);
    assertThat(outcome.status()).isEqualTo(1);
  }

  @Test
  void aCloneWorks(Sandbox sandbox) {
    assertFirstStepsWork(
        sandbox, "set -e; PATH=" + buildDirectory.path("clone") + ":/usr/bin:/bin; ");
  }

  /**
   * Builds, once, a user's project whose one dependency is the manual's, and returns the start of a
   * script in which {@code run} starts a class of that project.
   */
  private static String inMavenProject() throws IOException {
    if (!mavenProjectBuilt) {
      buildMavenProject();
      mavenProjectBuilt = true;
    }
    return """
        set -e; target=%s
        run() {
          $JAVA_HOME/bin/java --enable-native-access=ALL-UNNAMED -cp "$target/classes:$target/dependency/*" "$@"
        }
        """
        .formatted(buildDirectory.path("project/target"));
  }

  private static void buildMavenProject() throws IOException {
    Path sources = Files.createDirectories(buildDirectory.path("project/src/main/java"));
    Files.writeString(sources.resolve("Hello.java"), quote("README.md", "```java\n(.*?)```"));
    String fromTheManual =
        quote("docs/install.md", "```xml\n(.*?)```")
            .replace("/opt/verbena-maven", buildDirectory.path("out/maven").toString())
            .replace("VERSION", version);
    Files.writeString(
        buildDirectory.path("project/pom.xml"),
        Files.readString(Checkout.MODULE.resolve("src/test/maven/pom-template.xml"))
            .replace("<!-- FROM THE MANUAL -->", fromTheManual));

    buildDirectory.run(
        """
        cd project
        cp -r "$ROOT"/examples/src/main/java/* "$ROOT"/interop-tests/src/test/programs/OnNodes.java src/main/java
        chmod -R a+rX src
        mvn -B -q -Dmaven.repo.local="$PWD/repository" compile dependency:copy-dependencies
        """);
  }

  @Test
  void aMavenProjectRunsTheReadmesProgramOnTransportAlone(Sandbox sandbox) throws IOException {
    String project = inMavenProject();

    assertThat(buildDirectory.run("ls project/target/dependency"))
        .contains("transport-" + version, "ib-packet-")
        .doesNotContain("chronicle", "picocli", "nic-offload");
    assertThat(sandbox.run(project + "run Hello"))
        .isEqualTo(quote("README.md", "prints `(.*?)`") + "\n");
  }

  @Test
  void theExamplesRunOnTransportAlone(Sandbox sandbox) throws IOException {
    assertThat(sandbox.run(inMavenProject() + ReleasedProgramsTest.RUN_EXAMPLES))
        .isEqualTo(ReleasedProgramsTest.EXAMPLES_OUTPUT);
  }

  @Test
  void aProgramOpensAdaptersOfARunningFabricOnTransportAlone(Sandbox sandbox) throws IOException {
    String project = inMavenProject();
    sandbox.start("verbena fabric up star:2").awaitOutput("fabric ready");

    assertThat(sandbox.run(project + "run OnNodes H0 H1")).isEqualTo("hello from H1\n");
  }

  /** A user names modules to grant native access, so another that needed it would add a warning. */
  @Test
  void aModularProgramRequiresTransportAlone(Sandbox sandbox) throws IOException {
    String script =
        """
        mkdir modules natives
        cp "$target"/dependency/*.jar modules
        mv modules/netty-*-linux-*.jar natives
        echo 'module example { requires io.verbena.transport; }' >module-info.java
        $JAVA_HOME/bin/javac -p modules -d example module-info.java "$target"/../src/main/java/io/verbena/examples/*.java
        $JAVA_HOME/bin/java --enable-native-access=io.verbena.linux,io.netty.common \\
          -p modules:example -cp 'natives/*' -m example/io.verbena.examples.KeyValue
        """;

    assertThat(sandbox.run(inMavenProject() + script)).isEqualTo("greeting = hello over RDMA\n");
  }

  private static String quote(String file, String regex) throws IOException {
    Matcher matcher =
        Pattern.compile(regex, Pattern.DOTALL)
            .matcher(Files.readString(Checkout.ROOT.resolve(file)));
    assertThat(matcher.find()).as(regex + " in " + file).isTrue();
    return matcher.group(1);
  }

  @ParameterizedTest
  @CsvSource({"verbs-api, verbs, Device", "transport, sim, SimulatedNetwork"})
  void theLibraryComesWithItsSourcesAndTheJavadocOfItsApiAlone(
      String module, String api, String type) {
    String jars = "out/maven/io/verbena/" + module + "/*/*";
    assertThat(buildDirectory.run("$JAVA_HOME/bin/jar tf " + jars + "-sources.jar"))
        .contains(api + "/" + type + ".java");
    assertThat(
            buildDirectory.run(
                "$JAVA_HOME/bin/jar tf "
                    + jars
                    + "-javadoc.jar | sed -n 's#.*/\\(.*\\)/package-summary.html#\\1#p' | sort"))
        .contains(api)
        .isEqualTo(
            buildDirectory.run(
                "sed -n 's/^  exports io.verbena.\\([a-z]*\\);/\\1/p' clone/%s/src/main/java/module-info.java | sort"
                    .formatted(module)));
  }

  @Test
  void aRemovedMethodStopsTheNextRelease() {
    ProcessResult outcome =
        buildDirectory.attempt(
            """
            git clone -q origin.git next
            sed -i 's/static Device open() /static Device openAny() /' \
              next/verbs-api/src/main/java/io/verbena/verbs/Device.java
            next/packaging/release --baseline out/maven/io/verbena/transport/*/transport-%s.jar next/out
            """
                .formatted(version));

    assertThat(outcome.output()).contains("io.verbena.verbs.Device.open():METHOD_REMOVED");
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(buildDirectory.path("next/out")).isEmptyDirectory();
  }
}
