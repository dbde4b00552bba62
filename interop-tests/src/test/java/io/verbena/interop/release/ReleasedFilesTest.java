package io.verbena.interop.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.verbena.interop.ibsim.Ibsim;
import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Today's build opens the files that each release wrote. They are kept beside the checkout, in a
 * folder for each release, and the tests skip where that is absent.
 */
@InSandbox
@EnabledIf("filesArePresent")
class ReleasedFilesTest {
  private static final Path RELEASED = Checkout.ROOT.resolve("../shared/released");

  static boolean filesArePresent() {
    return Files.isDirectory(RELEASED);
  }

  static List<Path> folders() throws IOException {
    return list(RELEASED).stream().filter(Files::isDirectory).toList();
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    }
  }

  @Test
  void everyFileIsOneThatATestOpens() throws IOException {
    assertThat(list(RELEASED))
        .filteredOn(entry -> !Files.isDirectory(entry))
        .containsExactly(RELEASED.resolve("README.md"));
    assertThat(folders()).isNotEmpty();
    for (Path folder : folders()) {
      assertThat(list(folder))
          .map(file -> file.getFileName().toString())
          .as("the files of %s, each of which needs a test here", folder)
          .isSubsetOf(
              "recording.tar.xz",
              "recording.jsonl",
              "nic-snapshot.json",
              "nic-snapshot.cable.json",
              "guid2lid",
              "guid2lid.net",
              "Hello.java");
    }
  }

  @ParameterizedTest
  @MethodSource("folders")
  void traceGivesEveryFieldOfTheRecording(Path folder, Sandbox sandbox) throws IOException {
    handOver(folder.resolve("recording.tar.xz"), sandbox);

    // The file keeps the JSON apart from the summary on standard error.
    sandbox.run("tar -xf recording.tar.xz && verbena trace --json recording >traced");

    assertHasEveryField(sandbox.run("cat traced"), folder.resolve("recording.jsonl"));
  }

  @ParameterizedTest
  @MethodSource("folders")
  void nicCableGivesEveryFieldOfTheSnapshot(Path folder, Sandbox sandbox) throws IOException {
    handOver(folder.resolve("nic-snapshot.json"), sandbox);

    assertHasEveryField(
        sandbox.run("verbena nic cable --json nic-snapshot.json"),
        folder.resolve("nic-snapshot.cable.json"));
  }

  @ParameterizedTest
  @MethodSource("folders")
  void theReadmesProgramRuns(Path folder, Sandbox sandbox) {
    handOver(folder.resolve("Hello.java"), sandbox);

    assertThat(
            sandbox.run(
                "$JAVA_HOME/bin/java --enable-native-access=ALL-UNNAMED"
                    + " -cp \"$(verbena --classpath)\" Hello.java"))
        .isEqualTo("hello over RDMA, ticket 1\n");
  }

  /** The manager first gives other LIDs, or one that ignored the file could pass by chance. */
  @ParameterizedTest
  @MethodSource("folders")
  void theSubnetManagerGivesTheSameLids(Path folder, @TempDir Path directory) throws IOException {
    Map<String, Integer> released = new TreeMap<>();
    for (String line : Files.readAllLines(folder.resolve("guid2lid"))) {
      if (!line.isBlank()) {
        String[] words = line.split(" ", -1);
        released.put(words[0].substring("0x".length()), Integer.decode(words[1]));
      }
    }

    assertThat(lidsAfterSweep(folder, directory.resolve("fresh"), false)).isNotEqualTo(released);
    assertThat(lidsAfterSweep(folder, directory.resolve("kept"), true)).isEqualTo(released);
  }

  private static Map<String, Integer> lidsAfterSweep(Path folder, Path work, boolean withFile)
      throws IOException {
    // The release's manager ran on the first host, and numbered the ports from there.
    String host = "H7";
    try (Ibsim ibsim = Ibsim.start(Files.createDirectory(work), folder.resolve("guid2lid.net"))) {
      if (withFile) {
        Files.write(
            ibsim.cache(host).resolve("guid2lid"), Files.readAllBytes(folder.resolve("guid2lid")));
      }
      ibsim.verbena(host, "sm", "-o").finish();
      return ibsim.readBack().lids();
    }
  }

  /** Copies a file into the sandbox, whose user may be unable to reach the original. */
  private static void handOver(Path file, Sandbox sandbox) {
    sandbox.prepare("install -m 644 '%s' .".formatted(file));
  }

  /** Each line is one JSON object, to which today's build may have added fields. */
  private static void assertHasEveryField(String output, Path released) throws IOException {
    List<String> actual = output.lines().toList();
    List<String> expected = Files.readAllLines(released);
    assertThat(actual).isNotEmpty().hasSameSizeAs(expected);
    for (int at = 0; at < expected.size(); at++) {
      assertThat(fields(actual.get(at)))
          .as("line %d of %s", at + 1, released)
          .containsAllEntriesOf(fields(expected.get(at)));
    }
  }

  /** Maps the JSON pointer of each value to its type and text, and of each array to its length. */
  private static Map<String, String> fields(String json) throws IOException {
    Map<String, String> fields = new LinkedHashMap<>();
    try (JsonParser parser = new JsonFactory().createParser(json)) {
      int entries = 0;
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        String pointer = parser.getParsingContext().pathAsPointer().toString();
        if (token.isScalarValue()) {
          fields.put(pointer, token + " " + parser.getText());
        } else if (token == JsonToken.END_ARRAY) {
          fields.put(pointer, "an array of " + entries);
        }
        entries = parser.getParsingContext().getEntryCount();
      }
    }
    return fields;
  }
}
