package io.verbena.sm.topology;

/** The kinds of node. */
public enum NodeType {
  CA,
  SWITCH,
  ROUTER;

  /** The type with this NodeType of NodeInfo, from 1 to 3. */
  public static NodeType of(int code) {
    return values()[code - 1];
  }

  @SuppressWarnings("EnumOrdinal") // The types are declared in the order of their codes.
  public int code() {
    return ordinal() + 1;
  }
}
