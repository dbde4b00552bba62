package io.verbena.memory;

import io.verbena.resource.NumberTable;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.MemoryWindow;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A device's regions and windows by key. A key is a random 24-bit index and an 8-bit tag. Look-ups
 * take no lock; changes, which any event loop may make, take this object's.
 */
public final class MemoryKeyTable {

  private final RandomGenerator random;
  private final NumberTable<KeyedRegion> table;

  /** How many windows are bound to each registration that has any. */
  private final Map<Integer, Integer> boundWindows = new HashMap<>();

  private final Map<Integer, KeyWatcher> watchers = new ConcurrentHashMap<>();

  public MemoryKeyTable(RandomGenerator random) {
    this.random = random;
    this.table = new NumberTable<>(random);
  }

  /** Registers the bytes of {@code memory} from {@code start} on, under {@code address}. */
  public synchronized KeyedRegion add(
      Object domain, long address, long length, int rights, Memory memory, long start) {
    return table.add(
        index ->
            new KeyedRegion(
                keyOf(index), domain, address, length, rights, memory, start, null, null));
  }

  private int keyOf(int index) {
    return index << 8 | random.nextInt(256);
  }

  /** Gives a registration's key something else to open. */
  public synchronized KeyedRegion replace(
      KeyedRegion old,
      Object domain,
      long address,
      long length,
      int rights,
      Memory memory,
      long start) {
    checkNoWindows(old);
    KeyedRegion region =
        new KeyedRegion(old.key(), domain, address, length, rights, memory, start, null, null);
    table.put(old.key() >>> 8, region);
    return region;
  }

  /** Gives a registration two more keys, those of {@link KeyWatcher}, for as long as it lasts. */
  public void watch(int key, KeyWatcher watcher) {
    watchers.put(key, watcher);
  }

  private @Nullable KeyWatcher watcherOf(KeyedRegion region, int key) {
    return key == KeyWatcher.lkeyOf(region.key()) || key == KeyWatcher.rkeyOf(region.key())
        ? watchers.get(region.key())
        : null;
  }

  private boolean showToWatcher(
      MemoryAccessor by, KeyedRegion region, int key, long address, long length, int rights) {
    KeyWatcher watcher = watcherOf(region, key);
    if (watcher != null) {
      watcher.onUse(by, region, key, address, length, rights);
    }
    return watcher != null;
  }

  public synchronized void remove(KeyedRegion region) {
    checkNoWindows(region);
    watchers.remove(region.key());
    table.remove(region.key() >>> 8);
  }

  private void checkNoWindows(KeyedRegion region) {
    Integer count = boundWindows.get(region.key());
    if (count != null) {
      throw VerbsErrors.busy(
          "The region of key 0x%08x has %d windows bound to it. Unbind or close them first."
              .formatted(region.key(), count));
    }
  }

  public synchronized WindowState addWindow(Object domain, MemoryWindow.Type type) {
    WindowState window = new WindowState(domain, type);
    window.key = table.add(index -> unbound(window, keyOf(index))).key();
    return window;
  }

  public synchronized void remove(WindowState window) {
    unbind(window);
    window.closed = true;
    table.remove(window.key >>> 8);
  }

  private static KeyedRegion unbound(WindowState window, int key) {
    return new KeyedRegion(key, window.domain, 0, 0, 0, null, 0, window, null);
  }

  private void unbind(WindowState window) {
    if (window.boundTo != null) {
      boundWindows.compute(
          window.boundTo, (_, count) -> count == null || count == 1 ? null : count - 1);
      window.boundTo = null;
    }
    if (window.owner != null) {
      window.owner.windows.remove(window);
      window.owner = null;
    }
    table.put(window.key >>> 8, unbound(window, window.key));
  }

  /** Takes back what a queue pair has lent, so that its next peer inherits nothing. */
  public synchronized void unbindAll(MemoryAccessor accessor) {
    while (!accessor.windows.isEmpty()) {
      unbind(accessor.windows.getLast());
    }
  }

