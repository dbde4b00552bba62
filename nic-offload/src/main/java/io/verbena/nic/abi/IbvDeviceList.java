package io.verbena.nic.abi;

import static io.verbena.linux.Errno.ENOSYS;

import io.verbena.linux.NativeMemory;
import io.verbena.spi.VerbsErrors;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The devices that libibverbs has a provider for. Their addresses are valid until it closes. */
public final class IbvDeviceList implements AutoCloseable {
  private final long list;
  private final Map<String, Long> devices = new TreeMap<>();

  public IbvDeviceList() {
    CallResult result = RdmaLibrary.VERBS.call("ibv_get_device_list", 0);
    // ENOSYS is a kernel without RDMA.
    list = result.errno() == ENOSYS ? result.value() : result.pointer("list the RDMA devices");
    for (long at = list; list != 0 && NativeMemory.pointerAt(at) != 0; at += Long.BYTES) {
      devices.put(
          IbvStructs.Device.NAME.getString(NativeMemory.pointerAt(at)), NativeMemory.pointerAt(at));
    }
  }

  public Set<String> names() {
    return devices.keySet();
  }

  /** The address of a device's {@code struct ibv_device}. */
  public long find(String name) {
    Long device = devices.get(name);
    if (device == null) {
      String others =
          devices.isEmpty()
              ? "libibverbs finds none: is the card's driver loaded, and its provider installed?"
              : "This host has " + String.join(", ", names()) + ".";
      throw VerbsErrors.invalid("There is no RDMA device '%s'. %s".formatted(name, others));
    }
    return device;
  }

  @Override
  public void close() {
    if (list != 0) {
      RdmaLibrary.VERBS.call("ibv_free_device_list", list);
    }
  }
}
