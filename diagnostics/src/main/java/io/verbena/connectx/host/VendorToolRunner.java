package io.verbena.connectx.host;

import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs the programs that read a card, and says why one could not. */
final class VendorToolRunner {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final Pattern DENIED =
      Pattern.compile("(?i)not permitted|permission denied|root privileges|must be root");

  /** A program under each name that it has, and the package that brings the first. */
  enum Tool {
    ETHTOOL("ethtool", "ethtool"),
    MSTLINK("mstflint", "mstlink mlxlink"),
    MSTCONFIG("mstflint", "mstconfig mlxconfig");

    private final String debianPackage;
    private final String names;

    Tool(String debianPackage, String names) {
      this.debianPackage = debianPackage;
      this.names = names;
    }
  }

  private final List<Path> directories;
  private final boolean root;

  VendorToolRunner(List<Path> directories, boolean root) {
    this.directories = directories;
    this.root = root;
  }

  /** The command as a prompt shows it, then its output. No shell sees the arguments. */
  String run(Tool tool, String... arguments) throws IOException {
    Path program = find(tool);
    String shown = program.getFileName() + " " + String.join(" ", arguments);
    ProcessBuilder builder =
        new ProcessBuilder(
                Stream.concat(Stream.of(program.toString()), Stream.of(arguments)).toList())
            .redirectErrorStream(true);
    builder.environment().put("LC_ALL", "C");
    Process process = builder.start();
    try {
      process.getOutputStream().close();
      FutureTask<byte[]> output = new FutureTask<>(process.getInputStream()::readAllBytes);
      Thread.ofPlatform().daemon().start(output);
      String text =
          new String(output.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS), StandardCharsets.UTF_8);
      if (!process.waitFor(TIMEOUT) || process.exitValue() != 0) {
        throw failure(shown, text);
      }
      return "$ " + shown + "\n" + text;
    } catch (TimeoutException | ExecutionException e) {
      throw new IOException(
          "`%s` gave no answer in %d s.".formatted(shown, TIMEOUT.toSeconds()), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("`%s` was interrupted.".formatted(shown));
    } finally {
      process.destroyForcibly();
    }
  }

  private IOException failure(String command, String output) {
    List<String> lines = PastedText.lines(output);
    String last = lines.isEmpty() ? "no reason given" : lines.getLast().replaceFirst("\\.$", "");
    // mstflint says only that it failed to open the device.
    boolean denied = DENIED.matcher(output).find() || (!root && output.contains("Failed to open"));
    return new IOException(
        denied
            ? "There is no permission for `%s`. Run this as root.".formatted(command)
            : "`%s` failed: %s.".formatted(command, last));
  }

  private Path find(Tool tool) throws IOException {
    List<String> names = List.of(tool.names.split(" ", -1));
    return names.stream()
        .flatMap(name -> directories.stream().map(directory -> directory.resolve(name)))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () ->
                new IOException(
                    "The tool %s is missing. Install the package %s."
                        .formatted(names.getFirst(), tool.debianPackage)));
  }
}
