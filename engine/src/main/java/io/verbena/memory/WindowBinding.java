package io.verbena.memory;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.SendRequest;

/**
 * A request to bind a window.
 *
 * @param regionKey the key of the registration
 */
public record WindowBinding(
    WindowState window, int key, int regionKey, long address, long length, int rights) {
  private static final int BINDABLE =
      AccessMask.REMOTE_READ
          | AccessMask.REMOTE_WRITE
          | AccessMask.REMOTE_ATOMIC
          | AccessMask.ZERO_BASED;

  /** Refuses rights or a key that a window cannot have. Returns the rights. */
  public static int check(SendRequest.Binding request) {
    MemoryWindow window = request.window();
    int rights = AccessMask.of(request.access());
    int allowed =
        window.type() == MemoryWindow.Type.TYPE_2 ? BINDABLE : BINDABLE & ~AccessMask.ZERO_BASED;
    if ((rights & ~allowed) != 0) {
      throw VerbsErrors.invalid(
          "access has %s, which a %s window cannot have. Leave it out."
              .formatted(AccessMask.names(rights & ~allowed), window.type()));
    }
    if ((request.key() ^ window.rkey()) >>> 8 != 0) {
      throw VerbsErrors.invalid(
          "key is 0x%08x, and only the low 8 bits of the window's 0x%08x can change. Use nextKey()."
              .formatted(request.key(), window.rkey()));
    }
    return rights;
  }
}
