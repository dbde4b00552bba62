package io.verbena.interop.fabric;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** An operator's opensm.conf, partitions.conf and QoS policy for some ports, made from a seed. */
final class SeededSmFiles {

  static final List<Long> SERVICE_IDS = List.of(0x1_7530L, 0x106_48caL, 0x106_0cbcL, 0x6234L);

  /** A port that the files may name. */
  record Port(String name, long guid) {}

  final Map<String, String> settings = new LinkedHashMap<>();
  final List<Integer> pKeys = new ArrayList<>(List.of(0x7fff));
  final String partitions;
  final String policy;

  private final Random random;
  private final List<Port> ports;

  SeededSmFiles(long seed, List<Port> ports) {
    random = new Random(new SplittableRandom(seed).nextLong());
    this.ports = ports;
    chooseSettings();
    // With allow_both_pkeys, OpenSM shows a group only to a port that has the limited key.
    partitions =
        allowsBoth()
            ? (partitions() + "Default=0x7fff : SELF;").replace(";", ", SELF=both;")
            : random.nextInt(8) == 0 ? "# No partitions yet.\n" : partitions();
    policy = random.nextInt(4) == 0 ? "" : policy();
  }

  private String oneOf(Object... choices) {
    return choices[random.nextInt(choices.length)].toString();
  }

  private String repeated(int least, int most, String separator, Supplier<String> item) {
    return Stream.generate(item).limit(random.nextInt(least, most + 1)).collect(joining(separator));
  }

  private String maybe(String text) {
    return random.nextBoolean() ? text : "";
  }

  private void maybeSet(String name, Object... values) {
    if (random.nextInt(3) == 0) {
      settings.put(name, oneOf(values));
    }
  }

  private void chooseSettings() {
    maybeSet("lmc", 1, 2);
    maybeSet("m_key", "0x1234abcd");
    if (settings.containsKey("m_key")) {
      settings.put("m_key_protection_level", oneOf(0, 1, 2));
      maybeSet("m_key_lease_period", 600);
    }
    maybeSet("subnet_prefix", "0xfe80000000000007", "0xfec0000000000001");
    maybeSet("sm_sl", 1);
    maybeSet("subnet_timeout", 16, 20);
    maybeSet("packet_life_time", "0x10", "0x14");
    maybeSet("head_of_queue_lifetime", "0x11", "0x14");
    maybeSet("leaf_head_of_queue_lifetime", "0x0f", "0x13");
    maybeSet("vl_stall_count", 3);
    maybeSet("leaf_vl_stall_count", 5);
    maybeSet("local_phy_errors_threshold", 2);
    maybeSet("overrun_errors_threshold", 15);
    maybeSet("max_op_vls", 1, 2, 3);
    maybeSet("force_link_speed", 0, 5);
    maybeSet("force_link_width", 0, 2);
    maybeSet("part_enforce", "in", "out", "off");
    maybeSet("allow_both_pkeys", "TRUE");
    maybeSet("consolidate_ipv6_snm_req", "TRUE");
    maybeSet("mcgroup_join_validation", "FALSE");
    maybeSet("qos_max_vls", 1, 2, 4);
    settings.put("qos", oneOf("TRUE", "TRUE", "TRUE", "FALSE"));
    for (String kind : List.of("qos_", "qos_ca_", "qos_swe_", "qos_sw0_")) {
      maybeSet(kind + "high_limit", 0, 6, 255);
      Supplier<String> weight = () -> random.nextInt(15) + ":" + random.nextInt(256);
      maybeSet(kind + "vlarb_high", repeated(1, 10, ",", weight));
      maybeSet(kind + "vlarb_low", repeated(1, 10, ",", weight));
      // VL15 drops an SL, and the managers need the first two.
      maybeSet(
          kind + "sl2vl", "0,3," + repeated(4, 14, ",", () -> oneOf(0, 1, 2, 5, 7, 9, 14, 15)));
    }
  }

  private Port port() {
    return ports.get(random.nextInt(ports.size()));
  }

  private String guid() {
    return "0x%016x".formatted(port().guid);
  }

  private String pKey() {
    return "0x%04x".formatted(pKeys.get(random.nextInt(pKeys.size())));
  }

  private String partitions() {
    StringBuilder text = new StringBuilder();
    text.append(
        maybe(
            "Default=0x7fff%s : ALL=%s, SELF=full;\n"
                .formatted(flags(), oneOf("full", "limited"))));
    for (int i = random.nextInt(1, 6); i > 0; i--) {
      int pKey = random.nextInt(1, 4) << 8 | random.nextInt(1, 40) << 2 | i % 4;
      if (pKeys.contains(pKey)) {
        continue;
      }
      pKeys.add(pKey);
      text.append(
          "p%x=0x%04x%s%s%s :\n%s  %s;\n"
              .formatted(
                  pKey,
                  pKey | random.nextInt(2) << 15,
                  flags(),
                  maybe(maybe(", indx0")),
                  maybe(", defmember=" + oneOf("full", "limited", "both")),
                  maybe("  mgid=ff15:1234::%x%s\n".formatted(pKey, maybe(", sl=2, Q_Key=0x77"))),
                  repeated(
                      1,
                      6,
                      ", ",
                      () ->
                          oneOf(guid(), guid(), guid(), "ALL", "ALL_CAS", "ALL_SWITCHES", "SELF")
                              + oneOf("", "=full", "=full", "=limited", "=both"))));
    }
    return text.toString();
  }

