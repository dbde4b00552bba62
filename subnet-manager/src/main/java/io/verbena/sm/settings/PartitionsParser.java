package io.verbena.sm.settings;

import io.verbena.sm.settings.Partition.Group;
import io.verbena.sm.settings.Partition.Members;
import io.verbena.sm.settings.Partition.Membership;
import io.verbena.sm.settings.Partition.Rule;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.NodeType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads partitions.conf: definitions of the form {@code NAME=PKEY,FLAGS : MEMBERS ;}, in which a
 * line's end also separates members, and {@code mgid=} takes the rest of its line.
 */
final class PartitionsParser {
  private final Map<Integer, Draft> drafts = new LinkedHashMap<>();
  private final Draft defaultDraft = new Draft("Default", Partition.DEFAULT_P_KEY);
  private @Nullable Definition open;
  private int sequence;

  private static final class Draft {
    final String name;
    final int pKey;
    final List<Group> groups = new ArrayList<>();
    final Map<Long, Rule> byGuid = new HashMap<>();
    final Map<NodeType, Rule> byType = new EnumMap<>(NodeType.class);
    Rule self = Rule.ABSENT;
    boolean generatedKey;
    int sl;

    Draft(String name, int pKey) {
      this.name = name;
      this.pKey = pKey;
    }

    void addAll(Rule rule) {
      for (NodeType type : NodeType.values()) {
        byType.put(type, rule);
      }
    }

    void addGroups(List<Group> more) {
      for (Group group : more) {
        if (groups.stream()
            .noneMatch(
                old -> old.mgidHigh() == group.mgidHigh() && old.mgidLow() == group.mgidLow())) {
          groups.add(group);
        }
      }
    }

    Partition finish() {
      Members members = new Members(Map.copyOf(byGuid), Map.copyOf(byType), self);
      return new Partition(name, pKey, sl, List.copyOf(groups), members);
    }
  }

  private record Definition(
      Draft draft, MulticastGroupFlags flags, Membership usual, boolean index0) {}

  /** {@code name} or {@code name=value}. */
  private record Item(String name, String value) {
    static List<Item> split(String text) {
      return Stream.of(text.split(",", -1)).map(Item::of).toList();
    }

    static Item of(String text) {
      String[] halves = text.split("=", 2);
      return new Item(halves[0].strip(), halves.length == 2 ? halves[1].strip() : "");
    }

    boolean is(String keyword) {
      return name.equalsIgnoreCase(keyword);
    }

    boolean isEmpty() {
      return name.isEmpty() && value.isEmpty();
    }
  }

  private PartitionsParser() {
    defaultDraft.addAll(new Rule(sequence++, Membership.LIMITED, false));
    drafts.put(defaultDraft.pKey, defaultDraft);
  }

  static Partitions withoutFile() {
    PartitionsParser parser = new PartitionsParser();
    parser.take("Default=0x7fff,ipoib: ALL=full;", _ -> {});
    return parser.finish();
  }

  static Partitions parse(List<NumberedLine> lines, Consumer<String> warnings)
      throws BadFileException {
    PartitionsParser parser = new PartitionsParser();
    for (NumberedLine line : lines) {
      try {
        parser.take(line.uncommented(), remark -> warnings.accept(line.remark(remark)));
      } catch (IllegalArgumentException e) {
        throw line.bad(String.valueOf(e.getMessage()));
      }
    }
    if (parser.open != null) {
      warnings.accept(lines.getLast().remark("the last definition has no ';'. Is it cut short?"));
    }
    return parser.finish();
  }

  private Partitions finish() {
    Comparator<Partition> defaultFirst =
        Comparator.comparing(partition -> partition.pKey() != Partition.DEFAULT_P_KEY);
    return new Partitions(
        drafts.values().stream()
            .map(Draft::finish)
            .sorted(defaultFirst.thenComparing(Partition::pKey, Partition.ORDER))
            .toList());
  }

  private void take(String line, Consumer<String> warnings) {
    String[] pieces = line.split(";", -1);
    for (int i = 0; i < pieces.length; i++) {
      if (!pieces[i].isBlank()) {
        takePiece(pieces[i].strip(), warnings);
      }
      if (i + 1 < pieces.length) {
        open = null;
      }
    }
  }

  private void takePiece(String piece, Consumer<String> warnings) {
    Definition definition = open;
    String members = piece;
    if (definition == null) {
      int colon = piece.indexOf(':');
      if (colon < 0) {
        throw new IllegalArgumentException(
            "expected NAME=PKEY, flags and a ':' on one line, not " + PrintableText.quoted(piece));
      }
      definition = define(Item.split(piece.substring(0, colon)), warnings);
      open = definition;
      members = piece.substring(colon + 1);
    }
    if (members.contains(":") && !members.toLowerCase(Locale.ROOT).contains("mgid")) {
      throw new IllegalArgumentException("a ':' among members: is a ';' missing before this?");
    }
    List<Item> items = Item.split(members);
    for (int i = 0; i < items.size(); i++) {
      if (items.get(i).is("mgid")) {
        addGroup(definition, items.get(i).value(), items.subList(i + 1, items.size()));
        return;
      }
      addMember(definition, items.get(i));
    }
  }

