package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A running {@code verbena fabric up} of nobody's, on one host or two. It outlasts a test, so that
 * a class can share one; a host can run only one with the same names at a time.
 */
public final class RunningFabric implements AutoCloseable {
  /** An adapter, whose programs run by {@code verbena run --node}. Its address is its name. */
  public record Node(Host host, String address) implements RdmaMachine {
    @Override
    public Host.Program start(String line) {
      return start(List.of(line.split(" +", -1)));
    }

    public Host.Program start(List<String> words) {
      return host.start(under(words.stream()));
    }

    /** Runs a program that must succeed, and returns what it printed. */
    public String run(String... words) {
      return host.run(under(Stream.of(words)).toArray(String[]::new));
    }

    private List<String> under(Stream<String> words) {
      return Stream.concat(Stream.of("--node", address), words).toList();
    }

    @Override
    public boolean listensOnTcp(int port) {
      return host.listensOnTcp(port);
    }

    /** A file of its port in sysfs, such as {@code state} or {@code counters/port_xmit_data}. */
    public String read(String file) {
      return run("cat", "/sys/class/infiniband/rxe0/ports/1/" + file).strip();
    }

    public int lid() {
      return Integer.decode(read("lid"));
    }

    public long counter(String name) {
      return Long.parseLong(read("counters/" + name));
    }

    public void awaitState(String state) {
      RunningProgram.patiently().until(() -> read("state"), state::equals);
    }
  }

  private final Map<Host, ChildProcess> processes = new LinkedHashMap<>();

  private RunningFabric(Map<Host, List<String>> arguments) {
    try {
      arguments.forEach(
          (host, words) -> {
            ProcessBuilder builder = host.verbena("fabric").redirectErrorStream(true);
            builder.command().add("up");
            builder.command().addAll(words);
            processes.put(
                host, new ChildProcess("verbena fabric up " + String.join(" ", words), builder));
          });
      for (ChildProcess process : processes.values()) {
        process.awaitLog("fabric ready", Peer.PATIENCE);
        Namespace.assertUnprivilegedJvm(process.pid());
      }
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
  }

  /** Files among the arguments are looked for in the host's {@link Host#home}. */
  public static RunningFabric on(Host host, String... arguments) {
    return new RunningFabric(Map.of(host, List.of(arguments)));
  }

  /** Places nodes on each host by the patterns of {@code --place}. */
  public static RunningFabric split(TwoHosts hosts, String onA, String onB, String... arguments) {
    Map<Host, List<String>> all = new LinkedHashMap<>();
    for (Host host : List.of(hosts.a(), hosts.b())) {
      List<String> words = new ArrayList<>(List.of(arguments));
      words.addAll(List.of("--listen", host.address()));
      words.addAll(List.of("--place", onA + "=" + hosts.a().address()));
      words.addAll(List.of("--place", onB + "=" + hosts.b().address()));
      all.put(host, words);
    }
    return new RunningFabric(all);
  }

  /** The adapter of that name, on whichever host has it. */
  public Node node(String name) {
    String socket = "@verbena/%d/%s".formatted(Namespace.NOBODY, name);
    List<Host> hosts =
        processes.keySet().stream().filter(host -> host.listensOnUnix(socket)).toList();
    assertThat(hosts).as("the hosts that have %s", name).hasSize(1);
    return new Node(hosts.getFirst(), name);
  }

  /**
   * Runs {@code verbena fabric WORDS} on the first host, which must succeed, and returns its
   * output.
   */
  public String command(String... words) {
    ProcessResult outcome =
        processes
            .keySet()
            .iterator()
            .next()
            .command(Stream.concat(Stream.of("fabric"), Stream.of(words)).toArray(String[]::new));
    assertThat(outcome.status()).as(outcome.output()).isZero();
    return outcome.output();
  }

  /** What its processes have printed. */
  public String log() {
    return processes.values().stream().map(ChildProcess::log).collect(Collectors.joining());
  }

  @Override
  public void close() {
    processes.values().forEach(ChildProcess::close);
  }
}
