package io.verbena.sm.topology;

/** The kinds of node, in the order of NodeInfo's codes. */
public enum NodeType {
  CA,
  SWITCH,
  ROUTER;

  /** NodeInfo's NodeType. */
  public int code() {
    return ordinal() + 1;
  }
}
