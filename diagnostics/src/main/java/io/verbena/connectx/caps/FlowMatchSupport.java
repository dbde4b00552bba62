package io.verbena.connectx.caps;

import io.verbena.connectx.text.PastedText;
import io.verbena.nic.caps.CapabilityField;
import io.verbena.nic.caps.HcaCapabilities;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Whether one type of flow table can match on a header field, and if not, what is missing. */
public record FlowMatchSupport(String table, Answer answer, String reason) {
  public enum Answer {
    WITH_MASK,
    EXACT_ONLY,
    NO,
    UNKNOWN
  }

  private static final String EXISTS = ".ft_support";

  /** An answer for each type of table that could have the field. */
  public static List<FlowMatchSupport> of(HcaCapabilities card, String headerField)
      throws IOException {
    String name = headerField.toLowerCase(Locale.ROOT);
    List<FlowMatchSupport> answers = new ArrayList<>();
    for (CapabilityField exists : CapabilityField.ALL.values()) {
      if (exists.name().endsWith(EXISTS)) {
        String table = exists.name().replace(EXISTS, "");
        Optional<CapabilityField> mask = bit(table, "ft_field_bitmask_support", name);
        bit(table, "ft_field_support", name)
            .ifPresent(support -> answers.add(answer(card, exists, support, mask)));
      }
    }
    if (answers.isEmpty()) {
      throw new IOException(
          "No flow table has a field %s. The fields are %s."
              .formatted(PastedText.quoted(headerField), String.join(", ", suggestions(name))));
    }
    return answers;
  }

  /** A field's bit in a table's map, or in the second map that later fields went to. */
  private static Optional<CapabilityField> bit(String table, String map, String name) {
    String second = table.replace("nic_esw", "esw").replace(".", "." + map + "_2_");
    return Optional.ofNullable(CapabilityField.ALL.get(table + "." + map + "." + name))
        .or(() -> Optional.ofNullable(CapabilityField.ALL.get(second + "." + name)));
  }

  private static FlowMatchSupport answer(
      HcaCapabilities card,
      CapabilityField exists,
      CapabilityField support,
      Optional<CapabilityField> mask) {
    String table = exists.name().split("\\.", -1)[1];
    Optional<String> missing =
        card.missingPrerequisite(exists)
            .or(() -> Optional.of(exists.name()).filter(name -> card.value(name).orElse(1) == 0));
    if (missing.isPresent()) {
      return new FlowMatchSupport(table, Answer.NO, "The prerequisite " + missing.get() + " is 0.");
    }
    if (card.value(support.name()).orElse(1) == 0) {
      return new FlowMatchSupport(table, Answer.NO, support.name() + " is 0.");
    }
    if (card.value(mask.orElse(support).name()).isEmpty()) {
      return new FlowMatchSupport(table, Answer.UNKNOWN, card.whyUnknown(support.type()));
    }
    if (mask.isEmpty()) {
      return new FlowMatchSupport(
          table, Answer.UNKNOWN, "It matches exactly; this table's bit for a mask is not public.");
    }
    String maskName = mask.get().name();
    long masked = card.value(maskName).orElseThrow();
    return new FlowMatchSupport(
        table,
        masked == 0 ? Answer.EXACT_ONLY : Answer.WITH_MASK,
        maskName + " is " + masked + ".");
  }

  private static List<String> suggestions(String name) {
    List<String> all =
        CapabilityField.ALL.keySet().stream()
            .filter(path -> path.contains(".ft_field_support"))
            .map(path -> path.substring(path.lastIndexOf('.') + 1))
            .distinct()
            .toList();
    List<String> near = all.stream().filter(field -> field.contains(name)).toList();
    return near.isEmpty() ? all : near;
  }
}
