package io.verbena.bench;

import io.verbena.bench.IsolationHosts.Node;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SplittableRandom;

/**
 * Runs bystanders that verify their data, in C and in Java, beside misbehaving programs that it
 * starts, pauses and kills at random. Nothing is pinned, and a slow link bounds the load.
 */
record SoakTrial(int minutes, int seed) implements BenchTrial {
  @Override
  public String name() {
    return "soak";
  }

  @Override
  public String run(PinnedHosts unused, BenchOptions options)
      throws IOException, InterruptedException {
    try (IsolationHosts hosts = new IsolationHosts(options, "--loss 1");
        Soak soak = new Soak(hosts, new SplittableRandom(seed))) {
      return soak.run(60 * minutes);
    }
  }

  private static final class Soak implements AutoCloseable {
    private static final int LINK_MEGABITS = 100;
    private static final int BYSTANDER_SECONDS = 20;
    private static final int MOST_MISBEHAVING = 3;
    private static final List<Misbehaviour> KINDS = List.of(Misbehaviour.values());
    private static final int REFUSED_STATUS = 1;
    private static final Duration LAST_WAIT = Duration.ofMinutes(3);

    private final IsolationHosts hosts;
    private final SplittableRandom random;
    private final List<Node> ends;
    private final List<BenchProcess> java = new ArrayList<>();
    private final List<BenchProcess> bystanders = new ArrayList<>();
    private final Map<Misbehaviour, BenchProcess> misbehaving = new EnumMap<>(Misbehaviour.class);
    private long thirdDaemon;
    private long pausedPid;
    private int second;
    private double bytes;
    private int failures;
    private int started;
    private int killed;
    private int refused;
    private int wronged;
    private int pauses;

    Soak(IsolationHosts hosts, SplittableRandom random) {
      this.hosts = hosts;
      this.random = random;
      ends = List.of(hosts.client, hosts.server);
    }

    String run(int seconds) throws IOException, InterruptedException {
      List<ResidentMemory> daemons = new ArrayList<>();
      for (Node end : ends) {
        end.limit("eth0", LINK_MEGABITS);
        daemons.add(new ResidentMemory(hosts.startDaemonFromJob(end)));
        hosts.serve(end);
      }
      thirdDaemon = hosts.startDaemon(hosts.router);
      hosts.serve(hosts.router);
      String soak = "scale.ConnectionSoak " + seconds + " ";
      String server = hosts.server.address();
      java.add(hosts.server.start(BenchPrograms.java(soak + server)).ready("listening"));
      java.add(
          hosts.client.start(BenchPrograms.java(soak + hosts.client.address() + " " + server)));
      for (int end = 0; end < ends.size(); end++) {
        bystanders.add(startBystander(end));
      }
      long start = System.nanoTime();
      for (second = 1; second <= seconds; second++) {
        Thread.sleep(Duration.ofSeconds(second).minusNanos(System.nanoTime() - start));
        for (ResidentMemory daemon : daemons) {
          daemon.sample();
        }
        collectEnded();
        disturb();
        if (second % 60 == 0) {
          say("%d bystanders have failed; the daemons have %s".formatted(failures, daemons));
        }
      }
      resume();
      for (BenchProcess bystander : bystanders) {
        count(bystander);
      }
      StringBuilder figures = new StringBuilder();
      for (BenchProcess end : java) {
        figures.append(end.awaitSuccess(LAST_WAIT));
      }
      for (int end = 0; end < ends.size(); end++) {
        daemons.get(end).sample();
        hosts.stopDaemon(ends.get(end));
      }
      Map.<String, Number>of(
              "c_gibibytes", bytes / 0x1p30,
              "failures", failures,
              "started", started,
              "killed", killed,
              "refused", refused,
              "wronged", wronged,
              "pauses", pauses,
              "client_daemon_mib", daemons.getFirst().growth(),
              "server_daemon_mib", daemons.getLast().growth())
          .forEach((name, value) -> figures.append("\"%s\":%s%n".formatted(name, value)));
      return figures.toString();
    }

    /** Bystanders come and go, so that opening a device and connecting are tried too. */
    private BenchProcess startBystander(int end) throws IOException {
      int dataSeed = 1 + 2 * second % 50_000 + end;
      return ends.get(end)
          .start(hosts.role("verify", BYSTANDER_SECONDS, dataSeed, ends.get(1 - end)));
    }

    private void count(BenchProcess bystander) throws InterruptedException {
      try {
        bytes += OutputParser.lastNumber(bystander.awaitSuccess(LAST_WAIT));
      } catch (IOException e) {
        failures++;
        say("beside %s, a bystander failed: %s".formatted(misbehaving.keySet(), e.getMessage()));
      }
    }

    private void collectEnded() throws IOException, InterruptedException {
      for (BenchProcess end : java) {
        if (end.status().orElse(0) != 0) {
          end.requireRunning();
        }
      }
      for (int end = 0; end < ends.size(); end++) {
        if (bystanders.get(end).status().isPresent()) {
          try (BenchProcess ended = bystanders.set(end, startBystander(end))) {
            count(ended);
          }
        }
      }
      for (var entry : Map.copyOf(misbehaving).entrySet()) {
        OptionalInt status = entry.getValue().status();
        if (status.isPresent()) {
          // One program may rightly be refused what another has taken.
          if (status.getAsInt() == REFUSED_STATUS) {
            refused++;
          } else {
            wronged++;
          }
          try (BenchProcess ended = entry.getValue()) {
            say(
                "%s ended with status %d: %s"
                    .formatted(entry.getKey(), status.getAsInt(), ended.output()));
          }
          misbehaving.remove(entry.getKey());
        }
      }
    }

    /** Draws as many numbers each second, so that a seed's choices do not depend on timing. */
    private void disturb() throws IOException, InterruptedException {
      Misbehaviour kind = KINDS.get(random.nextInt(KINDS.size()));
      int end = random.nextInt(ends.size());
      int count = 1 + random.nextInt(kind.count);
      int pause = random.nextInt(20);
      if (random.nextBoolean()) {
        resume();
      }
      BenchProcess program = misbehaving.get(kind);
      if (pause == 0) {
        pause(thirdDaemon);
      } else if (pause == 1) {
        pause(java.get(end).pid());
      } else if (program != null && pause < 8) {
        pause(program.pid());
      } else if (program != null) {
        resume();
        hosts.signal("KILL", program.pid());
        program.close();
        misbehaving.remove(kind);
        killed++;
      } else if (misbehaving.size() < MOST_MISBEHAVING) {
        Node peer = kind == Misbehaviour.PAUSED ? hosts.router : ends.get(1 - end);
        List<String> role = hosts.role(kind.role(), IsolationHosts.LIFETIME_SECONDS, count, peer);
        misbehaving.put(kind, ends.get(end).start(role));
        started++;
      }
      // No pause outlasts what a connection has to survive.
      if (second % 10 == 0) {
        resume();
      }
    }

    private void pause(long pid) throws IOException, InterruptedException {
      resume();
      hosts.signal("STOP", pid);
      pausedPid = pid;
      pauses++;
    }

    private void resume() throws IOException, InterruptedException {
      if (pausedPid != 0) {
        hosts.signal("CONT", pausedPid);
        pausedPid = 0;
      }
    }

    private void say(String what) {
      System.err.printf("soak, at %d s: %s%n", second, what.strip());
    }

    @Override
    public void close() throws IOException {
      for (var processes : List.of(misbehaving.values(), bystanders, java)) {
        for (BenchProcess process : processes) {
          process.close();
        }
      }
    }
  }
}
