package io.verbena.nic.backend;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * A domain's native address handles. A program need not close its handles, so those with equal
 * attributes share one, which lasts until the last of them closes. The caller holds the device's
 * lock.
 */
final class SharedHandles {
  private record Shared(long pointer, long users) {}

  private final Map<ByteBuffer, Shared> handles = new HashMap<>();
  private final LongConsumer destroy;

  SharedHandles(LongConsumer destroy) {
    this.destroy = destroy;
  }

  long acquire(ByteBuffer attributes, LongSupplier create) {
    Shared old = handles.get(attributes);
    Shared shared =
        old == null
            ? new Shared(create.getAsLong(), 1)
            : new Shared(old.pointer(), old.users() + 1);
    handles.put(attributes, shared);
    return shared.pointer();
  }

  /** Does nothing after {@link #destroyAll}. */
  void release(ByteBuffer attributes) {
    Shared old = handles.remove(attributes);
    if (old != null && old.users() > 1) {
      handles.put(attributes, new Shared(old.pointer(), old.users() - 1));
    } else if (old != null) {
      destroy.accept(old.pointer());
    }
  }

  void destroyAll() {
    handles.values().forEach(shared -> destroy.accept(shared.pointer()));
    handles.clear();
  }
}
