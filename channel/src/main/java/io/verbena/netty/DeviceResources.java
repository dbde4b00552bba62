package io.verbena.netty;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.EventLoop;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Device;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** What the channels of one device share. It is forgotten when the device closes. */
final class DeviceResources {
  /**
   * The large receives of all active streams: 256 MiB. Beyond that, streams make do with small
   * ones.
   */
  private static final int LARGE_SLOTS = 4096;

  private static final Map<Device, DeviceResources> ALL = new ConcurrentHashMap<>();

  private final Device device;
  private final RdmaByteBufAllocator allocator;
  private final ByteBufAllocator defaultAllocator;
  private final Semaphore largeSlots = new Semaphore(LARGE_SLOTS);
  private final Semaphore stalledSlots = new Semaphore(LARGE_SLOTS);
  private final Map<EventLoop, CompletionPoller> pollers = new ConcurrentHashMap<>();

  private DeviceResources(Device device) {
    this.device = device;
    allocator = new RdmaByteBufAllocator(device);
    defaultAllocator = new DefaultChannelAllocator(allocator);
  }

  static DeviceResources of(Device device) {
    DeviceResources known = ALL.get(device);
    if (known != null) {
      return known;
    }
    // A queue that never gets a completion calls back only when its device ends.
    CompletionQueue sentinel = device.createCompletionQueue(1);
    DeviceResources made = new DeviceResources(device);
    known = ALL.putIfAbsent(device, made);
    if (known != null) {
      sentinel.close();
      return known;
    }
    sentinel.notifyOnce(() -> ALL.remove(device));
    return made;
  }

  Device device() {
    return device;
  }

  RdmaByteBufAllocator allocator() {
    return allocator;
  }

  ByteBufAllocator defaultAllocator() {
    return defaultAllocator;
  }

  RegisteredPool pool() {
    return allocator.pool();
  }

  Semaphore largeSlots() {
    return largeSlots;
  }

  /** A budget apart for the large receives of silent peers, which no device can take back. */
  Semaphore stalledSlots() {
    return stalledSlots;
  }

  /** Called in that loop. */
  CompletionPoller pollerOf(EventLoop loop) {
    return pollers.computeIfAbsent(
        loop, _ -> new CompletionPoller(loop, device, () -> pollers.remove(loop)));
  }
}
