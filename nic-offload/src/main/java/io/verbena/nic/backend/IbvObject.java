package io.verbena.nic.backend;

import static java.util.Objects.requireNonNull;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.VerbsException;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * An object that libibverbs has made. Its pointer is never used once it is closed, and it cannot be
 * closed while others use it.
 */
abstract class IbvObject {
  /** In the order in which a closing device destroys them. */
  enum Kind {
    QUEUE_PAIR,
    WINDOW,
    SHARED_RECEIVE_QUEUE,
    REGION,
    COMPLETION_QUEUE,
    XRC_DOMAIN,
    PARENT_DOMAIN,
    THREAD_DOMAIN,
    PROTECTION_DOMAIN;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  final CardDevice device;
  final long pointer;
  final Kind kind;
  private List<? extends IbvObject> used = List.of();
  private int users;
  private volatile boolean closed;

  /** Called under the device's lock, with {@code used} open. */
  IbvObject(CardDevice device, Kind kind, long pointer, List<? extends IbvObject> used) {
    this.device = device;
    this.kind = kind;
    this.pointer = pointer;
    use(used);
  }

  /** Changes what this object keeps from closing. */
  final void use(List<? extends IbvObject> others) {
    for (IbvObject other : used) {
      other.users--;
    }
    used = others;
    for (IbvObject other : used) {
      other.users++;
    }
  }

  /** Checks that an object that a program passes in is one of a device's, and open. */
  static <T extends IbvObject> T own(CardDevice device, Class<T> type, String name, Object handle) {
    if (!type.isInstance(requireNonNull(handle, name))
        || !type.cast(handle).device.equals(device)) {
      throw VerbsErrors.invalid(name + " is of another device. Make one on this device.");
    }
    type.cast(handle).checkOpen();
    return type.cast(handle);
  }

  final boolean isClosed() {
    return closed;
  }

  final void checkOpen() {
    device.checkUsable();
    if (closed) {
      throw VerbsErrors.closed("The " + kind + " is closed.");
    }
  }

  /** Runs a verb under the device's lock. */
  final <T> T call(Supplier<T> verb) {
    synchronized (device.lock) {
      checkOpen();
      return verb.get();
    }
  }

  final void run(Runnable verb) {
    synchronized (device.lock) {
      checkOpen();
      verb.run();
    }
  }

  /** Keeps the data path out. What it locks checks {@link #isClosed} first. */
  void exclusively(Runnable action) {
    action.run();
  }

  /** Destroys the library's object, or throws and leaves it whole. */
  abstract void destroy();

  /** Runs once the object is closed. */
  void destroyed() {}

  public void close() {
    synchronized (device.lock) {
      if (users > 0 && device.isUsable()) {
        throw VerbsErrors.busy(
            "The %s is still used by %d other objects. Close them first.".formatted(kind, users));
      }
      if (users == 0) {
        discard();
      }
    }
  }

  /** Closes the object. A device that has failed, or is closing, cannot refuse. */
  final void discard() {
    if (!closed) {
      exclusively(
          () -> {
            try {
              destroy();
            } catch (VerbsException e) {
              if (device.isUsable() && e.reason() != VerbsException.Reason.CLOSED) {
                throw e;
              }
            }
            closed = true;
          });
      use(List.of());
      device.resources.remove(pointer, this);
      destroyed();
    }
  }
}
