package io.verbena.nic.caps;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pages of QUERY_HCA_CAP that have names here. */
public enum CapabilityType {
  GENERAL(0x0, "cmd_hca_cap", null),
  ATOMIC(0x3, "atomic_caps", "atomic"),
  ROCE(0x4, "roce_cap", "roce"),
  FLOW_TABLE(0x7, "flow_table_nic_cap", "nic_flow_table"),
  ESWITCH_FLOW_TABLE(0x8, "flow_table_eswitch_cap", "eswitch_manager"),
  ESWITCH(0x9, "e_switch_cap", "eswitch_manager"),
  QOS(0xc, "qos_cap", "qos");

  private final int code;
  private final String layout;
  private final @Nullable String gate;

  CapabilityType(int code, String layout, @Nullable String gate) {
    this.code = code;
    this.layout = layout;
    this.gate = gate;
  }

  /** The type with this name of ours, or of its structure in the vendor's tools. */
  public static Optional<CapabilityType> named(String name) {
    String wanted = name.toLowerCase(Locale.ROOT).replace('-', '_');
    return Stream.of(values())
        .filter(type -> List.of(type.toString(), type.layout, type.layout + "s").contains(wanted))
        .findFirst();
  }

  public int code() {
    return code;
  }

  String layout() {
    return layout;
  }

  /** The general capability without which a card does not have this page. */
  Optional<String> gate() {
    return Optional.ofNullable(gate).map(name -> GENERAL + "." + name);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
