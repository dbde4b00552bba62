package io.verbena.device;

import io.verbena.engine.Refusal;
import io.verbena.memory.Binding;
import io.verbena.memory.Rights;
import io.verbena.memory.Window;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;

/** A memory window. */
final class SoftWindow implements MemoryWindow, Handles.Owned {
  private static final int BINDABLE =
      Rights.REMOTE_READ | Rights.REMOTE_WRITE | Rights.REMOTE_ATOMIC | Rights.ZERO_BASED;

  private final SoftDomain domain;
  private final Users users;
  private final Window window;

  /** Called inside the first engine. */
  SoftWindow(SoftDomain domain, Type type) {
    domain.users.checkOpen();
    this.domain = domain;
    this.users = new Users(device(), Limit.MEMORY_WINDOWS, "window", "others");
    this.window = device().regions.addWindow(domain, type);
    domain.users.add(1);
  }

  /** Checks what can be checked when a bind is posted. The rest is checked when it runs. */
  static Binding resolve(SoftDevice device, SendRequest.Binding request) {
    SoftWindow own = Handles.own(device, SoftWindow.class, "the window", request.window());
    SoftRegion region =
        Handles.own(device, SoftRegion.class, "the region", request.slice().region());
    int rights = Rights.of(request.access());
    int allowed = own.type() == Type.TYPE_2 ? BINDABLE : BINDABLE & ~Rights.ZERO_BASED;
    if ((rights & ~allowed) != 0) {
      throw Refusal.invalid(
          "access has %s, which a %s window cannot have. Leave it out."
              .formatted(Rights.names(rights & ~allowed), own.type()));
    }
    if ((request.key() ^ own.rkey()) >>> 8 != 0) {
      throw Refusal.invalid(
          "key is 0x%08x, and only the low 8 bits of the window's 0x%08x can change. Use nextKey()."
              .formatted(request.key(), own.rkey()));
    }
    Slice slice = request.slice();
    return new Binding(
        own.window,
        request.key(),
        region.lkey(),
        region.address() + slice.offset(),
        slice.length(),
        rights);
  }

  @Override
  public SoftDevice device() {
    return domain.device();
  }

  @Override
  public Type type() {
    return window.type();
  }

  @Override
  public int rkey() {
    return window.key();
  }

  @Override
  public void close() {
    users.close(
        () -> {
          device().regions.remove(window);
          device().loops.quiesce();
          domain.users.add(-1);
        });
  }
}
