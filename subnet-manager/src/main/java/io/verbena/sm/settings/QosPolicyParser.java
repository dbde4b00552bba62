package io.verbena.sm.settings;

import static io.verbena.sm.settings.NumberRanges.NONE;

import io.verbena.sm.settings.QosPolicy.Level;
import io.verbena.sm.settings.QosPolicy.PortGroup;
import io.verbena.sm.settings.QosPolicy.Rule;
import io.verbena.sm.settings.QosPolicySection.Field;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.NodeType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes a {@link QosPolicy} of the file's sections. Names are compared without regard to case. */
final class QosPolicyParser {
  // A service ID of these ULPs ends in their TCP port.
  private static final long SDP_SERVICES = 0x1_0000;
  private static final long RDMA_CM_SERVICES = 0x106_0000;
  private static final int RDS_PORT = 18634;
  private static final int ISER_PORT = 3260;

  private static final Pattern ULP = Pattern.compile("(\\w+)(?:\\s*,\\s*([a-z-]+)\\s*(.*))?");
  private static final Pattern PORT_NAME = Pattern.compile("(.+)/[Pp]0*(\\d+)");

  private final Partitions partitions;
  private final Consumer<String> warnings;
  private final Map<String, PortGroup> groups = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, Level> levels = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  QosPolicyParser(Partitions partitions, Consumer<String> warnings) {
    this.partitions = partitions;
    this.warnings = warnings;
  }

  QosPolicy parse(Path file, List<NumberedLine> lines) throws BadFileException {
    QosPolicySection all = QosPolicySection.parse(lines);
    // OpenSM sets nothing by qos-setup either.
    all.allow(
        List.of("port-groups", "qos-levels", "qos-match-rules", "qos-ulps", "qos-setup"),
        List.of());
    for (QosPolicySection group : entries(all, "port-group")) {
      groups.putIfAbsent(group.required("name").value(), group(group));
    }
    for (QosPolicySection level : entries(all, "qos-level")) {
      levels.putIfAbsent(level.required("name").value(), level(level));
    }
    List<Rule> rules = new ArrayList<>();
    for (QosPolicySection rule : entries(all, "qos-match-rule")) {
      rules.add(rule(rule));
    }
    Level ulpDefault = null;
    for (QosPolicySection ulps : all.sections("qos-ulps")) {
      if (!ulps.sections().isEmpty()) {
        throw ulps.sections().getFirst().line().bad("expected a ULP, a ':' and its SL");
      }
      for (Field ulp : ulps.fields()) {
        Level level = Level.ofSl(number(ulp, 0, 15));
        if (ulp.key().equals("default")) {
          ulpDefault = level;
        } else {
          rules.add(ulp.parse(_ -> ulpRule(ulp.key(), level)));
        }
      }
    }
    Level fallback = levels.getOrDefault("default", ulpDefault);
    if (fallback == null) {
      throw new BadFileException(
          file, "it needs a qos-level named DEFAULT, or 'default : SL' in qos-ulps");
    }
    rules.add(new Rule(List.of(), List.of(), NONE, NONE, NONE, fallback));
    return new QosPolicy(List.copyOf(rules));
  }

  /** The sections of this name, which are inside those of its plural. */
  private static List<QosPolicySection> entries(QosPolicySection all, String name)
      throws BadFileException {
    List<QosPolicySection> entries = new ArrayList<>();
    for (QosPolicySection list : all.sections(name + "s")) {
      list.allow(List.of(name), List.of());
      entries.addAll(list.sections());
    }
    return entries;
  }

  private PortGroup group(QosPolicySection group) throws BadFileException {
    group.allow(
        List.of(),
        List.of("name", "use", "port-guid", "port-name", "pkey", "partition", "node-type"));
    Set<String> names = new HashSet<>();
    for (Field field : group.fields("port-name")) {
      for (String name : field.items()) {
        Matcher parts = PORT_NAME.matcher(name);
        if (!parts.matches()) {
          throw field.line().bad(PrintableText.quoted(name) + " is not DESCRIPTION/Pn");
        }
        names.add(parts.group(1) + "/P" + parts.group(2));
      }
    }
    Set<NodeType> types = EnumSet.noneOf(NodeType.class);
    boolean self = false;
    for (Field field : group.fields("node-type")) {
      for (String type : field.items()) {
        switch (type.toUpperCase(Locale.ROOT)) {
          case "CA" -> types.add(NodeType.CA);
          case "SWITCH" -> types.add(NodeType.SWITCH);
          case "ROUTER" -> types.add(NodeType.ROUTER);
          case "ALL" -> types.addAll(EnumSet.allOf(NodeType.class));
          case "SELF" -> self = true;
          default ->
              throw field
                  .line()
                  .bad(PrintableText.quoted(type) + " is not CA, SWITCH, ROUTER, ALL or SELF");
        }
      }
    }
    return new PortGroup(
        ranges(group, "port-guid", CStyleNumbers::guid),
        names,
        ranges(group, "pkey", QosPolicyParser::pKey).and(namedPartitions(group)),
        types,
        self);
  }

