package io.verbena.sm.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.performance.CounterTotals;
import io.verbena.sm.performance.ErrorCounter;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.performance.LinkFault;
import io.verbena.sm.sa.SubnetAdministrator.Counts;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatusSocketsTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final SmStatus STATUS =
      new SmStatus(
          new SmDescription(-1, 15, SmState.MASTER, 3),
          Instant.ofEpochMilli(1),
          List.of(new SmDescription(2, 0, SmState.STANDBY, 4)),
          new SmStatus.Topology(1, "ftree", 2, 3, 4, 5, Map.of("4x NDR", 6), 7),
          new Counts(1, 2, 3, 4, 5, 6, 7, 8, 9),
          9,
          77,
          new SmStatus.Health(
              new CounterTotals(1, 2, 3, 4, Map.of(ErrorCounter.SYMBOL_ERRORS, 5L)),
              List.of(
                  new LinkCondition(
                      new CableEnd(-1, 2),
                      null,
                      "L0",
                      List.of(LinkFault.SILENT),
                      "",
                      true,
                      LinkCondition.Use.UNUSABLE))),
          List.of(new RecentEvents.Entry(Instant.ofEpochMilli(2), true, "\"nœud\" is silent")));

  private static final SmRequest.Handler ECHO =
      request ->
          new SmRequest.Answer(true, request.arguments(), List.of("", request.kind().name()));

  @TempDir Path cache;

  private ServerSocketChannel bindWithoutServing() throws IOException {
    Files.createDirectories(StatusSockets.directory(cache));
    ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    channel.bind(UnixDomainSocketAddress.of(StatusSockets.of(cache, 1)));
    return channel;
  }

  @Test
  void eachRunningManagerAnswersInAPrivateDirectoryHoweverDeep() throws IOException {
    Path deep = cache.resolve("d".repeat(150));
    assertThat(StatusSockets.ask(deep, PATIENCE)).isEmpty();
    try (var _ = StatusSockets.serve(deep, 1, () -> STATUS, ECHO);
        var _ = StatusSockets.serve(deep, 2, () -> STATUS, ECHO)) {
      assertThat(StatusSockets.ask(deep, PATIENCE)).containsExactly(STATUS, STATUS);
      assertThat(Files.getPosixFilePermissions(StatusSockets.directory(deep)))
          .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    }
    assertThat(StatusSockets.directory(deep)).isEmptyDirectory();
  }

  @Test
  void aCommandReachesTheManagerOfItsPort() throws IOException {
    try (var _ = StatusSockets.serve(cache, 1, () -> STATUS, ECHO)) {
      assertThat(
              StatusSockets.send(cache, 1, new SmRequest(SmRequest.Kind.DRAIN, List.of("nœud:3"))))
          .isEqualTo(new SmRequest.Answer(true, List.of("nœud:3"), List.of("", "DRAIN")));
    }
  }

  @Test
  void aStandbyHasNoTopologyAndListsMayBeEmpty() throws IOException {
    SmStatus standby =
        new SmStatus(
            STATUS.self(),
            STATUS.since(),
            List.of(),
            null,
            STATUS.sa(),
            0,
            0,
            STATUS.health(),
            List.of());
    try (var _ = StatusSockets.serve(cache, 1, () -> standby, ECHO)) {
      assertThat(StatusSockets.ask(cache, PATIENCE)).containsExactly(standby);
    }
  }

  @Test
  void theSocketOfAKilledManagerIsPassedOverAndReplaced() throws IOException {
    bindWithoutServing().close();
    assertThat(StatusSockets.ask(cache, PATIENCE)).isEmpty();
    try (var _ = StatusSockets.serve(cache, 1, () -> STATUS, ECHO)) {
      assertThat(StatusSockets.ask(cache, PATIENCE)).containsExactly(STATUS);
    }
  }

  @Test
  void aManagerThatIsStoppedDoesNotHangTheCommand() throws IOException {
    try (var _ = bindWithoutServing()) {
      assertThatIOException()
          .isThrownBy(() -> StatusSockets.ask(cache, Duration.ofMillis(50)))
          .withMessageContaining("no answer");
    }
  }

  @Test
  void anotherVersionIsRefusedByNumber() {
    var in = new DataInputStream(new ByteArrayInputStream(new byte[] {0, 0, 0, 9}));
    assertThatIOException()
        .isThrownBy(() -> StatusSockets.PROTOCOL.read(in))
        .withMessageContaining("version 9");
  }

  @Test
  void theJournalKeepsTheLatestEntries() {
    RecentEvents journal = new RecentEvents();
    for (int i = 0; i <= RecentEvents.LENGTH; i++) {
      journal.add(false, "change " + i);
    }
    assertThat(journal.entries())
        .map(RecentEvents.Entry::message)
        .hasSize(RecentEvents.LENGTH)
        .startsWith("change 1");
  }

  @Test
  void theManagerOfAUnitForOnePortIsFoundFromTheUsualCache() throws IOException {
    try (var _ = StatusSockets.serve(cache.resolve("0x0000000000000002"), 2, () -> STATUS, ECHO)) {
      assertThat(StatusSockets.ask(cache, PATIENCE)).containsExactly(STATUS);
      SmRequest request = new SmRequest(SmRequest.Kind.DRAIN, List.of("L0"));
      assertThat(StatusSockets.send(cache, 2, request)).isEqualTo(ECHO.answer(request));
    }
  }
}
