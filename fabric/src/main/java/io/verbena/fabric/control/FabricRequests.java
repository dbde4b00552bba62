package io.verbena.fabric.control;

/** The first word of each request to a fabric. */
public final class FabricRequests {
  /** NAME. The answer is empty if this process does not run that node. */
  public static final String HOLDS = "holds";

  /** NAME. The answer is a {@link AdapterAssignment}, which lasts until the channel closes. */
  public static final String BORROW = "borrow";

  public static final String NODES = "nodes";
  public static final String LINK = "link";
  public static final String CAPTURE = "capture";

  private FabricRequests() {}
}
