package io.verbena.cli;

import static io.verbena.cli.TraceExplainTest.causes;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.PcapWriter;
import io.verbena.sim.Faults;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Captures of several interfaces, of both ends, and in several files. */
class TraceMergeTest {
  private static final String COPIES = "note duplicates";
  private static final String LOSS = "warning loss";

  @TempDir private Path directory;
  private List<CapturedFrame> client = List.of();
  private List<CapturedFrame> server = List.of();

  private void play(double loss, boolean selectiveRepeat) throws Exception {
    try (TracedNetwork stage = new TracedNetwork(selectiveRepeat)) {
      stage.connect().network.setFaults(new Faults().loss(loss));
      stage.capture(stage.client, directory.resolve("client"));
      stage.capture(stage.server, directory.resolve("server"));
      for (int round = 0; round < 40; round++) {
        stage.expect(SUCCESS, stage.write(5000), stage.read(5000), stage.add(0));
        stage.network.sleep(Duration.ofMillis(1));
      }
    }
    client = TracedNetwork.framesOf(directory.resolve("client"));
    server = TracedNetwork.framesOf(directory.resolve("server"));
  }

  private Path write(String name, List<CapturedFrame> frames) throws IOException {
    Path file = directory.resolve(name);
    try (PcapWriter writer = PcapWriter.create(file, CapturedFrame.Link.ETHERNET)) {
      for (CapturedFrame frame : frames) {
        writer.write(frame);
      }
    }
    return file;
  }

  private static List<CapturedFrame> later(List<CapturedFrame> frames, long micros) {
    return frames.stream()
        .map(
            f ->
                new CapturedFrame(
                    0, f.time().plusNanos(1000 * micros), f.link(), f.bytes(), f.wireLength()))
        .toList();
  }

  private static String explain(Object files) {
    return Outcome.of("trace --explain " + files).out();
  }

  /** The explanation without the note on copies, and without the frame numbers that they shift. */
  private static String verdict(Object files) {
    return explain(files)
        .replaceAll("(?m)^  note: duplicates.*\\n(    .*\\n)*", "")
        .replaceAll("\\s+", " ")
        .replaceAll("frame \\d+", "frame");
  }

