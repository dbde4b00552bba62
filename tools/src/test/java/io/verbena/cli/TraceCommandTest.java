package io.verbena.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.PcapWriter;
import io.verbena.packet.capture.RoceFrameBuilder;
import io.verbena.packet.crc.Icrc;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.CableHeader;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.record.Recorder;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Listener;
import io.verbena.verbs.RejectedException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class TraceCommandTest {
  private static final String MARKUP = "<script>alert(\"&\")</script>";

  @TempDir private Path directory;

  /** A WRITE of three packets and its ACK, behind whatever the devices say as they connect. */
  private Path healthy() throws Exception {
    try (TracedNetwork stage = new TracedNetwork()) {
      Path file = stage.connect().capture(stage.client, directory.resolve("in.pcap"));
      stage.expect(CompletionStatus.SUCCESS, stage.write(3000));
      return file;
    }
  }

  private Path write(CapturedFrame.Link link, Stream<CapturedFrame> frames) throws IOException {
    Path file = directory.resolve("made.pcap");
    try (PcapWriter writer = PcapWriter.create(file, link)) {
      for (CapturedFrame frame : frames.toList()) {
        writer.write(frame);
      }
    }
    return file;
  }

  private static CapturedFrame cut(CapturedFrame frame, int length) {
    ByteBuffer kept = frame.bytes().slice(0, Math.min(length, frame.bytes().limit()));
    return new CapturedFrame(0, frame.time(), frame.link(), kept, frame.wireLength());
  }

  /** A switch's answer to the question of its name. */
  private static CapturedFrame nodeDescription(String name) {
    Opcode send = Opcode.of(TransportService.UD, Operation.SEND_ONLY);
    int length = Lrh.LENGTH + Packet.length(send, Mad.LENGTH);
    ByteBuffer bytes = ByteBuffer.allocate(length + Vcrc.LENGTH);
    new Lrh().wrap(bytes, 0).set(15, 0, Lrh.NEXT_BTH, 1, length, 2);
    Packet packet = new Packet().start(bytes, Lrh.LENGTH, send, Mad.LENGTH, 0, 0xFFFF, 0, 0);
    new Mad()
        .set(Mad.MGMT_CLASS, SmpFields.LID_ROUTED)
        .set(Mad.METHOD, Mad.METHOD_GET_RESPONSE)
        .set(Mad.ATTRIBUTE_ID, SmpFields.NODE_DESCRIPTION)
        .set(SmpFields.DATA, name.getBytes(UTF_8))
        .write(bytes, packet.payloadOffset());
    Icrc.seal(Encapsulation.INFINIBAND, bytes, 0, length);
    Vcrc.seal(bytes, 0, bytes.limit());
    return new CapturedFrame(0, Instant.EPOCH, CapturedFrame.Link.INFINIBAND, bytes, bytes.limit());
  }

  @Test
  void listsEachPacketOfATrain() throws Exception {
    Path file = healthy();
    assertThat(Outcome.of("trace " + file).out().lines())
        .satisfiesExactly(
            line -> assertThat(line).contains("10.0.0.1 -> 10.0.0.2", "RC_WRITE_FIRST", "len=3000"),
            line -> assertThat(line).contains("RC_WRITE_MIDDLE", "psn=16777201 (1024 bytes)"),
            line -> assertThat(line).endsWith("psn=16777202 (952 bytes)"),
            line -> assertThat(line).contains("10.0.0.2 -> 10.0.0.1", "psn=16777202"));
    assertThat(Outcome.of("trace --json " + file).out().lines())
        .hasSize(4)
        .allMatch(
            line ->
                line.matches(
                    "\\{.*\"opcode\":\\d+,\"dest_qp\":\\d+,\"psn\":\\d+,\"icrc_ok\":true.*}"));
  }

  @Test
  void aSilentPipeShowsItsLastPacketAndASignalFinishesTheFiles() throws Exception {
    Path page = directory.resolve("live.html");
    Path export = directory.resolve("live.pcap");
    try (Running trace =
        Running.verbena(directory, "trace - --json --html " + page + " --pcap " + export)) {
      OutputStream pipe = trace.process().getOutputStream();
      Files.copy(healthy(), pipe);
      pipe.flush();
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> Files.readAllLines(trace.out()).size() == 4);

      // Process.destroy would close the pipe too.
      trace.process().toHandle().destroy();
      assertThat(trace.finish().err()).isEqualTo("verbena: 4 packets.\n");
    }
    assertThat(Files.readString(page)).contains("RC_WRITE_FIRST").endsWith("</html>\n");
    assertThat(TracedNetwork.framesOf(export)).hasSize(4);
  }

  @Test
  void aGibibyteOfEverNewConnectionsFitsASmallHeap() throws Exception {
    CapturedFrame model = TracedNetwork.framesOf(healthy()).getFirst();
    int length = model.bytes().limit();
    ByteBuffer bytes = ByteBuffer.allocate(length).put(0, model.bytes(), 0, length);
    int ip = 14;
    int destinationQp = ip + 20 + 8 + 4;
    String outputs = "--explain --pcap /dev/null --html " + directory.resolve("big.html");
    try (Running trace = Running.verbena(directory, "trace - " + outputs, "-Xmx96m")) {
      try (PcapWriter writer = new PcapWriter(trace.process().getOutputStream(), model.link())) {
        for (int packet = 0; packet < 1_000_000; packet++) {
          bytes.putInt(destinationQp, 2 + packet);
          Icrc.seal(Encapsulation.ROCE_V2_IPV4, bytes, ip, length - ip);
          writer.write(new CapturedFrame(0, model.time(), model.link(), bytes, length));
        }
      }
      assertThat(1_000_000L * length).isGreaterThan(1L << 30);
      Outcome outcome = trace.finish();
      assertThat(outcome.err()).isEqualTo("verbena: 1,000,000 packets.\n");
      assertThat(outcome.out()).endsWith(" 1,000,000 connections.\n");
    }
  }

  @Test
  void aTruncatedCaptureIsReadUpToTheCut() throws Exception {
    Path file = healthy();
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 5));
    Outcome outcome = Outcome.of("trace " + file);
    assertThat(outcome.status()).isZero();
    assertThat(outcome.out()).hasLineCount(3);
    assertThat(outcome.err()).contains("Warning", "truncated", "3 packets");
  }

  @ParameterizedTest
  @ValueSource(ints = {42, 50, 54, 60, 96})
  void packetsCutByASnapLengthAreMarkedAndNotBlamed(int snapLength) throws Exception {
    Path file =
        write(
            CapturedFrame.Link.ETHERNET,
            TracedNetwork.framesOf(healthy()).stream().map(f -> cut(f, snapLength)));
    assertThat(Outcome.of("trace " + file).out().lines().limit(3))
        .allMatch(l -> l.endsWith("[cut]"));
    assertThat(Outcome.of("trace --json " + file).out().lines().findFirst().orElseThrow())
        .contains(
            "\"icrc_ok\":null,\"cut\":true", snapLength < 54 ? "\"psn\":null" : "\"psn\":16777200");
    assertThat(TraceExplainTest.causes(file)).isEmpty();
  }

  @Test
  void packetsThatTheCaptureMissedOrSawTwiceAreNoTrouble() throws Exception {
    List<CapturedFrame> frames = TracedNetwork.framesOf(healthy());
    Path missing = write(CapturedFrame.Link.ETHERNET, Stream.of(0, 2, 3).map(frames::get));
    assertThat(TraceExplainTest.causes(missing)).isEmpty();
    Path twice = write(CapturedFrame.Link.ETHERNET, frames.stream().flatMap(f -> Stream.of(f, f)));
    assertThat(TraceExplainTest.causes(twice)).containsExactly("note duplicates");
  }

  @Test
  void otherTrafficIsSkippedAndCounted() throws Exception {
    List<CapturedFrame> frames = TracedNetwork.framesOf(healthy());
    frames.forEach(frame -> frame.bytes().putInt(34, 5000 << 16 | 5000));
    Path file = write(CapturedFrame.Link.ETHERNET, frames.stream());
    Outcome outcome = Outcome.of("trace " + file);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).contains("Skipped 4 frames", "--udp-port");
    // The ports were changed, as NAT would.
    assertThat(Outcome.of("trace --explain --udp-port 5000 " + file).out())
        .contains("error: bad ICRC, 3 times", "NAT");
  }

  @Test
  void damagedFramesNeverStopIt() throws Exception {
    List<CapturedFrame> sound = new ArrayList<>(TracedNetwork.framesOf(healthy()));
    sound.add(nodeDescription("switch"));
    Random random = new Random(1);
    List<CapturedFrame> frames = new ArrayList<>();
    for (int count = 0; count < 1500; count++) {
      CapturedFrame frame = sound.get(count % sound.size());
      ByteBuffer bytes = ByteBuffer.allocate(frame.bytes().limit()).put(frame.bytes().duplicate());
      bytes.flip().put(random.nextInt(60), (byte) random.nextInt());
      CapturedFrame damaged =
          new CapturedFrame(0, frame.time(), frame.link(), bytes, frame.wireLength());
      frames.add(cut(damaged, random.nextBoolean() ? 9000 : random.nextInt(120)));
    }
    Path file = write(CapturedFrame.Link.INFINIBAND, frames.stream());
    for (String option : List.of("--json", "--explain --html " + directory.resolve("x.html"))) {
      Outcome outcome = Outcome.of("trace " + option + " " + file);
      assertThat(outcome.status()).as(outcome.err()).isZero();
    }
  }

  @Test
  void namesAndPrivateDataStayText() throws Exception {
    Path rejected = directory.resolve("rejected.pcap");
    try (TracedNetwork stage = new TracedNetwork()) {
      stage.capture(stage.client, rejected);
      Listener listener = stage.server.device.listen(TracedNetwork.PORT);
      stage.network.fork(
          () ->
              listener
                  .nextRequest(Duration.ofMinutes(1))
                  .orElseThrow()
                  .reject(MARKUP.getBytes(UTF_8)));
      ConnectOptions options = new ConnectOptions().privateData("\033[2J".getBytes(UTF_8));
      assertThatThrownBy(() -> stage.client.device.connect(stage.serverAddress(), options))
          .isInstanceOf(RejectedException.class);
    }
    CapturedFrame named = nodeDescription(MARKUP + "\033[2J\n%s");
    Path file =
        write(
            CapturedFrame.Link.INFINIBAND,
            Stream.concat(TracedNetwork.framesOf(rejected).stream(), Stream.of(named)));
    assertThat(Outcome.of("trace " + file).out())
        .hasLineCount(3)
        .contains("data=0x1b5b324a", "data='" + MARKUP, "(NodeDescription) '" + MARKUP)
        .doesNotContain("\033");
    Path page = directory.resolve("page.html");
    assertThat(Outcome.of("trace --html " + page + " " + file).status()).isZero();
    assertThat(page)
        .content(UTF_8)
        .contains("&lt;script&gt;alert(&quot;&amp;&quot;)", "href=\"#f2\"", "id=\"f2\"")
        .doesNotContain("<script", "\033", "src=", "http:", "https:");
  }

  @Test
  void aLongDiagramKeepsItsStartItsEndAndItsTrouble() throws Exception {
    Path file = directory.resolve("long.pcap");
    try (TracedNetwork stage = new TracedNetwork()) {
      stage.connect().capture(stage.client, file);
      for (int count = 0; count < 800; count++) {
        if (count == 500) {
          stage.client.qp.postSend(stage.send(8).signalled(false));
          stage.network.sleep(Duration.ofNanos(100_000));
          stage.server.receive(8);
        }
        stage.expect(CompletionStatus.SUCCESS, stage.write(8));
      }
    }
    Path page = directory.resolve("page.html");
    Outcome.of("trace --html " + page + " " + file);
    assertThat(Files.readString(page).split("events left out", -1))
        .satisfiesExactly(
            start -> assertThat(start).contains("id=\"f1\""),
            trouble -> assertThat(trouble).contains("RNR NAK", "sent again"),
            end -> assertThat(end).contains("psn=" + (800 - 16)));
  }

  @Test
  void aFabricsDatagramsAreOpenedAndEachPacketCountsOnce() throws Exception {
    ByteBuffer packet = nodeDescription("switch").bytes();
    ByteBuffer train = ByteBuffer.allocate(1024);
    for (int hops = 1; hops <= 2; hops++) {
      int telemetry = hops == 1 ? 0 : CableHeader.STAMP_LENGTH;
      CableHeader envelope = new CableHeader().wrap(train, train.position());
      envelope.start(CableHeader.PACKET, 1, 1).setPacket(0, 0, hops, 0, telemetry);
      train
          .position(train.position() + CableHeader.PACKET_HEADER + telemetry)
          .put(packet.duplicate());
    }
    CapturedFrame frame =
        new RoceFrameBuilder(0, 1, 4792, 0, 2, 4792)
            .frame(Instant.EPOCH, train, 0, train.position());
    Path file = write(CapturedFrame.Link.ETHERNET, Stream.of(frame));
    assertThat(Outcome.of("trace " + file).out().lines())
        .hasSize(2)
        .allMatch(line -> line.endsWith("LID 2 -> LID 1  SubnGetResp(NodeDescription) 'switch'"));
    Path export = directory.resolve("out.pcap");
    Outcome.of("trace --pcap " + export + " " + file);
    assertThat(TracedNetwork.framesOf(export)).map(CapturedFrame::bytes).containsExactly(packet);
  }

  @Test
  void anExportHoldsEveryPacketOfBothLinks() throws Exception {
    List<CapturedFrame> frames = new ArrayList<>(TracedNetwork.framesOf(healthy()));
    frames.add(nodeDescription("switch"));
    Path export = directory.resolve("out.pcap");
    Outcome.of(
        "trace --pcap " + export + " " + write(CapturedFrame.Link.INFINIBAND, frames.stream()));
    assertThat(TracedNetwork.framesOf(export))
        .map(CapturedFrame::bytes)
        .isEqualTo(frames.stream().map(CapturedFrame::bytes).toList());
  }

  @Test
  void aRecordingOfBothEndsShowsWhatTheDevicesKnew() throws Exception {
    Path recording = directory.resolve("recording");
    try (Recorder recorder = new Recorder(recording, Recorder.LEAST_LIMIT, false, "test", _ -> {});
        TracedNetwork stage = new TracedNetwork()) {
      recorder.watch(stage.client.device, "client");
      recorder.watch(stage.server.device, "server");
      stage.connect().expect(CompletionStatus.SUCCESS, stage.write(3000));
      stage.expect(CompletionStatus.REMOTE_ACCESS_ERROR, stage.send(8).write(0, 1));
    }
    assertThat(Outcome.of("trace " + recording).out())
        .contains("tx 10.0.0.1 -> 10.0.0.2  RC_WRITE_FIRST", "RTR -> RTS", "REMOTE_ACCESS_ERROR")
        .doesNotContain("sent again");
    assertThat(Outcome.of("trace --explain --json " + recording).json())
        .containsEntry("resent", "0")
        .containsKeys("connection", "packets", "findings");
    assertThat(TraceExplainTest.causes(recording))
        .containsExactly("error bad key", "error device error");
  }

  @Test
  void mistakesAreNamedAndHarmNothing() throws Exception {
    Path file = healthy();
    byte[] before = Files.readAllBytes(file);
    Path text = Files.writeString(directory.resolve("notes"), "hello");
    Map.of(
            "trace " + directory.resolve("none"), "No such file",
            "trace " + text, "not a pcap or pcapng file",
            "trace " + directory, "recording",
            "trace --pcap " + file + " " + file, "would overwrite the input",
            "trace --html " + directory.resolve("no/such") + " " + file, "Cannot write",
            "trace --follow " + file, "--follow takes a recording",
            "trace --udp-port 0 " + file, "use 1 to 65535")
        .forEach(
            (command, cause) -> {
              Outcome outcome = Outcome.of(command);
              assertThat(outcome.status()).as(command).isPositive();
              assertThat(outcome.err()).contains(cause).hasLineCount(1);
            });
    assertThat(file).hasBinaryContent(before);
  }
}
