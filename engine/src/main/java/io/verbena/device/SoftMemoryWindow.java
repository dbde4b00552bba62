package io.verbena.device;

import io.verbena.memory.WindowBinding;
import io.verbena.memory.WindowState;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import java.lang.reflect.Type;

/** A memory window. */
public final class SoftMemoryWindow implements MemoryWindow, SameDeviceCheck.Owned {

  private final SoftProtectionDomain domain;
  private final ReferenceCount references;
  private final WindowState window;

  /** Called inside the first engine. */
  SoftMemoryWindow(SoftProtectionDomain domain, Type type) {
    domain.references.checkOpen();
    this.domain = domain;
    this.references = new ReferenceCount(device(), Limit.MEMORY_WINDOWS, "window", "others");
    this.window = device().regions.addWindow(domain.protection(), type);
    domain.references.add(1);
  }

  /** Checks what can be checked when a bind is posted. The rest is checked when it runs. */
  static WindowBinding resolve(SoftDevice device, SendRequest.Binding request) {
    SoftMemoryWindow own =
        SameDeviceCheck.own(device, SoftMemoryWindow.class, "the window", request.window());
    SoftMemoryRegion region =
        SameDeviceCheck.own(device, SoftMemoryRegion.class, "the region", request.slice().region());
    int rights = WindowBinding.check(request);
    Slice slice = request.slice();
    return new WindowBinding(
        own.window,
        request.key(),
        region.lkey(),
        region.address() + slice.offset(),
        slice.length(),
        rights);
  }

  /** What a bind request names. */
  public WindowState state() {
    return window;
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
    references.close(
        () -> {
          device().regions.remove(window);
          device().loops.quiesce();
          domain.references.add(-1);
        });
  }
}
