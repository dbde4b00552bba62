package io.verbena.sm.check;

import static java.util.stream.Collectors.joining;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.check.DryRunPort.Place;
import io.verbena.sm.check.DryRunPort.Write;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.subnet.SubnetPort;
import io.verbena.sm.text.PrintableText;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Puts the writes of a dry run into an operator's words. What every new master changes is left out:
 * MasterSMLID, and the multicast tables, which follow the hosts' new joins.
 */
final class SubnetChanges {
  private static final int PKEYS_PER_BLOCK = 32;
  private static final int LIDS_PER_BLOCK = 64;
  private static final List<String> STATES = List.of("0", "DOWN", "INIT", "ARMED", "ACTIVE");

  /** The fields of PortInfo that are secret, that any master changes, or that the port does. */
  private static final Set<MadField> UNSAID =
      Set.of(
          PortInfo.M_KEY,
          PortInfo.MASTER_SM_LID,
          PortInfo.CAPABILITY_MASK,
          PortInfo.LOCAL_PORT_NUM,
          PortInfo.M_KEY_VIOLATIONS,
          PortInfo.P_KEY_VIOLATIONS,
          PortInfo.Q_KEY_VIOLATIONS);

  private final Subnet subnet;
  private final List<SubnetChange> changes = new ArrayList<>();
  private final Map<SubnetNode, Integer> movedEntries = new LinkedHashMap<>();

  private SubnetChanges(Subnet subnet) {
    this.subnet = subnet;
  }

  static List<SubnetChange> of(Map<Place, Write> writes, Subnet subnet) {
    SubnetChanges all = new SubnetChanges(subnet);
    writes.forEach(all::add);
    all.movedEntries.forEach(
        (node, count) ->
            all.changes.add(
                new SubnetChange(
                    "Forwarding table", node.toString(), "as found", count + " entries differ")));
    return all.changes.stream().distinct().toList();
  }

  private void add(Place place, Write write) {
    SubnetPort entry = follow(place.route());
    int modifier = place.modifier();
    switch (place.attribute()) {
      case SmpFields.PORT_INFO -> portInfo(name(place, entry, modifier), write);
      case SmpFields.SWITCH_INFO ->
          field(name(place, entry, 0), write, SwitchInfo.LIFE_TIME_VALUE, Long::toString);
      case SmpFields.PKEY_TABLE -> {
        // Only the switch itself indexes the table of one of its external ports.
        boolean ordered = modifier >>> 16 == 0;
        int first = (modifier & 0xFFFF) * PKEYS_PER_BLOCK;
        note(
            ordered ? "P_Key table" : "P_Keys that a switch admits",
            name(place, entry, modifier >>> 16) + (first == 0 ? "" : ", from index " + first),
            write,
            data -> pkeys(data, ordered));
      }
      case SmpFields.SL_TO_VL_TABLE ->
          note("SL-to-VL table", name(place, entry, modifier & 0xFF), write, SubnetChanges::lanes);
      case SmpFields.VL_ARBITRATION_TABLE ->
          note(
              modifier >>> 16 <= 2 ? "VL arbitration, low" : "VL arbitration, high",
              name(place, entry, modifier & 0xFF),
              write,
              SubnetChanges::weights);
      case SmpFields.LINEAR_FORWARDING_TABLE -> {
        if (entry != null) {
          forwarding(entry.node(), modifier, write);
        }
      }
      default -> {}
    }
  }

  /** The port by which a route enters its last node, or null if that has left the subnet. */
  private @Nullable SubnetPort follow(DirectedRoute route) {
    SubnetPort at = subnet.smPort();
    for (int hop = 0; at != null && hop < route.hops(); hop++) {
      SubnetPort exit = at.node().port(route.exitAfter(hop));
      at = exit == null ? null : exit.peer();
    }
    return at;
  }

  /** An adapter takes no notice of the port's number. */
  private static String name(Place place, @Nullable SubnetPort entry, int number) {
    if (entry == null) {
      return "the node at " + place.route();
    }
    return entry.node().isSwitch() ? entry.node() + " port " + number : entry.toString();
  }

  private void portInfo(String where, Write write) {
    long oldKey = PortInfo.M_KEY.getLong(write.before());
    long newKey = PortInfo.M_KEY.getLong(write.after());
    if (oldKey != newKey) {
      // At protection level 1, a port shows 0 to whoever lacks its key.
      boolean hidden = oldKey == 0 && PortInfo.M_KEY_PROTECT_BITS.get(write.before()) == 1;
      changes.add(
          hidden
              ? new SubnetChange("M_Key", where, "an unknown key", "no change: it would refuse us")
              : new SubnetChange(
                  "M_Key",
                  where,
                  oldKey == 0 ? "none" : "another key",
                  newKey == 0 ? "none" : "m_key"));
    }
    for (MadField field : PortInfo.LAYOUT.fields()) {
      if (field.equals(PortInfo.GID_PREFIX)) {
        field(where, write, field, PrintableText::guid);
      } else if (field.equals(PortInfo.PORT_STATE)) {
        field(where, write, field, state -> STATES.get((int) Math.min(state, PortInfo.ACTIVE)));
      } else if (!UNSAID.contains(field)) {
        field(where, write, field, Long::toString);
      }
    }
  }

  private void field(String where, Write write, MadField field, LongFunction<String> form) {
    if (field.getLong(write.before()) != field.getLong(write.after())) {
      note(field.name(), where, write, data -> form.apply(field.getLong(data)));
    }
  }

  private void note(String what, String where, Write write, Function<byte[], String> form) {
    String from = form.apply(write.before());
    String to = form.apply(write.after());
    if (!from.equals(to)) {
      changes.add(new SubnetChange(what, where, from, to));
    }
  }

  private void forwarding(SubnetNode node, int block, Write write) {
    for (int i = 0; i < LIDS_PER_BLOCK; i++) {
      if (write.before()[i] != write.after()[i]
          && subnet.portWithLid(block * LIDS_PER_BLOCK + i) != null) {
        movedEntries.merge(node, 1, Integer::sum);
      }
    }
  }

  private static String pkeys(byte[] data, boolean ordered) {
    IntStream keys =
        ByteBuffer.wrap(data).asCharBuffer().chars().map(key -> (key & 0x7FFF) == 0 ? 0 : key);
    return withoutTrailing(
        (ordered ? keys : keys.filter(key -> key != 0).sorted())
            .mapToObj(key -> key == 0 ? "0" : "0x%04x".formatted(key))
            .toList(),
        "0");
  }

  private static String lanes(byte[] data) {
    return IntStream.range(0, 16)
        .mapToObj(sl -> Integer.toString(data[sl / 2] >> (sl % 2 == 0 ? 4 : 0) & 0xF))
        .collect(joining(","));
  }

  private static String weights(byte[] data) {
    return withoutTrailing(
        ByteBuffer.wrap(data)
            .asCharBuffer()
            .chars()
            .mapToObj(entry -> (entry >> 8 & 0xF) + ":" + (entry & 0xFF))
            .toList(),
        "0:0");
  }

  private static String withoutTrailing(List<String> entries, String empty) {
    int end = entries.size();
    while (end > 0 && entries.get(end - 1).equals(empty)) {
      end--;
    }
    return end == 0 ? "none" : String.join(",", entries.subList(0, end));
  }
}
