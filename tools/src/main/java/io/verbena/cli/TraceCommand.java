package io.verbena.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.output.TextTable;
import io.verbena.packet.capture.PcapReader;
import io.verbena.record.RecordingReader;
import io.verbena.trace.PcapExporter;
import io.verbena.trace.TraceEvent;
import io.verbena.trace.TraceReader;
import io.verbena.trace.TracedPacket;
import io.verbena.trace.explain.EventAnnotation;
import io.verbena.trace.explain.TraceExplainer;
import io.verbena.trace.html.DiagramRowSelector;
import io.verbena.verbs.DeviceOptions;
import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "trace",
    description = "Lists the packets of a capture or a recording, and explains what went wrong.")
final class TraceCommand extends CommandBase implements Callable<Integer> {
  private static final Duration FOLLOW_INTERVAL = Duration.ofMillis(100);

  /** How long a signal waits for the reports and files of a live trace. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  @Parameters(
      paramLabel = "FILE-OR-DIR",
      arity = "1..*",
      description =
          "Pcap or pcapng files in any order, - for standard input, or the directory of a recording.")
  private List<Path> inputs = new ArrayList<>();

  @Option(names = "--json", description = "Print one JSON object a line.")
  private boolean json;

  @Option(names = "--explain", description = "Say what went wrong on each connection.")
  private boolean explain;

  @Option(names = "--html", paramLabel = "FILE", description = "Draw a sequence diagram.")
  private @Nullable Path html;

  @Option(names = "--pcap", paramLabel = "FILE", description = "Export packets for Wireshark.")
  private @Nullable Path pcap;

  @Option(
      names = {"-f", "--follow"},
      description = "Keep reading a recording as it grows, until interrupted.")
  private boolean follow;

  @Option(
      names = "--udp-port",
      paramLabel = "PORT",
      description = "A UDP port that carries RoCEv2, besides 4791; may be repeated.")
  private List<Integer> udpPorts = new ArrayList<>();

  private final CountDownLatch interrupted = new CountDownLatch(1);
  private final CountDownLatch done = new CountDownLatch(1);

  @Override
  public Integer call() throws IOException, InterruptedException {
    checkOptions();
    TracePrinter printer = new TracePrinter(out(), json);
    try (TraceReader trace = open(printer);
        Writer page = new OutputStreamWriter(OutputFiles.create(html), UTF_8);
        PcapExporter export =
            pcap == null ? null : new PcapExporter(pcap, OutputFiles.create(pcap))) {
      run(trace, printer, page, export);
    } finally {
      done.countDown();
    }
    return ExitCode.OK;
  }

  private void run(
      TraceReader trace, TracePrinter printer, Writer page, @Nullable PcapExporter export)
      throws IOException, InterruptedException {
    DiagramRowSelector diagram = new DiagramRowSelector();
    TraceExplainer explainer =
        new TraceExplainer(
            report -> {
              diagram.add(report);
              if (explain) {
                printer.print(report);
              }
            });
    boolean list = !explain && (json || (html == null && pcap == null));
    for (TraceEvent event = next(trace, printer); event != null; event = next(trace, printer)) {
      EventAnnotation mark = explainer.accept(event);
      if (list) {
        printer.print(event, mark);
      }
      if (event instanceof TracedPacket packet && packet.isRepeat()) {
        continue;
      }
      if (html != null && !(event instanceof TracedPacket packet && packet.isCopy())) {
        diagram.add(event, mark);
      }
      if (export != null && event instanceof TracedPacket packet) {
        export.add(packet.frame());
      }
    }
    explainer.finish();
    if (explain) {
      printer.printTotals();
    }
    printer.flush();
    List<String> notes = new ArrayList<>();
    trace.damage().forEach(why -> notes.add("Warning: " + why + " What came before was read."));
    notes.add(trace.tally());
    if (html != null) {
      String others = inputs.size() == 1 ? "" : " and " + (inputs.size() - 1) + " more";
      diagram.write(page, inputs.getFirst().getFileName() + others, notes);
    }
    if (!printer.isClosed()) {
      notes.forEach(note -> say(TextTable.printable(note)));
    }
  }

  /** Null at the end, at a signal, and once nobody reads the output. */
  private @Nullable TraceEvent next(TraceReader trace, TracePrinter printer)
      throws IOException, InterruptedException {
    while (!printer.isClosed() && interrupted.getCount() > 0) {
      TraceEvent event = trace.next();
      if (event != null || !follow) {
        return event;
      }
      printer.flush();
      var _ = interrupted.await(FOLLOW_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }
    return null;
  }

  /** A signal is how a live trace ends, so it must not cost the reports and files. */
  private void finishOnSignal(Closeable source) {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> interrupt(source)));
  }

  private void interrupt(Closeable source) {
    interrupted.countDown();
    try {
      source.close();
      var _ = done.await(GRACE.toMillis(), TimeUnit.MILLISECONDS);
    } catch (IOException e) {
      say("Cannot stop reading: " + e.getMessage());
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void checkOptions() throws IOException {
    udpPorts.forEach(port -> checkRange("--udp-port", port, 1, 65535));
    OutputFiles.requireApart(commandLine(), "--html", html, "--pcap", pcap);
    for (Path input : inputs) {
      checkInput(input);
    }
  }

  private void checkInput(Path input) throws IOException {
    if (inputs.size() > 1 && !isPlainFile(input)) {
      if (!isStandardInput(input) && !Files.exists(input)) {
        throw new IOException("Cannot read " + input + " (No such file or directory).");
      }
      throw misuse(
          "Only plain files can be read together, and " + input + " is not one. Give it alone.");
    }
    if (follow && Files.exists(input) && !Files.isDirectory(input)) {
      throw misuse(
          "--follow takes a recording. For live packets: tcpdump -U -w - udp | verbena trace -");
    }
    OutputFiles.requireApart(commandLine(), "--html", html, "the input", input);
    OutputFiles.requireApart(commandLine(), "--pcap", pcap, "the input", input);
  }

  private static boolean isStandardInput(Path input) {
    return input.toString().equals("-");
  }

  private static boolean isPlainFile(Path input) {
    return !isStandardInput(input) && Files.isRegularFile(input);
  }

  private TraceReader open(TracePrinter printer) throws IOException {
    Path input = inputs.getFirst();
    if (Files.isDirectory(input)) {
      if (follow) {
        finishOnSignal(() -> {});
      }
      return TraceReader.of(RecordingReader.open(input));
    }
    Set<Integer> ports = new HashSet<>(udpPorts);
    ports.add(DeviceOptions.ROCE_V2_PORT);
    try {
      return isPlainFile(input)
          ? TraceReader.of(inputs, ports)
          : TraceReader.of(openPipe(input, printer), ports);
    } catch (FileNotFoundException e) {
      throw new IOException("Cannot read " + e.getMessage() + ".", e);
    }
  }

  private PcapReader openPipe(Path input, TracePrinter printer) throws IOException {
    boolean standard = isStandardInput(input);
    // The last packet before a hang is the one that matters, so no line waits for the next.
    InterruptiblePipeInput pipe =
        new InterruptiblePipeInput(
            standard ? new FileInputStream(FileDescriptor.in) : new FileInputStream(input.toFile()),
            printer::flush);
    finishOnSignal(pipe);
    return PcapReader.open(pipe, standard ? "standard input" : input.toString());
  }
}
