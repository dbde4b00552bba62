package io.verbena.bench;

import static io.verbena.bench.BenchPrograms.WARM_UP_SECONDS;

import io.verbena.bench.IsolationHosts.Node;
import java.io.IOException;
import java.util.List;

/**
 * Measures those of {@link IsolationRows} that are chosen, on daemons that they share. The measured
 * program and its daemon have the client's core, and a misbehaving program runs on the other.
 */
record IsolationTrial() implements BenchTrial {
  @Override
  public String name() {
    return "isolation";
  }

  @Override
  public String run(PinnedHosts cores, BenchOptions options)
      throws IOException, InterruptedException {
    try (IsolationHosts hosts = new IsolationHosts(options, "--mtu 1500")) {
      return new Round(hosts, cores, options).measure();
    }
  }

  private static final class Round {
    private static final int BOTTLENECK_MEGABITS = 100;

    private final IsolationHosts hosts;
    private final PinnedHosts cores;
    private final BenchOptions options;
    private final Node client;
    private final Node server;
    private final StringBuilder figures = new StringBuilder();

    /** A median needs less time than a bandwidth. */
    private final int medianSeconds;

    Round(IsolationHosts hosts, PinnedHosts cores, BenchOptions options) {
      this.hosts = hosts;
      this.cores = cores;
      this.options = options;
      client = hosts.client.pinnedTo(cores.clientCore());
      server = hosts.server.pinnedTo(cores.serverCore());
      medianSeconds = Math.ceilDiv(options.seconds(), 3);
    }

    String measure() throws IOException, InterruptedException {
      hosts.startDaemon(client);
      hosts.startDaemon(server);
      hosts.serve(server);
      if (isChosen("many-busy")) {
        for (String role : List.of("write", "read")) {
          figure(role, WARM_UP_SECONDS / 2, 1);
          figure(role, 1, Misbehaviour.CROWD.count);
          put(role + "_base", figure(role, options.seconds(), 1));
          put(role, figure(role, options.seconds(), Misbehaviour.CROWD.count));
        }
      }
      if (isChosen("cubic")) {
        put("sender", cubicShare(hosts.client, "eth0"));
        put("router", cubicShare(hosts.router, "eth1"));
      }
      if (isChosen("register")) {
        output("register-time", WARM_UP_SECONDS / 2, 100);
        putMedians("mappings_base", output("register-time", medianSeconds, 100));
        putMedians("mappings", output("register-time", medianSeconds, Misbehaviour.REGISTER.count));
      }
      if (isChosen("bystander")) {
        bystanders();
      }
      return figures.toString();
    }

    private void bystanders() throws IOException, InterruptedException {
      Node router = hosts.router.pinnedTo(cores.serverCore());
      long thirdDaemon = hosts.startDaemon(router);
      hosts.serve(router);
      output("ping", WARM_UP_SECONDS, 1);
      putMedians("job_base", ping());
      for (Misbehaviour kind : Misbehaviour.values()) {
        if (kind != Misbehaviour.FILL && kind != Misbehaviour.CROWD) {
          pingBeside(kind, thirdDaemon);
        }
      }
      hosts.stopDaemon(client);
      long daemon = hosts.startDaemonFromJob(client);
      String pin = "--all-tasks --cpu-list --pid %d %d".formatted(cores.clientCore(), daemon);
      client.run(BenchPrograms.command("taskset", pin));
      output("ping", WARM_UP_SECONDS, 1);
      putMedians("job", ping());
      pingBeside(Misbehaviour.FILL, thirdDaemon);
      hosts.stopDaemon(client);
    }

    private void pingBeside(Misbehaviour kind, long thirdDaemon)
        throws IOException, InterruptedException {
      putMedians(kind.role() + "_base", ping());
      List<String> role =
          hosts.role(kind.role(), IsolationHosts.LIFETIME_SECONDS, kind.count, hosts.router);
      try (BenchProcess other =
          hosts.client.pinnedTo(cores.serverCore()).start(role).ready("ready")) {
        if (kind == Misbehaviour.PAUSED) {
          hosts.signal("STOP", thirdDaemon);
        }
        putMedians(kind.role(), ping());
        other.requireRunning();
        hosts.signal("CONT", thirdDaemon);
      }
    }

    private double cubicShare(Node bottleneck, String device)
        throws IOException, InterruptedException {
      bottleneck.limit(device, BOTTLENECK_MEGABITS);
      String tcp =
          "--client %s --congestion cubic --format m --interval 0 --omit 2 --time %d"
              .formatted(server.address(), options.seconds());
      String output;
      List<String> writes = hosts.role("write", IsolationHosts.LIFETIME_SECONDS, 256, server);
      try (BenchProcess _ =
              server
                  .start(BenchPrograms.command("iperf3", "--server --one-off --forceflush"))
                  .ready("Server listening");
          BenchProcess writer = client.start(writes).ready("ready")) {
        output = client.run(BenchPrograms.command("iperf3", tcp));
        writer.requireRunning();
      }
      bottleneck.unlimit(device);
      return OutputParser.iperf3Gigabits(output) * 1000 / BOTTLENECK_MEGABITS;
    }

    private String ping() throws IOException, InterruptedException {
      return output("ping", medianSeconds, 1);
    }

    private double figure(String role, int seconds, int count)
        throws IOException, InterruptedException {
      return OutputParser.lastNumber(output(role, seconds, count));
    }

    private String output(String role, int seconds, int count)
        throws IOException, InterruptedException {
      return client.run(hosts.role(role, seconds, count, server));
    }

    private void putMedians(String name, String output) {
      put(name, OutputParser.jsonNumber(output, "median"));
      put("weighted_" + name, OutputParser.jsonNumber(output, "weighted"));
    }

    private void put(String name, double value) {
      figures.append("\"%s\":%s%n".formatted(name, value));
    }

    private boolean isChosen(String name) {
      return options.rows().stream().anyMatch(row -> row.name().equals(name));
    }
  }
}
