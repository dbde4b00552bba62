package io.verbena.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The namespaces that {@code two-hosts} made, each with a core of its own. */
record PinnedHosts(
    String onClient, int clientCore, String onServer, int serverCore, String serverAddress) {
  private static final int ANY_CORE = -1;

  /** The same hosts, whose programs go wherever the scheduler puts them. */
  PinnedHosts unpinned() {
    return new PinnedHosts(onClient, ANY_CORE, onServer, ANY_CORE, serverAddress);
  }

  /** The server's host for both ends, which reach each other at its address. */
  PinnedHosts oneHost() {
    return new PinnedHosts(onServer, clientCore, onServer, serverCore, serverAddress);
  }

  static PinnedHosts fromEnvironment() throws IOException {
    List<Integer> cores = OutputParser.allowedCores(Files.readString(Path.of("/proc/self/status")));
    if (cores.size() < 2) {
      throw new IOException("Each end needs a core of its own, and this process may use only one.");
    }
    return new PinnedHosts(
        variable("A"), cores.get(0), variable("B"), cores.get(1), variable("B_IP"));
  }

  private static String variable(String name) throws IOException {
    String value = System.getenv(name);
    if (value == null) {
      throw new IOException("$" + name + " is not set: run this through interop-tests/bench.");
    }
    return value;
  }

  BenchProcess startClient(List<String> command) throws IOException {
    return start(onClient, clientCore, command);
  }

  BenchProcess startServer(List<String> command) throws IOException {
    return start(onServer, serverCore, command);
  }

  static BenchProcess startUnpinned(String prefix, List<String> command) throws IOException {
    return new BenchProcess(Stream.concat(Stream.of(prefix.split(" ")), command.stream()).toList());
  }

  private static BenchProcess start(String prefix, int core, List<String> command)
      throws IOException {
    List<String> line = new ArrayList<>(List.of(prefix.split(" ")));
    if (core != ANY_CORE) {
      line.addAll(List.of("taskset", "--cpu-list", Integer.toString(core)));
    }
    line.addAll(command);
    return new BenchProcess(line);
  }
}
