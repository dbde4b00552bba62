package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A network namespace in which nobody, who has no rights, runs programs by {@code verbena run}. */
public final class Host implements RdmaMachine, AutoCloseable {
  private static final Pattern DAEMON = Pattern.compile("served by process (\\d+)");

  /** A program under {@code verbena run}, which execs it. */
  public static final class Program implements RunningProgram {
    private final ChildProcess child;

    Program(ChildProcess child) {
      this.child = child;
    }

    @Override
    public String output() {
      return child.log();
    }

    public long outputLength() {
      return child.logLength();
    }

    @Override
    public ProcessResult awaitEnd() {
      return awaitEnd(Peer.PATIENCE);
    }

    public ProcessResult awaitEnd(Duration limit) {
      return child.awaitEnd(limit);
    }

    /** Sends SIGTERM. */
    public void terminate() {
      ProcessHandle.of(child.pid()).ifPresent(ProcessHandle::destroy);
    }

    public void hangUp() {
      ChildProcess.run(List.of("sh", "-c", "kill -HUP " + child.pid()));
    }

    public boolean isAlive() {
      return child.isAlive();
    }

    @Override
    public void kill() {
      child.kill();
    }
  }

  private final Namespace namespace;
  private final String address;
  private final WorldReadableDirectory files;
  private final Path command;
  private final Path home;
  private final List<ChildProcess> children = new ArrayList<>();

  Host(Namespace namespace, String address) {
    this(namespace, address, Checkout.ROOT);
  }

  /** A host that runs the command of the given tree. */
  Host(Namespace namespace, String address, Path tree) {
    this.namespace = namespace;
    this.address = address;
    // A daemon is replaced when its interface gains an address, and its counters go with it.
    RunningProgram.patiently()
        .until(() -> namespace.run("ip", "address", "show", "tentative").isEmpty());
    try {
      files = new WorldReadableDirectory();
      command = Checkout.install(tree, files);
      home = Files.createDirectory(files.directory().resolve("home"));
      Files.setAttribute(home, "unix:uid", Namespace.NOBODY);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String address() {
    return address;
  }

  /** The {@code verbena} command, for running it under {@code verbena run}. */
  public Path executable() {
    return command;
  }

  /** The programs' working directory. */
  public Path home() {
    return home;
  }

  @Override
  public Program start(String line) {
    return start(List.of(line.split(" +", -1)));
  }

  public Program start(List<String> words) {
    ProcessBuilder builder = verbena("run").redirectErrorStream(true);
    builder.command().addAll(words);
    children.add(new ChildProcess(String.join(" ", words), builder));
    return new Program(children.getLast());
  }

  /** Runs a program that must succeed, and returns what it printed. */
  public String run(String... words) {
    ProcessResult outcome = start(List.of(words)).awaitEnd();
    assertThat(outcome.status()).as(outcome.output()).isZero();
    return outcome.output();
  }

  /** Starts another of Verbena's commands. */
  public Program startCommand(String... words) {
    ProcessBuilder builder = verbena(words[0]).redirectErrorStream(true);
    builder.command().addAll(List.of(words).subList(1, words.length));
    children.add(new ChildProcess("verbena " + String.join(" ", words), builder));
    return new Program(children.getLast());
  }

  /** Runs another of Verbena's commands to its end. */
  public ProcessResult command(String... words) {
    return command(Peer.PATIENCE, words);
  }

  public ProcessResult command(Duration limit, String... words) {
    ProcessBuilder builder = verbena(words[0]).redirectErrorStream(true);
    builder.command().addAll(List.of(words).subList(1, words.length));
    try (ChildProcess child = new ChildProcess("verbena " + String.join(" ", words), builder)) {
      return child.awaitEnd(limit);
    }
  }

  /**
   * Builds a program of {@code src/test/c} in the programs' directory, by a line such as {@code gcc
   * -lm}.
   */
  public void compile(String name, String compiler) {
    List<String> words = new ArrayList<>(List.of(compiler.split(" ", -1)));
    Path program = home.resolve(name);
    words.addAll(
        1,
        List.of(
            "-O2",
            "-o",
            program.toString(),
            Checkout.MODULE.resolve("src/test/c/" + name + ".c").toString()));
    ChildProcess.run(words);
    ChildProcess.run(List.of("chmod", "755", program.toString()));
  }

  ProcessBuilder verbena(String verb) {
    return new ProcessBuilder(
            new ArrayList<>(
                namespace.asNobody(
                    "env",
                    "HOME=" + home,
                    "JAVA_HOME=" + System.getProperty("java.home"),
                    "VERBENA_IDLE_SECONDS=600",
                    command.toString(),
                    verb)))
        .directory(home.toFile());
  }

  @Override
  public boolean listensOnTcp(int port) {
    return !namespace.run("ss", "-Hltn", "sport = :" + port).isEmpty();
  }

  boolean listensOnUnix(String name) {
    return namespace.run("ss", "-Hxl").contains(name + " ");
  }

  /** One of the device's {@code hw_counters}. They count through all tests. */
  public long counter(String name) {
    return Long.parseLong(
        run("cat", "/sys/class/infiniband/rxe0/ports/1/hw_counters/" + name).strip());
  }

  /** What {@code verbena status} prints. */
  public String status() {
    return ChildProcess.run(verbena("status"), Peer.PATIENCE);
  }

  /** The process ID of the daemon, which must be running, and with no more rights than nobody. */
  public long daemon() {
    String status = status();
    Matcher matcher = DAEMON.matcher(status);
    assertThat(matcher.find()).as(status).isTrue();
    long pid = Long.parseLong(matcher.group(1));
    Namespace.assertUnprivilegedJvm(pid);
    return pid;
  }

  /** Ends the programs that still run, so that one test's failure is not the next one's too. */
  public void endPrograms() {
    for (ChildProcess child : children) {
      if (child.isAlive()) {
        ProcessHandle.of(child.pid()).stream()
            .flatMap(ProcessHandle::descendants)
            .forEach(ProcessHandle::destroyForcibly);
      }
      child.close();
    }
    children.clear();
  }

  @Override
  public void close() {
    try (files) {
      endPrograms();
      ChildProcess.run(verbena("stop"), Peer.PATIENCE);
    }
  }
}
