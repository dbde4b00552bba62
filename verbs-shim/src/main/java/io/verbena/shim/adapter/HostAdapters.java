package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.ENODEV;

import io.verbena.device.SoftDevice;
import io.verbena.host.HostLink;
import io.verbena.host.HostLinks;
import io.verbena.link.LocalAddress;
import io.verbena.linux.ErrnoException;
import io.verbena.udp.HostPort;
import io.verbena.udp.UdpDevices;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Listener;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A device for each of the host's interfaces that a program has asked for, or got unasked. */
public final class HostAdapters implements AdapterSource {
  private record Key(String interfaceName, DeviceModel model) {}

  private final HostPort host;
  private final String usual;
  private final BiFunction<LinkLayer, DeviceModel, ServedAdapter> serve;
  private final Map<Key, ServedAdapter> byInterface = new HashMap<>();
  private final List<DeviceList> lists = new ArrayList<>();
  private int listsMade;

  /** {@code usual} names the interfaces of programs that name none, or is empty. */
  public HostAdapters(
      HostPort host, String usual, BiFunction<LinkLayer, DeviceModel, ServedAdapter> serve) {
    this.host = host;
    this.usual = usual;
    this.serve = serve;
  }

  /** The interfaces of a list of names, or those that get a device if it is empty. */
  public static List<HostLink> choose(HostLinks links, String names) throws IOException {
    List<HostLink> chosen = new ArrayList<>();
    for (String name :
        Stream.of(names.split("[, ]")).filter(name -> !name.isEmpty()).distinct().toList()) {
      chosen.add(
          links
              .named(name)
              .orElseThrow(
                  () ->
                      new IOException(
                          "There is no interface '%s'. This host has %s."
                              .formatted(
                                  name, links.all().stream().map(HostLink::name).toList()))));
    }
    if (chosen.isEmpty() && links.forDevices().isEmpty()) {
      throw new IOException(
          "No network interface is up with an address, not even loopback. `ip link set lo up` gives programs on this host a device.");
    }
    return chosen.isEmpty() ? links.forDevices() : chosen;
  }

  public HostLinks links() {
    return host.links();
  }

  @Override
  public SoftDevice device() {
    return host.device();
  }

  @Override
  public void tell(Listener listener) {
    host.port().onCaveat(listener::onCaveat);
    host.onChange(
        () -> {
          for (ServedAdapter adapter : byInterface.values()) {
            ((RoceLinkLayer) adapter.link())
                .update()
                .forEach(type -> listener.onPortEvent(adapter, type));
          }
          lists.stream().filter(DeviceList::isAutomatic).forEach(this::addNewInterfaces);
          listener.onChange();
        });
  }

  private void addNewInterfaces(DeviceList list) {
    links()
        .outward()
        .forEach(link -> adapterIfFree(link, list.model()).ifPresent(list::addIfAbsent));
  }

  private Optional<ServedAdapter> adapterIfFree(HostLink link, DeviceModel model) {
    try {
      return Optional.of(adapterOf(link, model));
    } catch (IOException e) {
      host.port().addCaveat(link.name() + " gets no device. " + e.getMessage());
      return Optional.empty();
    }
  }

  private ServedAdapter adapterOf(HostLink link, DeviceModel model) throws IOException {
    Key key = new Key(link.name(), model);
    ServedAdapter adapter = byInterface.get(key);
    if (adapter == null) {
      host.follow(link.name());
      adapter =
          serve.apply(
              new RoceLinkLayer(link.name(), NodeGuids.of(link, links()), host, model), model);
      byInterface.put(key, adapter);
    }
    return adapter;
  }

  @Override
  public Supplier<Runnable> prepareReading() {
    return host.prepareReading();
  }

  @Override
  public DeviceList listFor(String interfaces, DeviceModel model, Set<DeviceList> inUse) {
    String names = interfaces.isEmpty() ? usual : interfaces;
    List<ServedAdapter> adapters = new ArrayList<>();
    try {
      List<HostLink> chosen = choose(links(), names);
      for (HostLink link : chosen) {
        if (names.isEmpty() && chosen.size() > 1) {
          adapterIfFree(link, model).ifPresent(adapters::add);
        } else {
          adapters.add(adapterOf(link, model));
        }
      }
      if (adapters.isEmpty()) {
        adapters.add(adapterOf(chosen.getFirst(), model));
      }
    } catch (IOException e) {
      throw new ErrnoException(ENODEV, "%s", String.valueOf(e.getMessage()));
    }
    DeviceList list =
        lists.stream()
            .filter(
                known ->
                    known.isAutomatic() == names.isEmpty() && known.adapters().equals(adapters))
            .findFirst()
            .orElseGet(() -> new DeviceList(listsMade++, names.isEmpty(), adapters));
    lists.removeIf(known -> known.equals(list) || !inUse.contains(known));
    lists.add(list);
    return list;
  }

  @Override
  public List<DeviceList> lists() {
    return lists;
  }

  @Override
  public Supplier<Boolean> prepareComparison() {
    boolean mayGain = host.port().udpPort() != DeviceOptions.ROCE_V2_PORT && host.isAlone();
    List<LocalAddress> addresses =
        host.port().addresses().stream().filter(LocalAddress::isPresent).toList();
    return () -> mayGain && UdpDevices.canHaveStandardPort(addresses);
  }
}
