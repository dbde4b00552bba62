package io.verbena.memory;

import static io.verbena.verbs.SendRequest.Placement.GLOBAL_VISIBILITY;
import static io.verbena.verbs.SendRequest.Placement.PERSISTENCE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** FLUSH and ATOMIC WRITE. */
class PlacementTest extends Simulated {
  private final End client = new End(near, 64);
  private final End server = new End(far, 64);

  @BeforeEach
  void connect() {
    End.connect(client, server);
  }

  private WorkCompletion run(SendRequest request) throws InterruptedException {
    client.qp.postSend(request.signalled(true));
    return client.next();
  }

  /** The kibibytes of a file's mapping that Linux has yet to write back. */
  private static int dirty(Path file) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/smaps")).stream()
        .dropWhile(line -> !line.endsWith(file.getFileName().toString()))
        .takeWhile(line -> !line.startsWith("VmFlags"))
        .filter(line -> line.contains("_Dirty:"))
        .mapToInt(line -> Integer.parseInt(line.replaceAll("\\D", "")))
        .sum();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPersistentFlushIsAnsweredOnlyOnceTheFileIsWritten(boolean wholeRegion) throws Exception {
    assumeTrue(Files.exists(Path.of("/proc/self/smaps")));
    // Beside the build, since the temporary directory is often in memory and has no storage.
    Path file = Files.createTempFile(Path.of("target"), "flush", ".bin");
    try (FileChannel channel =
            FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE);
        Arena arena = Arena.ofShared()) {
      MemorySegment mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4096, arena);
      MemoryRegion region =
          far.defaultDomain()
              .register(
                  mapped,
                  Access.LOCAL_WRITE,
                  Access.REMOTE_WRITE,
                  Access.FLUSH_GLOBAL,
                  Access.FLUSH_PERSISTENT);
      byte[] data = client.fill(0, 64, 1);
      run(client.request(0, 64).write(region.address(), region.rkey()));
      run(new SendRequest().flush(region.address(), region.rkey(), 64, GLOBAL_VISIBILITY));
      assertThat(dirty(file)).isPositive();
      SendRequest flush = new SendRequest().flush(region.address(), region.rkey(), 64, PERSISTENCE);
      WorkCompletion done =
          run(wholeRegion ? flush.flushRegion(0, region.rkey(), PERSISTENCE) : flush);
      assertThat(done.status()).isEqualTo(CompletionStatus.SUCCESS);
      assertThat(dirty(file) == 0 || Files.getFileStore(file).type().equals("tmpfs")).isTrue();
      assertThat(Files.readAllBytes(file)).startsWith(data);
    } finally {
      Files.delete(file);
    }
  }

  @Test
  void persistenceNeedsAFileAndTheRight() throws Exception {
    assertInvalid(() -> far.allocate(8, Access.FLUSH_PERSISTENT), "needs storage");
    assertThat(run(new SendRequest().flushRegion(0, server.region.rkey(), PERSISTENCE)).status())
        .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    assertThat(server.qp.failure().orElseThrow()).contains("without [FLUSH_PERSISTENT]");
  }

  @Test
  void anAtomicWriteStoresOneAlignedWordAndIsAnsweredLikeAnEmptyRead() throws Exception {
    List<String> wire = new ArrayList<>();
    settle();
    ScriptedPeer.tap(
        network,
        packet -> wire.add("%02x %d".formatted(packet.opcode().code(), packet.payloadLength())));
    run(
        new SendRequest()
            .atomicWrite(server.region.address() + 8, server.region.rkey(), 0x1122334455667788L));
    assertThat(server.region.segment().get(JAVA_LONG, 8)).isEqualTo(0x1122334455667788L);
    assertThat(wire).containsExactly("1d 8", "10 0");
    assertThat(
            run(new SendRequest().atomicWrite(server.region.address() + 4, server.region.rkey(), 1))
                .status())
        .isEqualTo(CompletionStatus.REMOTE_INVALID_REQUEST);
  }

  /** Only compiled code defers the fault, so each operation is warmed up first. */
  @Test
  void aFileThatShrinksUnderItsRegionIsAnErrorCompletion(@TempDir Path directory) throws Exception {
    try (FileChannel channel =
            FileChannel.open(
                Files.createFile(directory.resolve("mapped")),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE);
        Arena arena = Arena.ofShared()) {
      MemoryRegion region =
          far.defaultDomain()
              .register(channel.map(FileChannel.MapMode.READ_WRITE, 0, 4096, arena), End.ALL);
      long at = region.address();
      List<UnaryOperator<SendRequest>> operations =
          List.of(
              r -> r.write(at, region.rkey()),
              r -> r.read(at, region.rkey()),
              r -> r.fetchAndAdd(at, region.rkey(), 1));
      for (int round = 0; round < 60_000; round++) {
        run(operations.get(round % 3).apply(client.request(0, 8)));
      }
      channel.truncate(0);
      for (UnaryOperator<SendRequest> operation : operations) {
        End from = new End(near, 8);
        End to = new End(far, 0);
        End.connect(from, to);
        from.qp.postSend(operation.apply(from.request(0, 8)));
        assertThat(from.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        assertThat(to.qp.failure().orElseThrow()).contains("its mapped file has shrunk");
      }
    }
  }
}
