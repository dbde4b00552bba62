package io.verbena.memory;

import java.util.ArrayList;
import java.util.List;

/**
 * On whose behalf memory is touched: a queue pair, or a shared receive queue. Type 2 windows open
 * only to the accessor that bound them, so each has an instance of its own.
 */
public final class MemoryAccessor {
  final Object domain;

  /** The type 2 windows that it has bound. {@link MemoryKeyTable} guards the list. */
  final List<WindowState> windows = new ArrayList<>();

  /** Makes an accessor of a protection domain, which is compared by identity. */
  public MemoryAccessor(Object domain) {
    this.domain = domain;
  }
}
