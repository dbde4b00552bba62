package io.verbena.sm.check;

import static java.util.Objects.requireNonNull;

import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.routing.AdoptedRouting;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.text.TextFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * What would happen if a subnet manager took a live subnet over. The manager's own sweep finds out,
 * on a {@link DryRunPort} and with a copy of its cache.
 *
 * @param self this manager, as it would describe itself
 * @param managers the managers that run on other ports
 * @param ignored those of them that have another SM_Key, and so take no part in the election
 * @param routes what becomes of the routes that the switches have
 * @param warnings what the manager would log as such
 */
public record TakeoverCheck(
    SmDescription self,
    List<SmDescription> managers,
    List<SmDescription> ignored,
    int switches,
    int adapterPorts,
    String routes,
    List<SubnetChange> changes,
    List<String> warnings) {
  private static final List<String> CACHED = List.of("guid2lid", "guid2mkey", "verbena-drained");

  /** The port stays the caller's to close. */
  public static TakeoverCheck run(MadPort port, SmConfiguration configuration, Path cache)
      throws IOException {
    Path copy = Files.createTempDirectory("verbena-sm-check");
    try {
      for (String name : CACHED) {
        if (!Files.notExists(cache.resolve(name))) {
          Files.write(copy.resolve(name), TextFile.bytes(cache.resolve(name)));
        }
      }
      return sweep(new DryRunPort(port), configuration, copy, new Log(copy, cache));
    } finally {
      try (Stream<Path> files = Files.walk(copy)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    }
  }

  private static TakeoverCheck sweep(
      DryRunPort port, SmConfiguration configuration, Path cache, Log log) throws IOException {
    Subnet subnet;
    try (SubnetManager manager = new SubnetManager(port, configuration, cache, log)) {
      manager.runOnce();
      subnet = requireNonNull(manager.subnet());
    }
    int switches = (int) subnet.nodes().stream().filter(SubnetNode::isSwitch).count();
    return new TakeoverCheck(
        new SmDescription(port.guid(), configuration.get(SmSetting.SM_PRIORITY), SmState.MASTER, 0),
        port.managers(),
        port.ignoredWith(configuration.get(SmSetting.SM_KEY)),
        switches,
        subnet.endPorts().size() - switches,
        log.routes,
        SubnetChanges.of(port.writes(), subnet),
        List.copyOf(log.warnings));
  }

  /** The manager that would be master in this one's place, for as long as it runs. */
  public Optional<SmDescription> superior() {
    return managers.stream()
        .filter(other -> !ignored.contains(other))
        .filter(other -> other.state() != SmState.NOT_ACTIVE && other.outranks(self))
        .reduce((one, other) -> one.outranks(other) ? one : other);
  }

  private static final class Log implements OperatorLog {
    private final Path copy;
    private final Path cache;
    private final Queue<String> warnings = new ConcurrentLinkedQueue<>();
    private volatile String routes = "No switch has a forwarding table yet.";

    Log(Path copy, Path cache) {
      this.copy = copy;
      this.cache = cache;
    }

    @Override
    public void info(String message) {
      if (message.startsWith(AdoptedRouting.SUBJECT)) {
        routes = message;
      }
    }

    @Override
    public void warn(String message) {
      warnings.add(PrintableText.of(message.replace(copy.toString(), cache.toString())));
    }
  }
}
