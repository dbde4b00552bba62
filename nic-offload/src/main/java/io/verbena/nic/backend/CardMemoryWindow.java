package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_MW_TYPE_1;
import static io.verbena.nic.abi.IbvConstants.IBV_MW_TYPE_2;

import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.verbs.MemoryWindow;
import java.util.List;

/** A memory window. */
final class CardMemoryWindow extends IbvObject implements MemoryWindow {
  private final Type type;
  private volatile int rkey;

  CardMemoryWindow(CardProtectionDomain domain, Type type) {
    super(domain.device, Kind.WINDOW, allocate(domain, type), List.of(domain));
    this.type = type;
    rkey = IbvStructs.Mw.RKEY.getInt(pointer);
  }

  private static long allocate(CardProtectionDomain domain, Type type) {
    domain.checkOpen();
    return CallResult.of(
            domain.device.card.verb(IbvStructs.Context.ALLOC_MW),
            domain.pointer,
            type == Type.TYPE_1 ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2)
        .pointer("allocate a window of " + type);
  }

  /** Providers name the window by the key that its structure holds, which is ours to keep right. */
  void bindPosted(int key) {
    IbvStructs.Mw.RKEY.set(pointer, key);
  }

  /** After a bind that failed or was flushed, the window has kept its key. */
  synchronized void bindEnded(int key, boolean succeeded) {
    if (succeeded) {
      rkey = key;
    } else if (!isClosed()) {
      bindPosted(rkey);
    }
  }

  @Override
  synchronized void exclusively(Runnable action) {
    action.run();
  }

  @Override
  public Type type() {
    return type;
  }

  @Override
  public int rkey() {
    return rkey;
  }

  @Override
  void destroy() {
    CallResult.of(device.card.verb(IbvStructs.Context.DEALLOC_MW), pointer).check("free a window");
  }
}
