package io.verbena.device;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Limit;

/** Counts the objects that use another, which cannot be closed while there are any. */
final class ReferenceCount {
  private final SoftDevice device;
  private final String name;
  private final String referrers;
  private final Limit limit;
  private int count;
  private volatile boolean closed;

  /**
   * Counts an object against its limit. Called inside the first engine, like all but {@link
   * #checkOpen} and {@link #close}.
   */
  ReferenceCount(SoftDevice device, Limit limit, String name, String referrers) {
    device.quota(limit).take();
    this.device = device;
    this.name = name;
    this.referrers = referrers;
    this.limit = limit;
  }

  void add(int change) {
    count += change;
  }

  boolean isClosed() {
    return closed;
  }

  void checkOpen() {
    if (closed) {
      throw VerbsErrors.closed("The " + name + " is closed.");
    }
  }

  /** Closes the object, once, and runs {@code release} inside the first engine. */
  void close(Runnable release) {
    device.runLocked(
        () -> {
          if (count > 0 && device.isUsable()) {
            throw VerbsErrors.busy(
                "The %s is still in use by %d %s. Close them first."
                    .formatted(name, count, referrers));
          }
          if (!closed) {
            closed = true;
            device.quota(limit).giveBack();
            release.run();
          }
        });
  }
}
