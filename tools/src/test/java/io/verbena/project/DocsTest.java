package io.verbena.project;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.Device;
import io.verbena.verbs.Limit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual says what the code does. */
class DocsTest {
  private static final Path ROOT = Path.of(System.getProperty("verbena.root"));

  private static List<MatchResult> find(String file, String regex) throws IOException {
    return Pattern.compile(regex, Pattern.DOTALL)
        .matcher(Files.readString(ROOT.resolve(file)))
        .results()
        .toList();
  }

  @Test
  void theReadmesProgramCompilesAndPrintsWhatItSays(@TempDir Path directory) throws Exception {
    Path program =
        Files.writeString(
            directory.resolve("Hello.java"),
            find("README.md", "```java\n(.*?)```").getFirst().group(1));
    Path output = directory.resolve("output");
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                program.toString())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(process.waitFor(Duration.ofMinutes(2))).isTrue();
    } finally {
      process.destroyForcibly();
    }
    assertThat(Files.readString(output).strip())
        .isEqualTo(find("README.md", "prints `(.*?)`").getFirst().group(1));
    assertThat(process.exitValue()).isZero();
  }

  @Test
  void everyTestThatTheConformancePageNamesExists() throws IOException {
    Set<String> tests = new HashSet<>();
    Pattern test =
        Pattern.compile("@(?:Test|ParameterizedTest)\\b.*?\\bvoid (\\w+)\\(", Pattern.DOTALL);
    for (String module : List.of("ib-packet", "transport", "interop-tests")) {
      try (Stream<Path> files = Files.walk(ROOT.resolve(module).resolve("src/test/java"))) {
        for (Path file : files.filter(path -> path.toString().endsWith("Test.java")).toList()) {
          String prefix = file.getFileName().toString().replace("java", "");
          test.matcher(Files.readString(file))
              .results()
              .forEach(method -> tests.add(prefix + method.group(1)));
        }
      }
    }
    List<String> named =
        find("docs/conformance.md", "`(\\w+Test\\b[^`]*)`").stream()
            .map(name -> name.group(1))
            .toList();
    assertThat(named).hasSizeGreaterThan(100);
    assertThat(named.stream().filter(name -> !tests.contains(name))).isEmpty();
  }

  @Test
  void theLimitsPageStatesEveryLimitAsTheDeviceReportsIt() throws IOException {
    Map<Limit, Long> stated = new EnumMap<>(Limit.class);
    find("docs/limits.md", "\\| `([A-Z_]+)` \\| ([\\d,]+) \\|")
        .forEach(
            row ->
                stated.put(
                    Limit.valueOf(row.group(1)), Long.parseLong(row.group(2).replace(",", ""))));
    try (SimulatedNetwork network = new SimulatedNetwork(0)) {
      Device device = network.addDevice();
      assertThat(stated)
          .isEqualTo(
              Stream.of(Limit.values()).collect(Collectors.toMap(limit -> limit, device::limit)));
    }
  }
}
