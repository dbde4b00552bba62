package io.verbena.cli.nic;

import io.verbena.cli.output.JsonObject;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.sm.text.TextFile;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "snapshot",
    description = "Saves all that can be read from a card, as a baseline for diff.")
final class NicSnapshotCommand extends CardReadingCommand {
  @Parameters(
      paramLabel = NicSources.LABEL,
      description = {NicSources.ONE, "Several files are of one card. " + NicSources.DEFAULT})
  private List<String> sources = new ArrayList<>();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Where to save it. Default: standard output.")
  private @Nullable Path file;

  @Override
  public Integer call() throws IOException {
    CardReadings readings = NicSources.readAll(sources);
    readings.check();
    warnOfFailures(readings, ReadingKind.values());
    if (readings.texts().isEmpty()) {
      throw new IOException(readings.source() + ": Nothing could be read.");
    }
    if (file == null) {
      NicSnapshotFile.print(out(), readings);
      return ExitCode.OK;
    }
    Path target = file;
    save(readings, target);
    print(
        new JsonObject()
            .put("file", target.toString())
            .put("topics", readings.texts().keySet())
            .put("failures", readings.failures()),
        report ->
            report.lines(
                List.of(
                    "Saved %s in %s."
                        .formatted(ReadingKind.names(readings.texts().keySet()), target))));
    return ExitCode.OK;
  }

  /** An old baseline stays until the new one is whole, and no other file is ever replaced. */
  private static void save(CardReadings readings, Path target) throws IOException {
    if (Files.exists(target) && !(Files.isRegularFile(target) && isReplaceable(target))) {
      throw new IOException(
          target + " is there already, and is not a snapshot. Name another file.");
    }
    Path partial = Path.of(target + "." + ProcessHandle.current().pid() + ".part");
    try {
      try (Writer out = Files.newBufferedWriter(partial, StandardOpenOption.CREATE_NEW)) {
        NicSnapshotFile.print(out, readings);
      }
      Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      partial.toFile().delete();
      throw new IOException("Cannot write %s: %s.".formatted(target, TextFile.cause(e)), e);
    }
  }

  private static boolean isReplaceable(Path file) throws IOException {
    String text = TextFile.decode(TextFile.bytes(file));
    return text.isEmpty() || NicSnapshotFile.recognises(text);
  }
}
