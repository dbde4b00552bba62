package io.verbena.interop.fabric;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.GuidInfoRecord;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.packet.mad.SaRecordLayout;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The output of subnet-dump as named facts. It leaves out only what the manual lists as meant to
 * differ from OpenSM, and counters.
 */
final class SubnetFacts {
  private static final HexFormat HEX = HexFormat.of();

  /** Each manager numbers the ports of a new subnet in its own order. */
  private static final Set<String> LIDS =
      Set.of("LID", "MasterSMLID", "SLID", "DLID", "LinearFDBTop", "MulticastFDBTop", "MLID");

  private static final Set<String> HISTORY =
      Set.of("M_KeyViolations", "PortStateChange", "ClientReregister");

  /** Verbena fills these in, where OpenSM leaves zeros. */
  private static final Pattern FILLED_IN =
      Pattern.compile("path.* ServiceID56LSB|(solicited|group ff12601b).* (Scope|PacketLifeTime)");

  private final Map<String, String> facts = new TreeMap<>();

  static Map<String, String> parse(String dump) {
    SubnetFacts all = new SubnetFacts();
    for (String line : dump.lines().toList()) {
      List<String> words = List.of(line.split(" ", -1));
      byte[] bytes = HEX.parseHex(words.getLast());
      if (words.getFirst().equals("sa")) {
        all.response(words.get(1), bytes);
      } else {
        all.attribute(
            words.get(1) + " port " + words.get(2),
            Integer.parseInt(words.get(3)),
            words.get(4),
            bytes);
      }
    }
    all.facts.keySet().removeIf(fact -> FILLED_IN.matcher(fact).matches());
    return all.facts;
  }

  private void attribute(String port, int attribute, String modifier, byte[] data) {
    switch (attribute) {
      case SmpFields.PORT_INFO -> fields(port, PortInfo.LAYOUT.fields(), data);
      case SmpFields.SWITCH_INFO -> fields(port, SwitchInfo.LAYOUT.fields(), data);
      case SmpFields.PKEY_TABLE -> facts.put(port + " P_Keys", pKeys(data, !modifier.equals("0")));
      default ->
          facts.put(
              "%s attribute 0x%x modifier 0x%s".formatted(port, attribute, modifier),
              HEX.formatHex(data).replaceFirst("(0000)+$", ""));
    }
  }

  /** Order means nothing on a switch's external port. OpenSM may leave index 0 empty. */
  private static String pKeys(byte[] data, boolean external) {
    List<String> keys =
        new ArrayList<>(
            ByteBuffer.wrap(data).asCharBuffer().chars().mapToObj(Integer::toHexString).toList());
    if (external) {
      Collections.sort(keys);
    } else if (keys.getFirst().equals("0") && keys.contains("7fff")) {
      Collections.swap(keys, 0, keys.indexOf("7fff"));
    }
    return String.join(",", keys).replaceFirst("(,0)+$", "");
  }

  private void fields(String subject, List<MadField> fields, byte[] data) {
    for (MadField field : fields) {
      if (!LIDS.contains(field.name()) && !HISTORY.contains(field.name())) {
        facts.put(subject + " " + field.name(), text(field, data));
      }
    }
  }

  private static String text(MadField field, byte[] data) {
    return field.bits() > Long.SIZE
        ? HEX.formatHex(field.getBytes(data))
        : Long.toHexString(field.getLong(data));
  }

  private void response(String label, byte[] mad) {
    int status = Mad.STATUS.get(mad);
    facts.put(label + " status", Integer.toHexString(status));
    if (status != 0) {
      return;
    }
    SaRecordLayout layout =
        Stream.of(PathRecord.LAYOUT, McMemberRecord.LAYOUT, GuidInfoRecord.LAYOUT)
            .filter(each -> each.attributeId() == Mad.ATTRIBUTE_ID.get(mad))
            .findAny()
            .orElseThrow();
    List<MadField> fields =
        layout.components().stream()
            .filter(component -> component.kind() != SaComponent.Kind.RESERVED)
            .map(SaComponent::field)
            .toList();
    if (Mad.METHOD.get(mad) != (SaFields.METHOD_GET_TABLE | Mad.RESPONSE)) {
      fields(label, fields, Arrays.copyOfRange(mad, SaFields.DATA_OFFSET, mad.length));
      return;
    }
    Map<Integer, Set<String>> byMlid = new HashMap<>();
    int stride = 8 * SaFields.ATTRIBUTE_OFFSET.get(mad);
    for (int at = SaFields.DATA_OFFSET; stride > 0 && at + stride <= mad.length; at += stride) {
      byte[] record = Arrays.copyOfRange(mad, at, at + stride);
      String group = "group " + text(McMemberRecord.MGID.field(), record);
      fields(group, fields, record);
      byMlid.computeIfAbsent(McMemberRecord.MLID.get(record), _ -> new TreeSet<>()).add(group);
    }
    byMlid
        .values()
        .forEach(
            groups ->
                groups.forEach(
                    group -> facts.put(group + " shares its MLID with", groups.toString())));
  }
}
