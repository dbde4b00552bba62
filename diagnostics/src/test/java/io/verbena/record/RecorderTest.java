package io.verbena.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.management.ThreadMXBean;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.FrameDecoder;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Packet;
import io.verbena.sim.Faults;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.Access;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.Tap;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecorderTest {
  private static final int MESSAGE = 64 << 10;

  @TempDir private Path directory;
  private final List<String> warnings = new CopyOnWriteArrayList<>();

  private Recorder recorder(boolean payloads) throws IOException {
    return new Recorder(directory, Recorder.LEAST_LIMIT, payloads, "title", warnings::add);
  }

  private static List<RecordingEntry> rest(RecordingReader recording) throws IOException {
    List<RecordingEntry> entries = new ArrayList<>();
    for (RecordingEntry entry = recording.next(); entry != null; entry = recording.next()) {
      entries.add(entry);
    }
    return entries;
  }

  private <T extends RecordingEntry> List<T> read(Class<T> kind) throws IOException {
    try (RecordingReader recording = RecordingReader.open(directory)) {
      return rest(recording).stream().filter(kind::isInstance).map(kind::cast).toList();
    }
  }

  /** Records a client that writes, reads, and then uses a bad key. Returns its counters. */
  private Map<Counter, Long> recordClient(boolean payloads, Faults faults) throws Exception {
    try (Recorder recorder = recorder(payloads);
        SimulatedNetwork network = new SimulatedNetwork(1)) {
      Device server = network.addDevice();
      Device client = network.addDevice(InetAddress.ofLiteral("10.9.0.9"), Mtu.MTU_1024);
      recorder.watch(client, "client");
      RemoteMemory remote =
          server.allocate(MESSAGE, Access.REMOTE_WRITE, Access.REMOTE_READ).remote();
      Listener listener = server.listen(7);
      network.fork(listener::accept);
      Connection peer =
          client.connect(new InetSocketAddress(server.port().gids().getFirst().address(), 7));
      MemoryRegion local = client.allocate(MESSAGE);
      local.segment().fill((byte) 0x5A);
      network.setFaults(faults);
      peer.write(local.all(), remote);
      peer.read(remote, local.all());
      network.setFaults(new Faults());
      RemoteMemory wrong = new RemoteMemory(remote.address(), remote.length(), remote.rkey() ^ 1);
      assertThatThrownBy(() -> peer.write(local.all(), wrong)).isInstanceOf(IOException.class);
      client.close();
      return Stream.of(Counter.values())
          .collect(Collectors.toMap(counter -> counter, client::counter));
    }
  }

  @Test
  void everyPacketStateAndCompletionIsThere() throws Exception {
    Map<Counter, Long> counted = recordClient(true, new Faults());

    List<RecordingEntry.Packet> packets = read(RecordingEntry.Packet.class);
    assertThat(packets.stream().filter(RecordingEntry.Packet::sent).count())
        .isEqualTo(counted.get(Counter.PACKETS_SENT));
    assertThat(packets.stream().filter(packet -> !packet.sent()).count())
        .isEqualTo(counted.get(Counter.PACKETS_RECEIVED));
    assertThat(packets)
        .allMatch(
            packet ->
                FrameDecoder.decode(packet.frame()) instanceof DecodedFrame.Transport transport
                    && transport.crcsHold());
    assertThat(read(RecordingEntry.StateChange.class))
        .extracting(RecordingEntry.StateChange::to)
        .startsWith("INIT", "RTR", "RTS", "ERROR");
    assertThat(read(RecordingEntry.StateChange.class).get(1).detail()).contains("path MTU 1024");
    assertThat(read(RecordingEntry.Completion.class))
        .filteredOn(completion -> completion.kind().equals("WRITE"))
        .satisfiesExactly(
            good -> assertThat(good.describe()).endsWith("65536 bytes: SUCCESS"),
            bad -> assertThat(bad.describe()).contains("REMOTE_ACCESS_ERROR. QP ", "is in ERROR"));
    assertThat(warnings).isEmpty();
  }

  @Test
  void headersAloneAreTheStartsOfTheSamePacketsAndHoldNoPayload() throws Exception {
    recordClient(true, new Faults().loss(0.05));
    int count = read(RecordingEntry.Packet.class).size();
    recordClient(false, new Faults().loss(0.05));

    List<CapturedFrame> frames =
        read(RecordingEntry.Packet.class).stream().map(RecordingEntry.Packet::frame).toList();
    assertThat(frames).hasSize(2 * count);
    int bth = 14 + 20 + 8;
    for (int index = 0; index < count; index++) {
      CapturedFrame whole = frames.get(index);
      CapturedFrame cut = frames.get(count + index);
      Packet packet = ((DecodedFrame.Transport) FrameDecoder.decode(whole)).packet();
      boolean data = packet.payloadLength() > 0 && packet.bth().destinationQp() != 1;
      int kept = data ? packet.opcode().headerLength() : packet.length();
      assertThat(cut.wireLength()).isEqualTo(whole.wireLength());
      assertThat(cut.bytes().limit()).isEqualTo(bth + kept);
      // The addresses in a RETH differ from one run to the next.
      int same = packet.opcode().has(ExtendedHeader.RETH) ? Bth.LENGTH : kept;
      assertThat(cut.bytes().slice(bth, same)).isEqualTo(whole.bytes().slice(bth, same));
    }
  }

  @Test
  void aDropIsRecordedWithItsReason() throws Exception {
    Map<Counter, Long> counted = recordClient(false, new Faults().corruption(0.1).duplication(0.3));

    Map<String, Long> expected = new HashMap<>();
    counted.forEach(
        (counter, value) -> {
          if (counter.name().startsWith("DROPPED_") && value > 0) {
            expected.put(counter.name().substring("DROPPED_".length()), value);
          }
        });
    assertThat(expected).containsKey("BAD_ICRC").hasSizeGreaterThan(1);
    assertThat(
            read(RecordingEntry.Dropped.class).stream()
                .collect(
                    Collectors.groupingBy(RecordingEntry.Dropped::reason, Collectors.counting())))
        .isEqualTo(expected);
  }

  @Test
  void aFollowerSeesEveryEntryOrAGapAndTheDiskStaysBounded() throws Exception {
    ByteBuffer junk = ByteBuffer.allocate(60_000);
    List<RecordingEntry> seen = new ArrayList<>();
    try (Recorder recorder = recorder(true);
        RecordingReader follower = RecordingReader.open(directory)) {
      Tap tap = recorder.frames();
      // Each round fits the backlog, and all of them are more than the limit.
      for (int round = 0; round < 8; round++) {
        for (int frame = 0; frame < 150; frame++) {
          tap.frame(junk, 0, junk.limit());
        }
        String mark = "round ü " + round;
        recorder.note(false, mark);
        seen.clear();
        await()
            .pollInSameThread()
            .pollInterval(Duration.ofMillis(5))
            .atMost(Duration.ofMinutes(1))
            .until(
                () ->
                    seen.addAll(rest(follower))
                        && seen.getLast() instanceof RecordingEntry.Note note
                        && note.text().equals(mark));
        assertThat(seen).filteredOn(RecordingEntry.Packet.class::isInstance).hasSize(150);
      }
    }

    try (Stream<Path> files = Files.walk(directory)) {
      assertThat(files.mapToLong(file -> file.toFile().length()).sum())
          .isBetween(Recorder.LEAST_LIMIT / 2, Recorder.LEAST_LIMIT);
    }
    assertThat(read(RecordingEntry.Event.class).getFirst().describe())
        .contains("older entries were deleted");
  }

  @Test
  void whatComesTooFastIsCountedAndNothingWaitsOrAllocates() throws Exception {
    PendingEntryPages backlog = new PendingEntryPages();
    Tap tap = new RecordingTap(backlog, true, "", List.of());
    ByteBuffer junk = ByteBuffer.allocateDirect(1000);
    WorkCompletion completion = WorkCompletion.create();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    int rounds = 20_000;
    long before = threads.getCurrentThreadAllocatedBytes();
    for (int round = 0; round < rounds; round++) {
      tap.frame(junk, 0, junk.limit());
      tap.completed(completion);
    }
    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(8L * rounds);

    List<RecordingEntry> entries = new ArrayList<>();
    while (entries.isEmpty() || !(entries.getLast() instanceof RecordingEntry.Gap)) {
      ByteBuffer page = backlog.take().flip();
      while (page.hasRemaining()) {
        new EntryDecoder().next(page, entries::add);
      }
      backlog.release(page);
    }
    assertThat(((RecordingEntry.Gap) entries.getLast()).why())
        .startsWith(2 * rounds - (entries.size() - 1) + " entries");
  }

  @Test
  void damageIsAGapAndWhatFollowsIsRead() throws Exception {
    for (String text : List.of("spoiled", "cut", "intact")) {
      try (Recorder recorder = recorder(false)) {
        recorder.note(true, text);
      }
    }
    Path first = directory.resolve("00000001/19700101F.cq4");
    String content = Files.readString(first, StandardCharsets.ISO_8859_1);
    Files.writeString(first, content.replace("spoiled", "spoilEd"), StandardCharsets.ISO_8859_1);
    Files.write(directory.resolve("00000002/19700101F.cq4"), new byte[100]);

    assertThat(read(RecordingEntry.Event.class))
        .map(event -> event.describe().replace(directory + "/", ""))
        .containsExactly(
            "title",
            "gap in the recording: 00000001 is damaged: a checksum is wrong.",
            "gap in the recording: 00000002 is damaged: its file is cut to 100 of 20971520 bytes.",
            "title",
            "warning: intact",
            "The recording ends.");
  }

  @Test
  void otherFilesOtherWritersAndOtherVersionsAreRefused() throws Exception {
    Path thesis = Files.writeString(directory.resolve("thesis"), "mine");
    assertThatThrownBy(() -> recorder(false)).hasMessageContaining("holds other files");
    assertThatThrownBy(() -> RecordingReader.open(directory))
        .hasMessageContaining("not a recording");
    Files.delete(thesis);

    try (Recorder _ = recorder(false)) {
      assertThatThrownBy(() -> recorder(false)).hasMessageContaining("Another process records");
    }

    Files.writeString(directory.resolve("verbena-recording"), "3\n");
    assertThatThrownBy(() -> recorder(false)).hasMessageContaining("format '3'");
    assertThatThrownBy(() -> RecordingReader.open(directory)).hasMessageContaining("format '3'");
  }

  @Test
  void recordingIntoFormat1RaisesItsVersionAndKeepsItsStart() throws Exception {
    recorder(false).close();
    Path mark = Files.writeString(directory.resolve("verbena-recording"), "1\n");
    FileTime started = FileTime.fromMillis(1_000_000);
    Files.setLastModifiedTime(mark, started);

    recorder(false).close();

    assertThat(mark).hasContent("2\n");
    assertThat(Files.getLastModifiedTime(mark)).isEqualTo(started);
  }

  @Test
  void theModuleThatReportsUsageIsAbsent() {
    assertThatThrownBy(() -> Class.forName("net.openhft.chronicle.analytics.Analytics"))
        .isInstanceOf(ClassNotFoundException.class);
  }
}
