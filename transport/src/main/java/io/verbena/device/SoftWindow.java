package io.verbena.device;

import io.verbena.memory.Binding;
import io.verbena.memory.Window;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;

/** A memory window. */
final class SoftWindow implements MemoryWindow, Handles.Owned {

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
    int rights = Binding.check(request);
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
