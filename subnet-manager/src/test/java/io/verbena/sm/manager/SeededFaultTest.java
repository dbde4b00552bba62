package io.verbena.sm.manager;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakeNode;
import io.verbena.sm.fake.FakePort;
import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.status.SmStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A thousand faults, 10 on each of 100 fabrics. The fabrics run at once, since most of their time
 * goes in waiting for the next probe. A seed picks the faults, but not how threads interleave.
 */
@Tag("slow")
class SeededFaultTest {
  private static final int FAULTS = 10;
  private static final int FABRICS = 100;
  private static final int LIDS = 160;

  @Test
  void noSetMakesALoopOrBreaksARouteAndNoHostWithAPathIsDropped(@TempDir Path caches)
      throws Exception {
    Long only = Long.getLong("verbena.seed");
    LongStream seeds =
        only == null
            ? LongStream.range(0, Long.getLong("verbena.seeds", FABRICS))
            : LongStream.of(only);
    try (ExecutorService threads = Executors.newFixedThreadPool(FABRICS)) {
      List<Callable<Void>> histories =
          seeds.<Callable<Void>>mapToObj(seed -> () -> run(seed, caches)).toList();
      for (Future<Void> history : threads.invokeAll(histories)) {
        history.get();
      }
    }
  }

  private static Void run(long seed, Path caches) throws Exception {
    History history = new History(seed);
    try (Managed sm =
        Managed.start(
                history.fabric,
                Files.createDirectory(caches.resolve("seed" + seed)),
                "sweep_interval 1",
                "lmc " + seed % 3)
            .awaitUp()) {
      try {
        history.run(sm);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(
            "-Dverbena.seed=%d, at \"%s\", with %s".formatted(seed, history.step, sm.badLinks()),
            e);
      }
    }
    return null;
  }

