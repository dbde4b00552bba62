package io.verbena.memory;

import io.verbena.verbs.MemoryWindow;
import org.jspecify.annotations.Nullable;

/** A memory window. {@link Regions} changes it, under its own lock. */
public final class Window {
  final Object domain;
  final MemoryWindow.Type type;
  volatile int key;

  /** The key of the registration that it is bound to. */
  @Nullable Integer boundTo;

  /** Who bound it, if it is of type 2. */
  @Nullable Principal owner;

  boolean closed;

  Window(Object domain, MemoryWindow.Type type) {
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