  private Definition define(List<Item> header, Consumer<String> warnings) {
    Draft draft = draft(header.getFirst());
    MulticastGroupFlags flags = new MulticastGroupFlags();
    Membership usual = Membership.LIMITED;
    boolean ipoib = false;
    boolean index0 = false;
    for (Item flag : header.subList(1, header.size())) {
      if (flag.is("ipoib")) {
        ipoib = true;
      } else if (flag.is("indx0")) {
        index0 = true;
      } else if (flag.is("defmember")) {
        usual = membership(flag.value());
      } else if (!flag.isEmpty() && !flags.set(flag.name(), flag.value())) {
        warnings.accept(
            "flag " + PrintableText.quoted(flag.name()) + " is not supported, and ignored");
      }
    }
    draft.sl = flags.sl();
    if (ipoib) {
      draft.addGroups(flags.groups(MulticastGroupFlags.BROADCAST_MGID, draft.pKey, flags));
    }
    return new Definition(draft, flags, usual, index0);
  }

  private Draft draft(Item title) {
    boolean keyOnly =
        title.value().isEmpty() && !title.isEmpty() && Character.isDigit(title.name().charAt(0));
    String name = keyOnly ? "" : PrintableText.of(title.name());
    String key = keyOnly ? title.name() : title.value();
    int given = key.isEmpty() ? 0 : CStyleNumbers.named("bad P_Key", 0, 0xffff, key);
    int pKey = given & ~Partition.FULL_MEMBER_BIT;
    if (pKey == 0) {
      return drafts.values().stream()
          .filter(draft -> !name.isEmpty() && draft.name.equals(name))
          .findFirst()
          .orElseGet(() -> withGeneratedKey(name));
    }
    Draft draft = drafts.computeIfAbsent(pKey, _ -> new Draft(name, pKey));
    if (draft.generatedKey && !draft.name.equals(name)) {
      // Merging the two would admit the ports of one partition to the other.
      throw new IllegalArgumentException(
          "P_Key %s has gone to '%s', which names none: give that partition a P_Key of its own"
              .formatted(key, draft.name));
    }
    return draft;
  }

  private Draft withGeneratedKey(String name) {
    for (int pKey = 1; pKey < Partition.DEFAULT_P_KEY; pKey++) {
      if (!drafts.containsKey(pKey)) {
        Draft draft = new Draft(name, pKey);
        draft.generatedKey = true;
        drafts.put(pKey, draft);
        return draft;
      }
    }
    throw new IllegalArgumentException("no P_Key is left for this partition");
  }

  private static void addGroup(Definition definition, String mgid, List<Item> items) {
    MulticastGroupFlags flags = definition.flags().inherited();
    for (Item flag : items) {
      if (!flag.isEmpty() && !flags.set(flag.name(), flag.value())) {
        throw new IllegalArgumentException(
            PrintableText.quoted(flag.name())
                + " is no flag of a group; members go on the next line");
      }
    }
    definition.draft().addGroups(flags.groups(mgid, definition.draft().pKey, definition.flags()));
  }

  private void addMember(Definition definition, Item item) {
    if (item.isEmpty() || item.is("NONE")) {
      return;
    }
    Draft draft = definition.draft();
    Membership membership = item.value().isEmpty() ? definition.usual() : membership(item.value());
    Rule rule = new Rule(sequence++, membership, definition.index0());
    switch (item.name().toUpperCase(Locale.ROOT)) {
      case "ALL" -> draft.addAll(rule);
      case "ALL_CAS" -> draft.byType.put(NodeType.CA, rule);
      case "ALL_SWITCHES" -> draft.byType.put(NodeType.SWITCH, rule);
      case "ALL_ROUTERS" -> draft.byType.put(NodeType.ROUTER, rule);
      case "SELF" -> draft.self = rule;
      default -> draft.byGuid.put(parseGuid(item.name()), rule);
    }
  }

  private static long parseGuid(String text) {
    try {
      return CStyleNumbers.guid(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "a member is a port GUID, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF: "
              + e.getMessage(),
          e);
    }
  }

  /** OpenSM takes any beginning of the word, and its own manual has "limi". */
  private static Membership membership(String word) {
    String start = word.toUpperCase(Locale.ROOT);
    return Stream.of(Membership.LIMITED, Membership.FULL, Membership.BOTH)
        .filter(membership -> !start.isEmpty() && membership.name().startsWith(start))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "membership is full, limited or both, not " + PrintableText.quoted(word)));
  }
}
