package io.verbena.interop.ibsim;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * An ibsim of its own for one test. A {@code host} is a node's name in the net file, or {@link
 * #FIRST_HOST}. Closing it ends every program that it started.
 */
public final class Ibsim implements AutoCloseable {
  public static final Path ROOT = Path.of(System.getProperty("verbena.root"));
  public static final String FIRST_HOST = "";

  private static final String VERBENA =
      System.getProperty("verbena.command", ROOT.resolve("verbena").toString());
  private static final String PROMPT = "sim> ";

  private final Path directory;
  private final String socket = "verbena-" + UUID.randomUUID();
  private final List<IbsimProgram> programs = new ArrayList<>();
  private final IbsimProgram simulator;

  private Ibsim(Path directory, Path net) {
    this.directory = directory;
    simulator =
        launch(
            FIRST_HOST,
            false,
            List.of("ibsim", "-s", "-N", "4096", "-S", "512", "-P", "32768", net.toString()));
  }

  /** Simulates a net file. Logs and caches go in {@code directory}. */
  public static Ibsim start(Path directory, Path net) {
    Ibsim ibsim = new Ibsim(directory, net);
    try {
      ibsim.simulator.awaitLog(PROMPT);
      // The prompt comes before the sockets, and an answer after them.
      ibsim.console("Attached");
      return ibsim;
    } catch (AssertionError e) {
      ibsim.close();
      throw e;
    }
  }

  /** Simulates what {@code fabric-gen} makes of these arguments. Its hosts are H0, H1... */
  public static Ibsim generate(Path directory, String... shape) {
    return start(directory, convert(directory, "fabric-gen", shape));
  }

  /** Runs a script of {@code interop-tests/bin}, and returns the net file that it printed. */
  public static Path convert(Path directory, String script, String... arguments) {
    Path net = directory.resolve("fabric.net");
    String command = ROOT.resolve("interop-tests/bin").resolve(script).toString();
    new IbsimProgram(
            new ProcessBuilder(join(List.of(command), arguments)),
            net,
            directory.resolve("fabric.errors"))
        .finish();
    return net;
  }

  /** The OSM_CACHE_DIR of every program on this host. */
  public Path cache(String host) {
    try {
      return Files.createDirectories(directory.resolve("cache-" + host));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts {@code verbena} with these arguments. */
  public IbsimProgram verbena(String host, String... arguments) {
    Built.ensure(this);
    return spawn(host, join(List.of(VERBENA), arguments).toArray(String[]::new));
  }

  /** Starts OpenSM, with its log on its output and none of this machine's settings. */
  public IbsimProgram opensm(String host, String... arguments) {
    List<String> command =
        List.of("opensm", "-F", "/dev/null", "-f", "stdout", "-d", "2", "--dump_files_dir", ".");
    return spawn(host, join(command, arguments).toArray(String[]::new));
  }

  /** Starts any program on the fabric. */
  public IbsimProgram spawn(String host, String... command) {
    return launch(host, true, join(List.of("ibsim-run", "stdbuf", "-oL"), command));
  }

  /** Runs a program that must succeed, and returns its standard output. */
  public String run(String host, String... command) {
    return launch(host, false, join(List.of("ibsim-run"), command)).finish();
  }

  /** Gives the simulator a command, such as {@code Unlink "L3"[5]}, and returns its answer. */
  public String console(String command) {
    int before = simulator.log().length();
    int prompts = simulator.count(PROMPT);
    simulator.writeLine(command);
    return simulator.awaitLog(PROMPT, prompts + 1).log().substring(before);
  }

  /** Reads the fabric's ports and tables back, with programs that are not ours. */
  public FabricReadback readBack() {
    return new FabricReadback(this, FIRST_HOST);
  }

  /** Demands active ports, unique LIDs, every path and no credit loop. */
  public void assertSound() {
    readBack().assertSound();
  }

  Path directory() {
    return directory;
  }

  IbsimProgram launch(String host, boolean withErrors, List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().put("IBSIM_SOCKNAME", socket);
    builder.environment().put("OSM_CACHE_DIR", cache(host).toString());
    builder.environment().put("OSM_TMP_DIR", directory.toString());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().merge("PATH", ":/usr/sbin", String::concat);
    if (!host.isEmpty()) {
      builder.environment().put("SIM_HOST", host);
    }
    Path log = directory.resolve(programs.size() + ".log");
    IbsimProgram program =
        new IbsimProgram(
            builder, log, withErrors ? log : directory.resolve(programs.size() + ".errors"));
    programs.add(program);
    return program;
  }

  private static List<String> join(List<String> first, String... rest) {
    return Stream.concat(first.stream(), Stream.of(rest)).toList();
  }

  @Override
  public void close() {
    programs.reversed().forEach(IbsimProgram::close);
  }

  /** The command builds itself on first use, which had better not be under the preload. */
  private static final class Built {
    private static boolean done;

    static synchronized void ensure(Ibsim ibsim) {
      if (!done) {
        ibsim.launch(FIRST_HOST, true, List.of(VERBENA, "--version")).finish();
        done = true;
      }
    }
  }
}