  /** Binds a window. Returns why not, or null. */
  public synchronized @Nullable String bind(MemoryAccessor binder, WindowBinding binding) {
    WindowState window = binding.window();
    boolean type2 = window.type == MemoryWindow.Type.TYPE_2;
    if (window.closed || !window.domain.equals(binder.domain)) {
      return "the window is closed, or of another protection domain than the queue pair's";
    }
    if (type2 && window.boundTo != null) {
      return "the type 2 window is still bound; invalidate key 0x%08x first".formatted(window.key);
    }
    if (binding.length() == 0) {
      if (type2) {
        return "a type 2 window cannot be bound to 0 bytes";
      }
      window.key = binding.key();
      unbind(window);
      return null;
    }
    boolean writes = (binding.rights() & (AccessMask.REMOTE_WRITE | AccessMask.REMOTE_ATOMIC)) != 0;
    int needs = AccessMask.BIND_WINDOW | (writes ? AccessMask.LOCAL_WRITE : 0);
    KeyedRegion region =
        find(binder, binding.regionKey(), binding.address(), binding.length(), needs);
    if (region == null) {
      return explain(binder, binding.regionKey(), binding.address(), binding.length(), needs);
    }
    unbind(window);
    window.key = binding.key();
    window.boundTo = region.key();
    if (type2) {
      window.owner = binder;
      binder.windows.add(window);
    }
    boundWindows.merge(region.key(), 1, Integer::sum);
    table.put(
        window.key >>> 8,
        new KeyedRegion(
            window.key,
            window.domain,
            (binding.rights() & AccessMask.ZERO_BASED) != 0 ? 0 : binding.address(),
            binding.length(),
            binding.rights() & AccessMask.REMOTE,
            region.memory(),
            region.offsetOf(binding.address()),
            window,
            type2 ? binder : null));
    return null;
  }

  /** Unbinds the type 2 window of a key. Returns why not, or null. */
  public synchronized @Nullable String invalidate(MemoryAccessor accessor, int key) {
    KeyedRegion region = table.get(key >>> 8);
    WindowState window = region == null || region.key() != key ? null : region.window();
    if (region == null || window == null || window.type != MemoryWindow.Type.TYPE_2) {
      return "key 0x%08x names no type 2 window, and nothing else can be invalidated"
          .formatted(key);
    }
    if (!region.opensTo(accessor)) {
      return explain(accessor, key, 0, 0, 0);
    }
    unbind(window);
    return null;
  }

  /** Whatever has a key's index, unchecked. */
  public @Nullable KeyedRegion named(int key) {
    return table.get(key >>> 8);
  }

  /** The region, if the key, domain, rights and bounds all hold. A window serves only the peer. */
  public @Nullable KeyedRegion find(
      MemoryAccessor accessor, int key, long address, long length, int rights) {
    KeyedRegion region = table.get(key >>> 8);
    return region != null
            && region.opensTo(accessor)
            && (region.rights() & rights) == rights
            && (region.window() == null || (rights & AccessMask.REMOTE) != 0)
            && region.contains(address, length)
            && (region.key() == key
                || showToWatcher(accessor, region, key, address, length, rights))
        ? region
        : null;
  }

  /** Why {@link #find} finds nothing. */
  public String explain(MemoryAccessor accessor, int key, long address, long length, int rights) {
    KeyedRegion region = table.get(key >>> 8);
    String name = "key 0x%08x".formatted(key);
    if (region == null || (region.key() != key && watcherOf(region, key) == null)) {
      return name
          + " names no region: it is wrong, or its region was closed or its window bound anew";
    }
    String kind = region.window() == null ? "region" : "window";
    if (!region.domain().equals(accessor.domain)) {
      return name + " names a " + kind + " of another protection domain than the queue pair's";
    }
    if (!region.opensTo(accessor)) {
      return name + " names a type 2 window that another queue pair bound";
    }
    if (region.window() != null && (region.length() == 0 || (rights & AccessMask.REMOTE) == 0)) {
      return name
          + " names a window"
          + (region.length() == 0 ? " that is not bound" : ", which is no lkey");
    }
    if ((region.rights() & rights) != rights) {
      return "the %s of %s was made without %s"
          .formatted(kind, name, AccessMask.names(rights & ~region.rights()));
    }
    return "%d bytes at 0x%x are outside the %s of %s, which has %d bytes at 0x%x"
        .formatted(length, address, kind, name, region.length(), region.address());
  }
}
