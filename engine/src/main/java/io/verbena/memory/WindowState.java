package io.verbena.memory;

import io.verbena.verbs.MemoryWindow;
import org.jspecify.annotations.Nullable;

/** A memory window. {@link MemoryKeyTable} changes it, under its own lock. */
public final class WindowState {
  final Object domain;
  final MemoryWindow.Type type;
  volatile int key;

  /** The key of the registration that it is bound to. */
  @Nullable Integer boundTo;

  /** Who bound it, if it is of type 2. */
  @Nullable MemoryAccessor owner;

  boolean closed;

  WindowState(Object domain, MemoryWindow.Type type) {
    this.domain = domain;
    this.type = type;
  }

  public int key() {
    return key;
  }

  public MemoryWindow.Type type() {
    return type;
  }
}