  private static void await(Callable<Boolean> condition) {
    Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(40))
        .atMost(Duration.ofSeconds(40))
        .until(condition);
  }

  private record Cable(FakePort one, FakePort other) {
    boolean works() {
      return one.peer() != null && !one.isSilent();
    }
  }

  private static final class History {
    final FakeFabric fabric;
    String step = "";

    private final Random random;
    private final TableReplay replay;
    private final List<FakePort> hosts;
    private final List<Cable> cables = new ArrayList<>();
    private final Set<FakePort> hung = new HashSet<>();

    /** What mends each fault that still stands. */
    private final List<Runnable> repairs = new ArrayList<>();

    History(long seed) {
      random = new Random(new SplittableRandom(seed).nextLong());
      fabric =
          seed % 2 == 0
              ? FakeFabric.fatTree(3 + random.nextInt(4), 2 + random.nextInt(2), 2)
              : ringWithChords();
      hosts = Managed.hosts(fabric);
      replay = new TableReplay(fabric, LIDS);
      for (FakeNode node : fabric.nodes()) {
        for (FakePort port : node.ports()) {
          FakePort peer = port.peer();
          if (node.isSwitch()
              && peer != null
              && peer.node().isSwitch()
              && node.guid() < peer.node().guid()) {
            cables.add(new Cable(port, peer));
          }
        }
      }
    }

    private FakeFabric ringWithChords() {
      FakeFabric ring = new FakeFabric();
      int size = 5 + random.nextInt(5);
      for (int i = 0; i < size; i++) {
        ring.link(ring.addSwitch("R" + i, 5).port(1), ring.addAdapter("H" + i, 1).port(1));
      }
      int stride = 2 + random.nextInt(2);
      for (int i = 0; i < size; i++) {
        ring.link(ring.port("R" + i, 2), ring.port("R" + (i + 1) % size, 3));
        if (random.nextBoolean()) {
          ring.link(ring.port("R" + i, 4), ring.port("R" + (i + stride) % size, 5));
        }
      }
      return ring;
    }

    void run(Managed sm) throws IOException {
      for (FakePort host : hosts.subList(1, hosts.size())) {
        new SaClient(fabric, host).join(1 + random.nextInt(2));
      }
      replay.changedEntries = 0;
      for (int fault = 0; fault < FAULTS; fault++) {
        while (repairs.size() > random.nextInt(4)) {
          step(sm, "mend", repairs.remove(random.nextInt(repairs.size())));
        }
        injectFault(sm);
      }
      while (!repairs.isEmpty()) {
        step(sm, "mend", repairs.removeLast());
      }
      Managed.assertConnected(fabric);
      assertThat(replay.changedEntries).isPositive();
    }

    private <T> T any(Stream<T> items) {
      List<T> all = items.toList();
      return all.get(random.nextInt(all.size()));
    }

    private void injectFault(Managed sm) {
      Cable cable = any(cables.stream().filter(Cable::works));
      switch (random.nextInt(7)) {
        case 0 -> step(sm, "cut " + cable, () -> cut(cable));
        case 1 -> step(sm, "silence " + cable, () -> silence(cable));
        case 2 -> flap(sm, cable);
        case 3 -> hang(sm, any(hosts.stream().skip(1)));
        case 4 -> loseSwitch(sm, cable.other.node());
        case 5 -> loseSmps(sm, cable);
        default -> {
          // Silent cables come back unnoticed, just as another is cut.
          replay.excused = cable.one;
          step(
              sm,
              "heal one and cut " + cable,
              () -> {
                cables.stream()
                    .filter(other -> other.one.isSilent())
                    .limit(1)
                    .forEach(other -> fabric.silence(other.one, false));
                cut(cable);
              });
          replay.excused = null;
        }
      }
    }

    private void cut(Cable cable) {
      fabric.cut(cable.one);
      repairs.add(() -> plug(cable));
    }

    private void plug(Cable cable) {
      if (cable.one.peer() == null || cable.one.isSilent()) {
        fabric.link(cable.one, cable.other);
      }
    }

    private void silence(Cable cable) {
      fabric.silence(cable.one, true);
      repairs.add(
          () -> {
            if (cable.one.isSilent()) {
              fabric.silence(cable.one, false);
            }
          });
    }

    /** It does not wait for the manager, so the link changes in the middle of sweeps. */
    private void flap(Managed sm, Cable cable) {
      replay.excused = cable.one;
      AtomicInteger changes = new AtomicInteger(2 * (1 + random.nextInt(6)) - 1);
      Random timing = new Random(random.nextLong());
      Runnable toggle =
          () -> {
            if (changes.getAndDecrement() > 0) {
              if (cable.one.peer() == null) {
                fabric.link(cable.one, cable.other);
              } else {
                fabric.cut(cable.one);
              }
            }
          };
      step(
          sm,
          "flap " + cable,
          () -> {
            fabric.cut(cable.one);
            fabric.lose(
                _ -> {
                  if (timing.nextInt(12) == 0) {
                    toggle.run();
                  }
                  return false;
                });
          },
          () -> changes.get() <= 0);
      replay.excused = null;
    }

    private void hang(Managed sm, FakePort host) {
      step(
          sm,
          "hang " + host,
          () -> {
            hung.add(host);
            host.node().setSilent(true);
            fabric.link(host, host.peer());
            repairs.add(
                () -> {
                  hung.remove(host);
                  host.node().setSilent(false);
                });
          });
    }

    /** It comes back with its old tables, or with none. */
    private void loseSwitch(Managed sm, FakeNode node) {
      List<Cable> its =
          cables.stream()
              .filter(
                  cable ->
                      cable.one.peer() != null
                          && (cable.one.node().equals(node) || cable.other.node().equals(node)))
              .toList();
      boolean restarts = random.nextBoolean() && !node.equals(hosts.getFirst().peer().node());
      step(
          sm,
          "lose " + node,
          () -> {
            its.forEach(cable -> fabric.cut(cable.one));
            if (restarts) {
              node.with(SwitchInfo.LINEAR_FDB_TOP, 0).port(0).with(PortInfo.LID, 0);
            }
            repairs.add(() -> its.forEach(this::plug));
          });
    }

    private void loseSmps(Managed sm, Cable cable) {
      Random loss = new Random(random.nextLong());
      step(
          sm,
          "lose SMPs and cut " + cable,
          () -> {
            fabric.lose(_ -> loss.nextInt(5) == 0);
            fabric.loseResponses(() -> loss.nextInt(5) == 0);
            cut(cable);
          });
    }

    private void step(Managed sm, String name, Runnable change) {
      step(sm, name, change, () -> true);
    }

    /** Makes a change, and waits until all hosts with a working path reach each other. */
    private void step(Managed sm, String name, Runnable change, BooleanSupplier isOver) {
      step = name;
      int lines = sm.infos.size();
      Set<FakePort> kept;
      synchronized (fabric) {
        change.run();
        replay.readAll();
        kept = Set.copyOf(livingHosts());
        replay.protectedHosts = kept;
      }
      await(() -> isOver.getAsBoolean() && sm.isIdle() && hasCaughtUp(sm));
      fabric.lose(_ -> false);
      fabric.loseResponses(() -> false);
      await(() -> sm.isIdle() && hasCaughtUp(sm));
      assertThat(replay.violations).isEmpty();
      List<String> log = List.copyOf(sm.infos);
      for (FakePort host : kept) {
        assertThat(log.subList(lines, log.size()))
            .noneMatch(line -> line.startsWith("Out of reach: \"" + host.node() + "\""));
      }
    }

    /** Whether the manager has each working link active, and no other, and every route delivers. */
    private boolean hasCaughtUp(Managed sm) {
      Set<FakeNode> reached = reachedSwitches();
      List<FakePort> living = livingHosts();
      long links =
          living.size()
              + cables.stream()
                  .filter(cable -> cable.works() && reached.contains(cable.one.node()))
                  .count();
      SmStatus.Topology known = sm.status().topology();
      return known.switches() == reached.size()
          && known.adapters() == living.size()
          && known.activeLinks().values().stream().mapToInt(count -> count).sum() == links
          && cables.stream()
              .filter(cable -> cable.works() && reached.contains(cable.one.node()))
              .allMatch(cable -> cable.one.state() == PortInfo.ACTIVE)
          && sm.badLinks().stream().noneMatch(this::isWronglyUnusable)
          && living.stream()
              .allMatch(from -> living.stream().allMatch(to -> fabric.reaches(from, to.lid())));
    }

    private boolean isWronglyUnusable(LinkCondition link) {
      return link.use() == LinkCondition.Use.UNUSABLE
          && cables.stream()
              .anyMatch(
                  cable ->
                      cable.works()
                          && link.touches(
                              new CableEnd(cable.one.node().guid(), cable.one.number())));
    }

    private List<FakePort> livingHosts() {
      Set<FakeNode> reached = reachedSwitches();
      return hosts.stream()
          .filter(host -> !hung.contains(host) && reached.contains(host.peer().node()))
          .toList();
    }

    private Set<FakeNode> reachedSwitches() {
      Set<FakeNode> reached = new HashSet<>(Set.of(hosts.getFirst().peer().node()));
      for (int known = 0; known < reached.size(); ) {
        known = reached.size();
        for (Cable cable : cables) {
          if (cable.works()
              && (reached.contains(cable.one.node()) || reached.contains(cable.other.node()))) {
            reached.addAll(List.of(cable.one.node(), cable.other.node()));
          }
        }
      }
      return reached;
    }
  }
}
