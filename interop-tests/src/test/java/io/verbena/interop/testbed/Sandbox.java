package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A host for one test, with only loopback and with processes and mounts of its own, so that nothing
 * in it outlives the test. It runs bash scripts, with {@code verbena} and the programs of {@code
 * src/test/c/preload} on their path, in a directory that all its users can write to.
 */
public final class Sandbox implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** As the first process, bash reaps the daemons, which are orphans. */
  private static final String SET_UP =
      "ip link set lo up && mount -t tmpfs none /dev/shm && mkdir -m 1777 /dev/shm/home &&"
          + " echo ready >&2 && while read -r _; do :; done";

  /** The command and the programs, where any user can run them. */
  static final class InstalledPrograms implements AutoCloseable {
    private static final List<String> PROGRAMS =
        List.of(
            "actor",
            "confine",
            "connectx",
            "connectx-fuzz",
            "connections",
            "credentials",
            "events",
            "failover",
            "faulted",
            "keys",
            "limits",
            "luck",
            "memory",
            "network",
            "pages",
            "peer",
            "processes",
            "rails",
            "regions",
            "verbs",
            "wild",
            "xrc");

    private final WorldReadableDirectory files = new WorldReadableDirectory();

    InstalledPrograms() throws IOException {
      Checkout.install(files);
      for (String name : PROGRAMS) {
        Path source = Checkout.MODULE.resolve("src/test/c/preload/" + name + ".c");
        String program = files.directory().resolve(name).toString();
        ChildProcess.run(
            List.of(
                "gcc",
                "-O1",
                "-pthread",
                "-o",
                program,
                source.toString(),
                "-libverbs",
                "-lmlx5",
                "-lrdmacm"));
        ChildProcess.run(List.of("chmod", "755", program));
      }
    }

    @Override
    public void close() {
      files.close();
    }
  }

  /** A script that is running. */
  public static final class Script {
    private final ChildProcess child;

    private Script(ChildProcess child) {
      this.child = child;
    }

    /** Waits until it has printed this, and returns all that it has. */
    public String awaitOutput(String text) {
      child.awaitLog(text, PATIENCE);
      return child.log();
    }

    /** Ends its input, demands that it then succeeds, and returns what it printed. */
    public String finish() {
      child.finish();
      return child.log();
    }
  }

  private final Path kit;
  private final ChildProcess holder;
  private final List<ChildProcess> children = new ArrayList<>();

  Sandbox(InstalledPrograms kit) {
    this.kit = kit.files.directory();
    holder =
        new ChildProcess(
            "the sandbox",
            new ProcessBuilder(
                "unshare",
                "--net",
                "--mount",
                "--pid",
                "--fork",
                "--kill-child",
                "--mount-proc",
                "bash",
                "-c",
                SET_UP));
    holder.awaitLog("ready", PATIENCE);
  }

  private ChildProcess launch(int user, String script) {
    return launch(script, bash(List.of(), user, script).redirectErrorStream(true));
  }

  ChildProcess launch(String name, ProcessBuilder builder) {
    children.add(new ChildProcess(name, builder));
    return children.getLast();
  }

  /** Root runs {@code prefix} within the sandbox, and that runs the user's script. */
  ProcessBuilder bash(List<String> prefix, int user, String script) {
    String namespaces = "/proc/" + holder.pid() + "/ns/";
    List<String> command =
        new ArrayList<>(
            List.of(
                "nsenter",
                "--net=" + namespaces + "net",
                "--mount=" + namespaces + "mnt",
                "--pid=" + namespaces + "pid_for_children"));
    command.addAll(prefix);
    if (user != 0) {
      command.addAll(
          List.of(
              "setpriv",
              "--reuid=" + user,
              "--regid=" + user,
              "--clear-groups",
              "--inh-caps=-all",
              "--bounding-set=-all"));
    }
    command.addAll(
        List.of(
            "env",
            "--ignore-environment",
            "--chdir=/dev/shm/home",
            "PATH=" + kit + ":/usr/sbin:/usr/bin:/sbin:/bin",
            "JAVA_HOME=" + System.getProperty("java.home"),
            "bash",
            "--norc",
            "-c",
            script));
    return new ProcessBuilder(command);
  }

  /** Unpacks a perftest that knows IPv6, and returns its directory. */
  public Path newerPerftest() {
    Path directory = kit.resolve("perftest");
    ChildProcess.run(
        new ProcessBuilder(Checkout.MODULE + "/bin/newer-perftest", directory.toString()),
        PATIENCE);
    return directory;
  }

  /** Where programs that all tests share are installed. */
  Path kit() {
    return kit;
  }

  /** Starts a script as nobody. */
  public Script start(String script) {
    return startAs(Namespace.NOBODY, script);
  }

  public Script startAs(int user, String script) {
    return new Script(launch(user, script));
  }

  /** Runs a script as nobody. */
  public ProcessResult attempt(String script) {
    return attemptAs(Namespace.NOBODY, script);
  }

  public ProcessResult attemptAs(int user, String script) {
    return launch(user, script).awaitEnd(PATIENCE);
  }

  /** Runs a script as nobody, which must succeed, and returns what it printed on both streams. */
  public String run(String script) {
    return outputOf(attempt(script));
  }

  /** Runs a script as root, to change the host. */
  public String prepare(String script) {
    return outputOf(attemptAs(0, "set -e; " + script));
  }

  private static String outputOf(ProcessResult outcome) {
    assertThat(outcome.status()).as(outcome.output()).isZero();
    return outcome.output();
  }

  /** When the first process ends, Linux kills the rest. */
  @Override
  public void close() {
    try (holder) {
      holder.finish();
    } finally {
      children.forEach(ChildProcess::close);
    }
  }
}
