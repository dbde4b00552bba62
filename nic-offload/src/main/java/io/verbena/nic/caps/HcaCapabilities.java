package io.verbena.nic.caps;

import static io.verbena.nic.caps.CapabilityType.GENERAL;

import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Some pages of a card's capabilities. A page may be cut short: its other fields are unknown. */
public final class HcaCapabilities {
  public static final int PAGE_BYTES = 4096;

  /** A card that answers QUERY_HCA_CAP. */
  public interface Source {
    /** The current capabilities of a type, without the reply's header. */
    byte[] page(int type) throws IOException;
  }

  private final Map<CapabilityType, byte[]> pages = new EnumMap<>(CapabilityType.class);

  public HcaCapabilities(Map<CapabilityType, byte[]> pages) {
    this.pages.putAll(pages);
  }

  /** Makes whole pages that have the given fields, by name, and zeros elsewhere. */
  public static HcaCapabilities of(Map<String, Long> values) {
    Map<CapabilityType, byte[]> pages = new EnumMap<>(CapabilityType.class);
    values.forEach(
        (name, value) -> {
          CapabilityField field = field(name);
          field.set(pages.computeIfAbsent(field.type(), _ -> new byte[PAGE_BYTES]), value);
        });
    return new HcaCapabilities(pages);
  }

  /** Asks for the general page, and for those of the given ones that it offers. */
  public static HcaCapabilities query(Source card, CapabilityType... types) throws IOException {
    HcaCapabilities found = new HcaCapabilities(Map.of(GENERAL, card.page(GENERAL.code())));
    for (CapabilityType type : types) {
      if (type.gate().filter(gate -> found.value(gate).orElse(0) != 0).isPresent()) {
        found.pages.put(type, card.page(type.code()));
      }
    }
    return found;
  }

  /**
   * The value of a field such as {@code atomic.atomic_size_qp}, if its page is here.
   *
   * @throws IllegalArgumentException if no field has that name
   */
  public OptionalLong value(String name) {
    CapabilityField field = field(name);
    return field.in(pages.getOrDefault(field.type(), new byte[0]));
  }

  private static CapabilityField field(String name) {
    CapabilityField field = CapabilityField.ALL.get(name);
    if (field == null) {
      throw new IllegalArgumentException("No capability is named " + name);
    }
    return field;
  }

  public boolean has(CapabilityType type) {
    return pages.containsKey(type);
  }

  public List<HcaCapability> all() {
    return search("");
  }

  /** The known fields that have every word of the text in their name or meaning. */
  public List<HcaCapability> search(String text) {
    List<HcaCapability> found = new ArrayList<>();
    for (CapabilityField field : named(text)) {
      OptionalLong value = value(field.name());
      if (value.isPresent()) {
        BigInteger number = new BigInteger(Long.toUnsignedString(value.getAsLong()));
        found.add(
            new HcaCapability(field.name(), number, field.meaning(), missingPrerequisite(field)));
      }
    }
    return found;
  }

  /** For each page that lacks fields which the search would find, why it does. */
  public List<String> gaps(String text) {
    return named(text).stream()
        .filter(field -> value(field.name()).isEmpty())
        .map(CapabilityField::type)
        .distinct()
        .map(this::whyUnknown)
        .toList();
  }

  public String whyUnknown(CapabilityType type) {
    byte[] page = pages.get(type);
    if (page != null) {
      return "The %s page is short: it ends after %d bytes.".formatted(type, page.length);
    }
    return type.gate()
        .filter(this::isClear)
        .map(gate -> "The card has no %s page: its prerequisite %s is 0.".formatted(type, gate))
        .orElse("The dump has no %s page.".formatted(type));
  }

  public Optional<String> missingPrerequisite(CapabilityField field) {
    return field.prerequisites().stream().filter(this::isClear).findFirst();
  }

  public Map<CapabilityType, byte[]> pages() {
    return pages;
  }

  private boolean isClear(String name) {
    return value(name).orElse(1) == 0;
  }

  private static List<CapabilityField> named(String text) {
    return CapabilityField.ALL.values().stream()
        .filter(field -> NameSearch.finds(text, field.name() + " " + field.meaning()))
        .toList();
  }
}