  /** A capture on "any" with the second cooked header, in which two interfaces take turns. */
  private Path cooked(int batch) throws IOException {
    ByteBuffer out = ByteBuffer.allocate(1 << 22);
    out.putInt(0xA1B23C4D).putInt(0x0002_0004).putLong(0).putInt(1 << 18).putInt(276);
    for (int start = 0; start < client.size(); start += batch) {
      for (int port = 1; port <= 2; port++) {
        for (CapturedFrame frame : client.subList(start, Math.min(start + batch, client.size()))) {
          int length = frame.bytes().limit() - 14;
          Instant time = frame.time();
          out.putInt((int) time.getEpochSecond()).putInt(time.getNano());
          out.putInt(20 + length).putInt(20 + length);
          out.putInt(0x0800_0000).putInt(port).putInt(0x0001_0006).putLong(0);
          out.put(frame.bytes().slice(14, length));
        }
      }
    }
    return Files.write(directory.resolve("any"), Arrays.copyOf(out.array(), out.position()));
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "0, 50", "0.03, 1", "0.03, 50"})
  void twoInterfacesSayWhatOneDoes(double loss, int batch) throws Exception {
    play(loss, false);
    Path any = cooked(batch);
    assertThat(verdict(any)).isEqualTo(verdict(write("one", client)));
    assertThat(causes(any)).isEqualTo(loss == 0 ? List.of(COPIES) : List.of(LOSS, COPIES));
    assertThat(Outcome.of("trace " + any).out().lines().filter(line -> line.endsWith("[copy]")))
        .hasSizeGreaterThanOrEqualTo(client.size());
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0, true",
    "0, 5000, true",
    "0, -5000, false",
    "0, 300, true",
    "0, 3000000, true",
    "0.03, 0, true",
    "0.03, 5000, true",
    "0.03, -5000, true",
    "0.03, 0, false",
    "0.03, -5000, false"
  })
  void bothEndsShowLossOnlyIfThereWasSome(double loss, long skewMicros, boolean selective)
      throws Exception {
    play(loss, selective);
    List<CapturedFrame> near = later(client, 10_000);
    List<CapturedFrame> far = later(server, 10_000 + skewMicros);
    List<CapturedFrame> merged =
        Stream.concat(near.stream(), far.stream())
            .sorted(Comparator.comparing(CapturedFrame::time))
            .toList();
    assertThat(causes(write("merged", merged)))
        .isEqualTo(loss == 0 ? List.of(COPIES) : List.of(LOSS, COPIES));
    String apart = explain(write("near", near) + " " + write("far", far));
    assertThat(apart)
        .endsWith(loss == 0 ? "All is well on 1 connection.\n" : "Trouble on 1 of 1 connection.\n")
        .doesNotContain("error:");
    assertThat(apart.contains("warning: loss")).isEqualTo(loss > 0);
  }

  @Test
  void whatOneEndsCaptureMissedIsNoLoss() throws Exception {
    play(0, true);
    List<CapturedFrame> gappy =
        IntStream.range(0, client.size())
            .filter(at -> at % 17 != 16)
            .mapToObj(client::get)
            .toList();
    assertThat(explain(write("near", gappy) + " " + write("far", later(server, 5000))))
        .endsWith("All is well on 1 connection.\n");
  }

  @Test
  void aRequestThatIsNeverAnsweredIsNoCopy() throws Exception {
    play(0, true);
    List<CapturedFrame> tries =
        IntStream.range(0, 4).mapToObj(count -> later(client, 70_000L * count).getFirst()).toList();
    assertThat(explain(write("near", tries) + " " + write("far", later(tries, 900))))
        .contains("error: no answer", "4 times in");
  }

  @Test
  void framesThatAMirrorCutAreNotMalformed() throws Exception {
    play(0, true);
    List<CapturedFrame> cut = new ArrayList<>();
    for (CapturedFrame frame : client) {
      int kept = Math.min(128, frame.bytes().limit());
      cut.add(new CapturedFrame(0, frame.time(), frame.link(), frame.bytes().slice(0, kept), kept));
    }
    Outcome outcome = Outcome.of("trace --explain " + write("mirror", cut));
    assertThat(outcome.out()).endsWith("All is well on 1 connection.\n");
    assertThat(outcome.err()).contains("cut short");
  }

  /** Twelve files of a ring that has wrapped, in the order that a shell gives them. */
  private List<Path> rotated() throws IOException {
    List<Path> files = new ArrayList<>();
    for (int part = 0; part < 12; part++) {
      files.add(
          write(
              "ring" + (part + 5) % 12,
              client.subList(part * client.size() / 12, (part + 1) * client.size() / 12)));
    }
    return files.stream().sorted().toList();
  }

  private static String words(List<Path> files) {
    return files.stream().map(Path::toString).collect(Collectors.joining(" "));
  }

  @Test
  void rotatedFilesAreOneCapture() throws Exception {
    play(0.03, false);
    String files = words(rotated()) + " " + Files.createFile(directory.resolve("empty"));
    assertThat(Outcome.of("trace " + files).out())
        .contains("[sent again]")
        .isEqualTo(Outcome.of("trace " + write("whole", client)).out());
  }

  @Test
  void aDamagedFileCostsOnlyItsOwnEnd() throws Exception {
    play(0, true);
    List<Path> files = rotated();
    byte[] bytes = Files.readAllBytes(files.getFirst());
    Files.write(files.getFirst(), Arrays.copyOf(bytes, bytes.length - 5));
    Outcome outcome = Outcome.of("trace " + words(files));
    assertThat(outcome.out()).hasLineCount(client.size() - 1);
    assertThat(outcome.err()).containsOnlyOnce("Warning: " + files.getFirst());
  }

  @Test
  void mistakesInASetAreNamed() throws Exception {
    Path file = write("one", List.of());
    Path text = Files.writeString(directory.resolve("notes"), "hello");
    String trace = "trace " + file + " ";
    assertThat(Outcome.of(trace + "-").err()).contains("Only plain files");
    assertThat(Outcome.of(trace + directory).err()).contains("Only plain files");
    assertThat(Outcome.of(trace + text).err()).contains(text.toString(), "not a pcap");
    assertThat(Outcome.of(trace + directory.resolve("none")).err()).contains("No such file");
    assertThat(Outcome.of(trace + text + " --pcap " + text).err()).contains("would overwrite");
  }

  @Tag("outside")
  @ParameterizedTest
  @CsvSource({"0, none", "0, all", "0.03, none", "0.03, all"})
  void mergecapsFileIsReadAsItsPartsAre(double loss, String interfaces) throws Exception {
    play(loss, false);
    String parts = write("near", client) + " " + write("far", later(server, 777));
    Path merged = directory.resolve("merged");
    String command = "mergecap -I " + interfaces + " -w " + merged + " " + parts;
    assertThat(
            Running.start(new ProcessBuilder(command.split(" ", -1)), directory).finish().status())
        .isZero();
    assertThat(causes(merged)).isEqualTo(loss == 0 ? List.of(COPIES) : List.of(LOSS, COPIES));
    if (interfaces.equals("none")) {
      assertThat(explain(merged)).isEqualTo(explain(parts));
    }
  }
}
