package io.verbena.memory;

import io.verbena.verbs.Access;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Sets of {@link Access} as bit masks, for the per-packet path. */
public final class AccessMask {
  public static final int LOCAL_READ = 0;
  public static final int LOCAL_WRITE = of(Access.LOCAL_WRITE);
  public static final int REMOTE_WRITE = of(Access.REMOTE_WRITE);
  public static final int REMOTE_READ = of(Access.REMOTE_READ);
  public static final int REMOTE_ATOMIC = of(Access.REMOTE_ATOMIC);

  public static final int BIND_WINDOW = of(Access.BIND_WINDOW);
  public static final int ZERO_BASED = of(Access.ZERO_BASED);
  public static final int FLUSH_GLOBAL = of(Access.FLUSH_GLOBAL);
  public static final int FLUSH_PERSISTENT = of(Access.FLUSH_PERSISTENT);

  public static final int ON_DEMAND = of(Access.ON_DEMAND);

  /** What a peer can ask for. */
  public static final int REMOTE =
      REMOTE_WRITE | REMOTE_READ | REMOTE_ATOMIC | FLUSH_GLOBAL | FLUSH_PERSISTENT;

  private AccessMask() {}

  public static int of(Set<Access> access) {
    return access.stream().mapToInt(AccessMask::of).sum();
  }

  @SuppressWarnings("EnumOrdinal") // The masks never leave the process.
  private static int of(Access access) {
    return 1 << access.ordinal();
  }

  public static List<Access> names(int rights) {
    return Stream.of(Access.values()).filter(access -> (of(access) & rights) != 0).toList();
  }
}
