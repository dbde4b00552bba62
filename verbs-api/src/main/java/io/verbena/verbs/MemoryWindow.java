package io.verbena.verbs;

/**
 * A key of its own for part of a region, with rights of its own, that can be granted and taken back
 * by work requests. See {@link SendRequest#bind}.
 */
public interface MemoryWindow extends AutoCloseable {
  /** How a window is used and taken back. */
  enum Type {
    /** Open to every queue pair of its domain. Binding again replaces it; length 0 unbinds it. */
    TYPE_1,
    /**
     * Open only to the queue pair that bound it. It has to be invalidated before the next bind,
     * which resetting or closing that queue pair also does.
     */
    TYPE_2
  }

  Type type();

  /** The key of the last bind that has completed. */
  int rkey();

  /** A key for the next bind: the same index as {@link #rkey()}, with the next tag. */
  default int nextKey() {
    int key = rkey();
    return (key & ~0xFF) | ((key + 1) & 0xFF);
  }

  /** Unbinds and frees the window. */
  @Override
  void close();
}