  private NumberRanges namedPartitions(QosPolicySection group) {
    NumberRanges pKeys = NONE;
    for (Field field : group.fields("partition")) {
      for (String name : field.items()) {
        Optional<Partition> found =
            partitions.all().stream().filter(known -> known.name().equals(name)).findFirst();
        if (found.isPresent()) {
          pKeys = pKeys.and(NumberRanges.of(found.get().pKey(), found.get().pKey()));
        } else {
          warnings.accept(
              field.line().remark("no partition is named " + PrintableText.quoted(name)));
        }
      }
    }
    return pKeys;
  }

  private static Level level(QosPolicySection level) throws BadFileException {
    // OpenSM chooses no path by path-bits either.
    level.allow(
        List.of(),
        List.of(
            "name", "use", "sl", "mtu-limit", "rate-limit", "packet-life", "pkey", "path-bits"));
    return new Level(
        number(level.required("sl"), 0, 15),
        number(level.optional("mtu-limit"), 1, 5),
        number(level.optional("rate-limit"), 2, 25),
        number(level.optional("packet-life"), 0, 63),
        ranges(level, "pkey", QosPolicyParser::pKey));
  }

  private Rule rule(QosPolicySection rule) throws BadFileException {
    rule.allow(
        List.of(),
        List.of(
            "use", "source", "destination", "pkey", "qos-class", "service-id", "qos-level-name"));
    return new Rule(
        groups(rule, "source"),
        groups(rule, "destination"),
        ranges(rule, "pkey", QosPolicyParser::pKey),
        ranges(rule, "qos-class", text -> CStyleNumbers.between(0, 0xfff, text)),
        ranges(rule, "service-id", CStyleNumbers::unsigned),
        rule.required("qos-level-name").parse(name -> named(levels, "qos-level", name)));
  }

  private List<PortGroup> groups(QosPolicySection rule, String key) throws BadFileException {
    List<PortGroup> found = new ArrayList<>();
    for (Field field : rule.fields(key)) {
      for (String name : field.items()) {
        found.add(field.parse(_ -> named(groups, "port-group", name)));
      }
    }
    return found;
  }

  private static <T> T named(Map<String, T> known, String kind, String name) {
    T found = known.get(name);
    if (found == null) {
      throw new IllegalArgumentException("no " + kind + " is named " + PrintableText.quoted(name));
    }
    return found;
  }

  /** Reads what is left of the colon, such as {@code iser, port-num 900}. */
  private static Rule ulpRule(String text, Level level) {
    Matcher parts = ULP.matcher(text);
    String kind = !parts.matches() ? "" : parts.group(1);
    String list = "";
    if (parts.matches() && parts.group(2) != null) {
      kind += " " + parts.group(2);
      list = parts.group(3);
    }
    return switch (kind) {
      case "sdp" -> byService(NumberRanges.of(SDP_SERVICES, SDP_SERVICES + 0xffff), level);
      case "rds" -> byPort(RDMA_CM_SERVICES, Integer.toString(RDS_PORT), level);
      case "iser" -> byPort(RDMA_CM_SERVICES, Integer.toString(ISER_PORT), level);
      case "sdp port-num" -> byPort(SDP_SERVICES, list, level);
      case "rds port-num", "iser port-num" -> byPort(RDMA_CM_SERVICES, list, level);
      case "any service-id" -> byService(NumberRanges.parse(list, CStyleNumbers::unsigned), level);
      case "ipoib" -> byPKey(Integer.toString(Partition.DEFAULT_P_KEY), level);
      case "ipoib pkey", "any pkey" -> byPKey(list, level);
      case "srp target-port-guid", "any target-port-guid" ->
          new Rule(List.of(), ports(list), NONE, NONE, NONE, level);
      case "any source-port-guid" -> new Rule(ports(list), List.of(), NONE, NONE, NONE, level);
      case "any source-target-port-guid" ->
          new Rule(ports(list), ports(list), NONE, NONE, NONE, level);
      default ->
          throw new IllegalArgumentException(
              "expected default, sdp, rds, iser or ipoib, or a ULP and a criterion, as in"
                  + " 'any, service-id 0x1234'");
    };
  }

  private static Rule byService(NumberRanges serviceIds, Level level) {
    return new Rule(List.of(), List.of(), NONE, NONE, serviceIds, level);
  }

  private static Rule byPort(long services, String ports, Level level) {
    return byService(
        NumberRanges.parse(ports, port -> services + CStyleNumbers.between(0, 0xffff, port)),
        level);
  }

  private static Rule byPKey(String list, Level level) {
    return new Rule(
        List.of(), List.of(), NumberRanges.parse(list, QosPolicyParser::pKey), NONE, NONE, level);
  }

  private static List<PortGroup> ports(String guids) {
    return List.of(PortGroup.ofGuids(NumberRanges.parse(guids, CStyleNumbers::guid)));
  }

  private static long pKey(String text) {
    return CStyleNumbers.between(0, 0xffff, text) & ~Partition.FULL_MEMBER_BIT;
  }

  private static int number(@Nullable Field field, int least, int most) throws BadFileException {
    return field == null
        ? QosPolicy.ANY
        : field.parse(text -> (int) CStyleNumbers.between(least, most, text));
  }

  private static NumberRanges ranges(
      QosPolicySection section, String key, ToLongFunction<String> number) throws BadFileException {
    NumberRanges all = NONE;
    for (Field field : section.fields(key)) {
      all = all.and(field.parse(text -> NumberRanges.parse(text, number)));
    }
    return all;
  }
}
