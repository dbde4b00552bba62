package io.verbena.interop.fabric;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.fabric.SeededSmFiles.Port;
import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;

/**
 * The same files give the same subnet. Two hosts each run the same soft fabric, one for OpenSM and
 * one for Verbena, and a program on libibumad reads both back.
 */
@OnTwoHosts
@Timeout(value = 20, unit = TimeUnit.MINUTES)
@Tag("long")
class SameAsOpenSmTest {
  private static final int SEEDS = 30;
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  /**
   * Every so often, {@code sm check} must also find that a takeover from OpenSM changes nothing.
   */
  private static final int SEEDS_PER_CHECK = 6;

  private static final Pattern NODE =
      Pattern.compile("\"name\":\"([^\"]+)\",\"type\":\"(\\w+)\".*?\"port_guid\":\"0x(\\w+)\"");

  @BeforeAll
  static void compile(TwoHosts hosts) {
    List.of(hosts.a(), hosts.b()).forEach(host -> host.compile("subnet-dump", "gcc -libumad"));
  }

  /** Each seed has a subnet of its own in the one fabric, which saves starting a JVM for it. */
  @Test
  void seededFilesGiveTheSameSubnet(TwoHosts hosts) throws IOException {
    int first = Integer.getInteger("verbena.seed", 0);
    int count =
        Integer.getInteger("verbena.seeds", System.getProperty("verbena.seed") == null ? SEEDS : 1);
    List<Integer> seeds = IntStream.range(first, first + count).boxed().toList();
    String topology = seeds.stream().map(SameAsOpenSmTest::subnet).collect(joining());
    compare(hosts, topology, seeds, seed -> "s" + seed + "-");
  }

  /** These take minutes, so they run only with {@code -Dverbena.fabrics=all}, or a file's name. */
  @TestFactory
  Stream<DynamicTest> realFabricsComeUpTheSame(TwoHosts hosts) throws IOException {
    String chosen = System.getProperty("verbena.fabrics");
    if (chosen == null) {
      return Stream.of();
    }
    List<Path> files;
    try (Stream<Path> all = Files.list(Checkout.ROOT.resolve("../shared/data/fabrics"))) {
      files = all.filter(file -> file.toString().contains(".ibnetdiscover")).sorted().toList();
    }
    return files.stream()
        .filter(file -> chosen.equals("all") || file.endsWith(chosen))
        .map(
            file ->
                DynamicTest.dynamicTest(
                    file.getFileName().toString(),
                    () ->
                        compare(
                            hosts,
                            Files.readString(file),
                            List.of(SEEDS + files.indexOf(file)),
                            _ -> "")));
  }

  /** Two leaves with two hosts each, under a spine. */
  private static String subnet(int seed) {
    StringBuilder text = new StringBuilder("Switch 2 \"@S\"\n[1] \"@L0\"[3]\n[2] \"@L1\"[3]\n\n");
    for (int leaf = 0; leaf < 2; leaf++) {
      text.append(
          "Switch 4 \"@L%d\"\n[1] \"@H%d\"[1]\n[2] \"@H%d\"[1]\n[3] \"@S\"[%d]\n\n"
              .formatted(leaf, 2 * leaf, 2 * leaf + 1, leaf + 1));
    }
    for (int host = 0; host < 4; host++) {
      text.append(
          "caguid=0x%x\nHca 1 \"@H%d\"\n[1] \"@L%d\"[%d]\n\n"
              .formatted(
                  0x2c9_0000_0000L + ((long) seed << 16) + (host << 8),
                  host,
                  host / 2,
                  host % 2 + 1));
    }
    return text.toString().replace("@", "s" + seed + "-");
  }

  private static void compare(
      TwoHosts hosts, String topology, List<Integer> seeds, IntFunction<String> prefix)
      throws IOException {
    Files.writeString(hosts.a().home().resolve("compared.net"), topology);
    Files.writeString(hosts.b().home().resolve("compared.net"), topology);
    try (RunningFabric theirs = RunningFabric.on(hosts.a(), "compared.net", "--no-sm");
        RunningFabric ours = RunningFabric.on(hosts.b(), "compared.net", "--no-sm")) {
      List<MatchResult> nodes = NODE.matcher(ours.command("nodes", "--json")).results().toList();
      List<String> failures = new ArrayList<>();
      for (int seed : seeds) {
        List<Port> ports =
            nodes.stream()
                .filter(node -> node.group(1).startsWith(prefix.apply(seed)))
                .sorted(Comparator.comparing(node -> node.group(2)))
                .map(node -> new Port(node.group(1), HexFormat.fromHexDigitsToLong(node.group(3))))
                .toList();
        String manager = ports.getFirst().name();
        compare(seed, ports, theirs.node(manager), ours.node(manager)).ifPresent(failures::add);
        endPrograms(hosts);
      }

      assertThat(failures).isEmpty();
    } finally {
      endPrograms(hosts);
    }
  }

