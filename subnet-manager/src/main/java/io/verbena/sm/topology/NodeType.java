package io.verbena.sm.topology;

/** The kinds of node. */
public enum NodeType {
  CA(1),
  SWITCH(2),
  ROUTER(3);

  private final int code;

  NodeType(int code) {
    this.code = code;
  }

  /** NodeInfo's NodeType. */
  public int code() {
    return code;
  }
}
