package io.verbena.shim.adapter;

import io.verbena.device.SoftDevice;
import io.verbena.verbs.Listener;
import java.util.List;
import java.util.Set;

/** The one device of a fabric's adapter. */
public final class FabricAdapter implements AdapterSource {
  private final ServedAdapter adapter;
  private final DeviceList list;

  public FabricAdapter(ServedAdapter adapter) {
    this.adapter = adapter;
    list = new DeviceList(0, false, List.of(adapter));
  }

  @Override
  public SoftDevice device() {
    return adapter.device();
  }

  @Override
  public void tell(Listener listener) {
    device().port().watch((type, _) -> listener.onPortEvent(adapter, type));
  }

  @Override
  public DeviceList listFor(String interfaces, Set<DeviceList> inUse) {
    return list;
  }

  @Override
  public List<DeviceList> lists() {
    return List.of(list);
  }
}
