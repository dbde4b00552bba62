package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Two hosts and a router between them, which run the roles of {@code isolation.c}. The router is
 * also a third peer, which can be paused while the other two go on.
 */
final class IsolationHosts implements AutoCloseable {
  /**
   * A network namespace.
   *
   * @param prefix the words that run a program there
   */
  record Node(String prefix, String address) {
    Node pinnedTo(int core) {
      return new Node(prefix + " taskset --cpu-list " + core, address);
    }

    BenchProcess start(List<String> command) throws IOException {
      return PinnedHosts.startUnpinned(prefix, command);
    }

    String run(List<String> command) throws IOException, InterruptedException {
      try (BenchProcess process = start(command)) {
        return process.awaitSuccess(PATIENCE);
      }
    }

    void limit(String device, int megabits) throws IOException, InterruptedException {
      String queue =
          "qdisc add dev %s root tbf rate %dmbit burst 128kb latency 20ms"
              .formatted(device, megabits);
      run(BenchPrograms.command("tc", queue));
    }

    void unlimit(String device) throws IOException, InterruptedException {
      run(BenchPrograms.command("tc", "qdisc del dev " + device + " root"));
    }
  }

  /** The servers, and each misbehaving program, end by themselves after this long at the latest. */
  static final int LIFETIME_SECONDS = 24 * 3600;

  private static final Duration PATIENCE = Duration.ofMinutes(20);

  final Node client;
  final Node server;
  final Node router;

  private final BenchOptions options;
  private final BenchProcess keeper;
  private final Deque<BenchProcess> servers = new ArrayDeque<>();

  /** Makes the hosts with these options of {@code two-hosts}. */
  IsolationHosts(BenchOptions options, String path) throws IOException, InterruptedException {
    this.options = options;
    keeper = ExtraHosts.keep(path + " --router", "$A|$A_IP|$B|$B_IP|$R|$R_IP");
    String[] words = keeper.output().split("\\|", -1);
    client = new Node(words[1], words[2]);
    server = new Node(words[3], words[4]);
    router = new Node(words[5], words[6]);
  }

  /** Returns the command line of a role, under {@code verbena run}. */
  List<String> role(String name, int seconds, int count, Node peer) {
    List<String> line = new ArrayList<>(options.verbena("run"));
    line.add(BenchPrograms.built("isolation"));
    line.addAll(List.of(name, "" + seconds, "" + count, peer.address()));
    return line;
  }

  /** Starts a daemon that lasts as long as the hosts, and returns its process ID. */
  long startDaemon(Node node) throws IOException, InterruptedException {
    servers.push(node.start(options.verbena("daemon")).ready("serving"));
    return servers.element().pid();
  }

  /**
   * Has a short job under {@code ulimit} and {@code nice} start a daemon, with the heap of a 512
   * MiB container. Returns the process ID of the daemon that the next program gets.
   */
  long startDaemonFromJob(Node node) throws IOException, InterruptedException {
    for (String job : List.of("ulimit -t 5 -n 1024 && nice -n 19 \"$@\"", "\"$@\"")) {
      List<String> line = new ArrayList<>(List.of("env", "VERBENA_JAVA_OPTS=-XX:MaxRAM=512m"));
      line.addAll(List.of("bash", "-c", job, "job"));
      line.addAll(options.verbena("run ibv_devinfo"));
      node.run(line);
    }
    return (long) OutputParser.jsonNumber(node.run(options.verbena("status --json")), "pid");
  }

  void stopDaemon(Node node) throws IOException, InterruptedException {
    node.run(options.verbena("stop"));
  }

  void serve(Node node) throws IOException, InterruptedException {
    servers.push(node.start(role("serve", LIFETIME_SECONDS, 1, node)).ready("ready"));
  }

  /** Sends a signal, such as STOP, to a process on these hosts. */
  void signal(String name, long pid) throws IOException, InterruptedException {
    client.run(List.of("sh", "-c", "kill -%s %d || true".formatted(name, pid)));
  }

  /** Removing the hosts also ends whatever else still runs on them. */
  @Override
  public void close() throws IOException {
    try (keeper) {
      for (BenchProcess process : servers) {
        process.close();
      }
    }
  }
}
