package io.verbena.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Replays the kept inputs through the fuzz targets, whose own checks are the assertions. */
class CorpusTest {
  private interface Target {
    void run(byte[] input) throws Exception;
  }

  private static Stream<DynamicTest> replay(String name, Target target) throws Exception {
    List<Path> files;
    try (Stream<Path> listed =
        Files.list(Path.of(CorpusTest.class.getResource("/fuzz/" + name).toURI()))) {
      files = listed.sorted().toList();
    }
    assertThat(files).as("the corpus of %s", name).isNotEmpty();
    return files.stream()
        .map(
            file ->
                DynamicTest.dynamicTest(
                    name + "/" + file.getFileName(), () -> target.run(Files.readAllBytes(file))));
  }

  @TestFactory
  Stream<DynamicTest> packetsTrainsAndCaptures() throws Exception {
    return replay("Packet", PacketTarget::fuzzerTestOneInput);
  }

  @TestFactory
  Stream<DynamicTest> madDispatch() throws Exception {
    return replay("Mad", MadTarget::fuzzerTestOneInput);
  }

  @TestFactory
  Stream<DynamicTest> rmpp() throws Exception {
    return replay("Rmpp", RmppTarget::fuzzerTestOneInput);
  }

  @TestFactory
  Stream<DynamicTest> connectionManager() throws Exception {
    return replay("Cm", CmTarget::fuzzerTestOneInput);
  }

  @TestFactory
  Stream<DynamicTest> queuePairs() throws Exception {
    return replay("QueuePair", QueuePairTarget::fuzzerTestOneInput);
  }
}
