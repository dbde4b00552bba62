package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.status.SmRequest;
import io.verbena.sm.status.SmStatus;
import io.verbena.sm.status.StatusSockets;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.PrintableText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Picks the running master that a command is for. */
final class SmMasterOption extends CommandBase {
  @Option(
      names = {"-g", "--guid"},
      paramLabel = "GUID",
      description = "The master's port, if several run here.")
  private @Nullable String guid;

  /** Has the master do something, prints what it says, and returns its answer. */
  SmRequest.Answer send(SmRequest.Kind kind, List<String> arguments) throws IOException {
    Path cache = SmCommand.cacheDirectory();
    Long wanted = wanted();
    List<Long> masters =
        SmStatusCommand.running(cache).stream()
            .map(SmStatus::self)
            .filter(sm -> sm.state() == SmState.MASTER && (wanted == null || wanted == sm.guid()))
            .map(SmDescription::guid)
            .toList();
    if (masters.isEmpty()) {
      throw new IOException(
          "No subnet manager "
              + (wanted == null ? "here" : "on that port")
              + " is the master. `verbena sm status` shows which is.");
    } else if (masters.size() > 1) {
      throw misuse(
          "Several masters run here. Give -g one of "
              + masters.stream().map(PrintableText::guid).collect(Collectors.joining(", "))
              + ".");
    }
    SmRequest.Answer answer =
        StatusSockets.send(cache, masters.getFirst(), new SmRequest(kind, arguments));
    answer.lines().forEach(out()::println);
    out().flush();
    return answer;
  }

  private @Nullable Long wanted() {
    try {
      return guid == null ? null : CStyleNumbers.guid(guid);
    } catch (IllegalArgumentException e) {
      throw misuse("-g: " + e.getMessage() + ".");
    }
  }
}