  private String flags() {
    return oneOf(", ipoib", ", ipoib", "")
        + maybe(", mtu=" + oneOf(3, 5))
        + maybe(", rate=" + oneOf(2, 6, 7))
        + maybe(", sl=" + random.nextInt(4))
        + maybe(maybe(", TClass=8, FlowLabel=0x33"));
  }

  private String policy() {
    String ulps =
        "qos-ulps\n  default : %d\n%s\nend-qos-ulps\n"
            .formatted(
                random.nextInt(4),
                repeated(0, 5, "\n", () -> "  " + ulp() + " : " + random.nextInt(8)));
    if (random.nextInt(3) == 0) {
      return ulps;
    }
    StringBuilder text = new StringBuilder("port-groups\n");
    for (int i = 0; i < 3; i++) {
      text.append(
          "port-group\n name: Group %d\n%s\nend-port-group\n"
              .formatted(i, repeated(1, 2, "\n", this::groupMembers)));
    }
    text.append("end-port-groups\nqos-levels\n");
    for (String name : List.of("DEFAULT", "Gold", "Silver")) {
      text.append("qos-level\n name: %s\n sl: %d\n".formatted(name, random.nextInt(6)))
          .append(maybe(" mtu-limit: " + oneOf(2, 4) + "\n"))
          .append(maybe(" rate-limit: " + oneOf(3, 5, 16) + "\n"))
          .append(maybe(" packet-life: " + oneOf(8, 20) + "\n"))
          .append(maybe(maybe(" pkey: " + pKey() + ", " + pKey() + "\n")))
          .append("end-qos-level\n");
    }
    text.append("end-qos-levels\nqos-match-rules\n");
    for (int i = random.nextInt(1, 5); i > 0; i--) {
      text.append("qos-match-rule\n use: rule %d\n".formatted(i))
          .append(maybe(" source: Group " + random.nextInt(3) + "\n"))
          .append(maybe(" destination: Group " + random.nextInt(3) + ", group 0\n"))
          .append(
              oneOf(
                  "",
                  " qos-class: 7-9,11\n",
                  " service-id: 0x10000-0x1ffff\n",
                  " pkey: " + pKey() + "\n"))
          .append(" qos-level-name: %s\nend-qos-match-rule\n".formatted(oneOf("Gold", "silver")));
    }
    return text.append("end-qos-match-rules\n").append(maybe(ulps)).toString();
  }

  private String groupMembers() {
    long guid = port().guid;
    return oneOf(
        " port-guid: " + guid() + ", " + guid(),
        " port-guid: 0x%x-0x%x".formatted(guid, guid + 0x200),
        " port-name: " + port().name + "/P1",
        " pkey: " + pKey(),
        " partition: p%x".formatted(pKeys.getLast()),
        " node-type: " + oneOf("CA", "SWITCH", "SELF", "ALL"));
  }

  private String ulp() {
    return oneOf(
        "sdp",
        "sdp, port-num 30000",
        "rds",
        "iser",
        "iser, port-num 3000-4000",
        "any, service-id 0x6234",
        "any, pkey " + pKey(),
        "srp, target-port-guid " + guid(),
        "any, source-port-guid " + guid(),
        "any, source-target-port-guid " + guid() + "," + guid() + "," + guid());
  }

  boolean allowsBoth() {
    return settings.containsKey("allow_both_pkeys");
  }

  long prefix() {
    return Long.parseUnsignedLong(
        settings.getOrDefault("subnet_prefix", "0xfe80000000000000").substring(2), 16);
  }

  /** Writes the files into a directory, and returns the one to give with {@code -F}. */
  Path write(Path directory) throws IOException {
    List<String> lines = new ArrayList<>();
    settings.forEach((name, value) -> lines.add(name + " " + value));
    lines.add(
        "partition_config_file "
            + Files.writeString(directory.resolve("partitions.conf"), partitions));
    Path policyFile = directory.resolve("qos-policy.conf");
    lines.add(
        "qos_policy_file " + (policy.isEmpty() ? "(null)" : Files.writeString(policyFile, policy)));
    return Files.write(directory.resolve("opensm.conf"), lines);
  }

  @Override
  public String toString() {
    return settings + "\n" + partitions + policy;
  }
}
