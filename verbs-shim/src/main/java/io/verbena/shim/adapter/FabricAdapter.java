package io.verbena.shim.adapter;

import io.verbena.device.SoftDevice;
import io.verbena.verbs.Listener;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The one device of a fabric's adapter, in each model that a program has asked for. */
public final class FabricAdapter implements AdapterSource {
  private final Function<DeviceModel, ServedAdapter> serve;
  private final Map<DeviceModel, DeviceList> lists = new EnumMap<>(DeviceModel.class);

  public FabricAdapter(Function<DeviceModel, ServedAdapter> serve) {
    this.serve = serve;
    var _ = listFor("", DeviceModel.RXE, Set.of());
  }

  @Override
  public SoftDevice device() {
    return lists().getFirst().get(0).device();
  }

  @Override
  public void tell(Listener listener) {
    device()
        .port()
        .watch((type, _) -> lists().forEach(list -> listener.onPortEvent(list.get(0), type)));
  }

  @Override
  public DeviceList listFor(String interfaces, DeviceModel model, Set<DeviceList> inUse) {
    return lists.computeIfAbsent(
        model, _ -> new DeviceList(lists.size(), false, List.of(serve.apply(model))));
  }

  @Override
  public List<DeviceList> lists() {
    return List.copyOf(lists.values());
  }
}
