package io.verbena.sm.settings;

import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.subnet.SubnetPort;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.TextFile;
import io.verbena.sm.topology.NodeType;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;

/** The QoS policy file: the level of each path is that of the first rule that its request meets. */
public record QosPolicy(List<Rule> rules) {
  public static final QosPolicy NONE = new QosPolicy(List.of());

  /** A number that a level or a request leaves open. */
  public static final int ANY = -1;

  /**
   * What a path is given. MTU and rate are SA codes.
   *
   * @param pKeys the partitions that it may be in; none for any
   */
  public record Level(int sl, int mtuLimit, int rateLimit, int packetLife, NumberRanges pKeys) {
    /** The level of all paths if there is no policy. */
    static final Level OPEN = ofSl(ANY);

    static Level ofSl(int sl) {
      return new Level(sl, ANY, ANY, ANY, NumberRanges.NONE);
    }
  }

  /** What a request for a path says of itself, and the port of the subnet manager. */
  public record Request(
      SubnetPort source,
      SubnetPort destination,
      SubnetPort smPort,
      int pKey,
      int qosClass,
      OptionalLong serviceId) {}

  /**
   * The ports that any of these cover.
   *
   * @param names each is {@code DESCRIPTION/Pn}
   */
  record PortGroup(
      NumberRanges guids,
      Set<String> names,
      NumberRanges pKeys,
      Set<NodeType> types,
      boolean self) {
    static PortGroup ofGuids(NumberRanges guids) {
      return new PortGroup(guids, Set.of(), NumberRanges.NONE, Set.of(), false);
    }

    boolean contains(SubnetPort port, SubnetPort smPort) {
      return guids.contains(port.guid())
          || (self && port.equals(smPort))
          || types.contains(NodeType.of(port.node().get(NodeInfo.NODE_TYPE)))
          || (!names.isEmpty() && isNamed(port))
          || (!pKeys.isEmpty() && isMember(port));
    }

    /** Any port of a switch stands for the switch. */
    private boolean isNamed(SubnetPort port) {
      String node = SubnetNode.printable(port.node().description()) + "/P";
      return port.node().ports().stream()
          .anyMatch(named -> named.endPort().equals(port) && names.contains(node + named.number()));
    }

    private boolean isMember(SubnetPort port) {
      return CharBuffer.wrap(port.pkeys())
          .chars()
          .map(key -> key & ~Partition.FULL_MEMBER_BIT)
          .anyMatch(key -> key != 0 && pKeys.contains(key));
    }
  }

  /** A request must meet each criterion that is not empty. */
  record Rule(
      List<PortGroup> sources,
      List<PortGroup> destinations,
      NumberRanges pKeys,
      NumberRanges qosClasses,
      NumberRanges serviceIds,
      Level level) {
    boolean matches(Request request) {
      return admits(pKeys, request.pKey == ANY ? ANY : request.pKey & ~Partition.FULL_MEMBER_BIT)
          && admits(qosClasses, request.qosClass)
          && (serviceIds.isEmpty() || request.serviceId.stream().anyMatch(serviceIds::contains))
          && admits(sources, request.source, request.smPort)
          && admits(destinations, request.destination, request.smPort);
    }

    private static boolean admits(NumberRanges ranges, int value) {
      return ranges.isEmpty() || (value != ANY && ranges.contains(value));
    }

    private static boolean admits(List<PortGroup> groups, SubnetPort port, SubnetPort smPort) {
      return groups.isEmpty() || groups.stream().anyMatch(group -> group.contains(port, smPort));
    }
  }

  /** Reads a qos-policy.conf. One that is absent or has only comments is no policy. */
  public static QosPolicy read(Path file, Partitions partitions, Consumer<String> warnings)
      throws BadFileException {
    List<NumberedLine> lines = TextFile.statementsIfAny(file);
    if (Files.notExists(file) && !InstalledFiles.isUsual(file)) {
      warnings.accept(file + ": no such file, so there is no QoS policy");
    }
    return lines.isEmpty() ? NONE : new QosPolicyParser(partitions, warnings).parse(file, lines);
  }

  public Level level(Request request) {
    for (Rule rule : rules) {
      if (rule.matches(request)) {
        return rule.level;
      }
    }
    return Level.OPEN;
  }
}
