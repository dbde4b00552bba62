package io.verbena.nic.backend;

import io.verbena.nic.abi.IbvDeviceList;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.spi.Backend;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceChoice;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Port;
import io.verbena.verbs.VerbsException;
import java.io.File;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds and opens the devices of libibverbs. */
public final class LibibverbsBackend implements Backend {
  /**
   * Linux has this file if it has any RDMA. Looking spares other hosts the loading of a library.
   */
  private static final File KERNEL_HAS_VERBS = new File("/sys/class/infiniband_verbs/abi_version");

  private static final int RXE_VENDOR = 0xFFFFFF;

  /**
   * A port of a device, as it was when it was listed.
   *
   * @param name what {@link DeviceOptions#device} takes
   * @param model the vendor's and part's numbers and the firmware version, for people
   */
  public record Found(String name, String model, Port port, List<InetAddress> addresses) {}

  /**
   * The ports of this host.
   *
   * @param troubles why there may be more, in sentences
   */
  public record Survey(List<Found> ports, List<String> troubles) {}

  public LibibverbsBackend() {}

  public static Survey survey() {
    List<Found> ports = new ArrayList<>();
    List<String> troubles = new ArrayList<>();
    if (KERNEL_HAS_VERBS.exists()) {
      try (IbvDeviceList list = new IbvDeviceList()) {
        for (String name : list.names()) {
          try (CardContext card = new CardContext(list, name)) {
            for (int number = 1; number <= card.ports(); number++) {
              CardPort port = new CardPort(card, number, List.of());
              ports.add(new Found(port.name(), card.model(), port, port.addresses()));
            }
          } catch (VerbsException e) {
            troubles.add(e.getMessage());
          }
        }
      } catch (VerbsException e) {
        troubles.add(e.getMessage());
      }
    }
    return new Survey(ports, troubles);
  }

  @Override
  public Owners owners() {
    Survey survey = survey();
    Map<InetAddress, String> names = new HashMap<>();
    for (Found found : survey.ports()) {
      if (found.port().state() == Port.State.ACTIVE) {
        found.addresses().forEach(address -> names.putIfAbsent(address, found.name()));
      }
    }
    return new Owners(names, survey.troubles());
  }

  @Override
  public Device open(DeviceChoice choice, List<InetAddress> addresses) throws IOException {
    Matcher name = Pattern.compile("(.*?)(?::(\\d{1,3}))?", Pattern.DOTALL).matcher(choice.name());
    CardContext card = null;
    try (IbvDeviceList list = new IbvDeviceList()) {
      boolean hasPort = name.matches() && name.group(2) != null;
      card = new CardContext(list, name.group(1));
      CardPort port = new CardPort(card, hasPort ? Integer.parseInt(name.group(2)) : 1, addresses);
      for (InetAddress address : addresses) {
        if (!port.addresses().contains(address)) {
          card.close();
          throw new BindException(
              "%s is not an address of %s. See `verbena devices`."
                  .formatted(address.getHostAddress(), port.name()));
        }
      }
      return new CardDevice(card, port, choice);
    } catch (VerbsException e) {
      if (card != null) {
        card.close();
      }
      throw new IOException(e.getMessage(), e);
    }
  }

  /** An address at which any device can connect to itself: IPv4 if it has one, link-local last. */
  public static Optional<InetAddress> ownAddress(Device device) {
    Stream<InetAddress> addresses =
        device.port() instanceof CardPort port
            ? port.addresses().stream()
            : device.port().gids().stream().map(GidEntry::address);
    return addresses.min(
        Comparator.comparing(InetAddress::isLinkLocalAddress)
            .thenComparing(address -> address instanceof Inet6Address));
  }

  /** Whether a device is Linux rxe, or that of {@code verbena run}, whatever it is named. */
  public static boolean isRxe(Device device) {
    return device instanceof CardDevice own
        && own.card.get(IbvStructs.DeviceAttr.VENDOR_ID) == RXE_VENDOR;
  }

  /** As {@link Found#model}; nothing for the software device. */
  public static Optional<String> modelOf(Device device) {
    return device instanceof CardDevice own ? Optional.of(own.card.model()) : Optional.empty();
  }
}
