package io.verbena.transport;

import io.verbena.fabric.udp.InProcessAdapter;
import io.verbena.host.HostLink;
import io.verbena.host.HostLinks;
import io.verbena.spi.Backend;
import io.verbena.spi.ExplainedChoice;
import io.verbena.udp.UdpDevices;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceChoice;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.DeviceProvider;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Collectors;

/** Chooses a device, and opens it. */
public final class DeviceSelector implements DeviceProvider {
  private static final String NO_BACKEND =
      "the back end for hardware, io.verbena:nic-offload, is not among the program's libraries.";

  @Override
  public List<GidEntry> usableAddresses() throws IOException {
    return List.copyOf(HostLinks.read().usableAddresses());
  }

  @Override
  public Device open(DeviceOptions options) throws IOException {
    DeviceChoice choice = choose(options);
    if (choice.isHardware()) {
      return backend().orElseThrow().open(choice, options.addresses());
    }
    Optional<String> node = options.node();
    return (node.isPresent()
            ? InProcessAdapter.open(node.get(), options)
            : UdpDevices.open(options))
        .chosenAs(choice);
  }

  @Override
  public DeviceChoice choose(DeviceOptions options) throws IOException {
    String name = options.device();
    Optional<String> softwareOnly = softwareOnly(options);
    boolean demanded = options.io().equals(Optional.of(IoMode.LIBIBVERBS));
    if (name.equals(DeviceOptions.AUTOMATIC)) {
      ExplainedChoice choice =
          softwareOnly.isPresent()
              ? ExplainedChoice.software("Only the software device has " + softwareOnly.get() + ".")
              : byAddress(options);
      if (demanded && !choice.isHardware()) {
        throw new IOException("I/O by libibverbs needs hardware. " + choice.reason());
      }
      return choice;
    }
    ExplainedChoice named = new ExplainedChoice(name, "It was asked for by name.");
    if (named.isHardware() && softwareOnly.isPresent()) {
      throw new IOException(
          "Cannot open %s: only the software device has %s.".formatted(name, softwareOnly.get()));
    }
    if (named.isHardware() && backend().isEmpty()) {
      throw new IOException("Cannot open " + name + ": " + NO_BACKEND);
    }
    return named;
  }

  /** What the options demand that no card has. Those that only tune the engine demand nothing. */
  private static Optional<String> softwareOnly(DeviceOptions options) {
    if (options.node().isPresent()) {
      return Optional.of("the adapters of a soft fabric");
    }
    if (options.isLoopback()) {
      return Optional.of("a loopback address of its own");
    }
    if (options.udpPort() != DeviceOptions.ROCE_V2_PORT) {
      return Optional.of("a UDP port other than 4791");
    }
    if (!options.pkeys().equals(new DeviceOptions().pkeys())) {
      return Optional.of("a P_Key table of the program's choosing");
    }
    return options.io().filter(io -> io != IoMode.LIBIBVERBS).map(io -> "I/O by " + io);
  }

  private static ExplainedChoice byAddress(DeviceOptions options) throws IOException {
    Optional<Backend> backend = backend();
    if (backend.isEmpty()) {
      return ExplainedChoice.software("There is no other: " + NO_BACKEND);
    }
    Backend.Owners owners = backend.get().owners();
    String troubles =
        owners.troubles().stream().map(text -> " " + text).collect(Collectors.joining());
    if (owners.names().isEmpty()) {
      return ExplainedChoice.software(
          "This host has no active RDMA hardware with an address." + troubles);
    }
    boolean given = !options.addresses().isEmpty();
    List<InetAddress> addresses = given ? options.addresses() : defaultAddresses(options);
    for (InetAddress address : addresses) {
      String owner = owners.names().get(address);
      if (owner != null
          && (!given || addresses.stream().map(owners.names()::get).allMatch(owner::equals))) {
        return new ExplainedChoice(owner, "It owns " + address.getHostAddress() + ".");
      }
    }
    return ExplainedChoice.software(
        "No one RDMA device owns %s.%s"
            .formatted(
                addresses.stream()
                    .map(InetAddress::getHostAddress)
                    .collect(Collectors.joining(" and ")),
                troubles));
  }

  /** Those that the software device would take, with a link-local one last. */
  private static List<InetAddress> defaultAddresses(DeviceOptions options) throws IOException {
    Optional<HostLink> network = UdpDevices.interfaceFor(options);
    return network.isEmpty()
        ? List.of(InetAddress.getLoopbackAddress())
        : network.get().addresses().stream()
            .sorted(Comparator.comparing(InetAddress::isLinkLocalAddress))
            .toList();
  }

  private static Optional<Backend> backend() {
    return ServiceLoader.load(Backend.class, Backend.class.getClassLoader()).findFirst();
  }
}