  private static void endPrograms(TwoHosts hosts) {
    hosts.a().endPrograms();
    hosts.b().endPrograms();
  }

  private static void awaitUp(Host.Program manager, int times) {
    RunningProgram.patiently()
        .atMost(PATIENCE)
        .until(
            () ->
                !manager.isAlive()
                    || manager
                            .output()
                            .lines()
                            .filter(line -> line.matches(".* SUBNET UP.*"))
                            .count()
                        >= times);
    assertThat(manager.isAlive()).as(manager.output()).isTrue();
  }

  /** What differs, if anything does. */
  private static Optional<String> compare(int seed, List<Port> ports, Node theirs, Node ours)
      throws IOException {
    SeededSmFiles files = new SeededSmFiles(seed, ports);
    List<String> requests = SeededSaRequests.of(seed, files, ports);
    Path theirFiles = write(theirs, seed, files, requests);
    Path ourFiles = write(ours, seed, files, requests);
    Host.Program opensm =
        theirs.start(command(theirFiles, "stdbuf -oL /usr/sbin/opensm -d2 -f stdout"));
    Host.Program verbena = ours.start(command(ourFiles, ours.host().executable() + " sm"));

    awaitUp(opensm, 1);
    if (files.settings.containsKey("max_op_vls")) {
      // OpenSM fits the QoS tables to it only in its second sweep.
      opensm.hangUp();
      awaitUp(opensm, 2);
    }
    awaitUp(verbena, 1);
    List<String> differences = new ArrayList<>();
    if (seed % SEEDS_PER_CHECK == 0) {
      String check =
          theirs
              .start(command(theirFiles, theirs.host().executable() + " sm check"))
              .awaitEnd(PATIENCE)
              .output();
      // OpenSM's routes may have a credit loop, which a takeover is meant to remove.
      boolean onlyLoop =
          check.contains("have a credit loop")
              && check.contains("Nothing else would change")
              && check
                  .lines()
                  .filter(line -> line.endsWith(" would change"))
                  .allMatch(line -> line.startsWith("Forwarding table"));
      if (!onlyLoop && !check.contains("No port or table would change")) {
        differences.add(check);
      }
    }
    Map<String, String> expected = dump(theirs, theirFiles, files);
    Map<String, String> actual = dump(ours, ourFiles, files);
    assertThat(expected).containsKeys("set-alias GUID1", "groups status").hasSizeGreaterThan(1000);
    Stream.concat(expected.keySet().stream(), actual.keySet().stream())
        .distinct()
        .filter(fact -> !Objects.equals(expected.get(fact), actual.get(fact)))
        .map(
            fact ->
                "%s: OpenSM %s, Verbena %s".formatted(fact, expected.get(fact), actual.get(fact)))
        .forEach(differences::add);
    return differences.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "-Dverbena.seed=%d%n%s%nThe files: %s"
                .formatted(seed, String.join("\n", differences), files));
  }

  private static Path write(Node node, int seed, SeededSmFiles files, List<String> requests)
      throws IOException {
    Path directory = Files.createTempDirectory(node.host().home(), "seed" + seed);
    Files.setAttribute(directory, "unix:uid", Files.getAttribute(node.host().home(), "unix:uid"));
    Files.write(directory.resolve("requests"), requests);
    return files.write(directory);
  }

  private static String command(Path settings, String manager) {
    Path directory = settings.getParent();
    return "env OSM_CACHE_DIR=%s OSM_TMP_DIR=%s %s -F %s"
        .formatted(directory, directory, manager, settings);
  }

  private static Map<String, String> dump(Node node, Path settings, SeededSmFiles files) {
    String key = files.settings.getOrDefault("m_key", "0");
    ProcessResult dump =
        node.start("./subnet-dump " + key + " " + settings.resolveSibling("requests"))
            .awaitEnd(PATIENCE);
    assertThat(dump.status()).as(dump.output().lines().reduce("", (_, last) -> last)).isZero();
    return SubnetFacts.parse(dump.output());
  }
}
