package io.verbena.connectx.host;

import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.cable.CableModule;
import io.verbena.connectx.caps.CapabilityDump;
import io.verbena.connectx.host.VendorToolRunner.Tool;
import io.verbena.linux.KernelFiles;
import io.verbena.nic.mlx5.Devx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A card of this host, or a bare RDMA device or interface. It is only ever read. */
public final class LiveCard {
  private static final List<String> CMIS_PAGES = List.of("0", "1", "2", "0x11");

  private final VendorToolRunner tools;
  private final Optional<Path> pci;
  private final Optional<Path> rdma;
  private final Optional<Path> netdev;

  /** Takes the card's directories in sysfs, of which it must have one. */
  LiveCard(VendorToolRunner tools, Optional<Path> pci, Optional<Path> rdma, Optional<Path> netdev) {
    this.tools = tools;
    this.pci = pci;
    this.rdma = rdma;
    this.netdev = netdev;
  }

  /** The PCI address if it has one, since the other names may change at a reboot. */
  public String name() {
    return names().findFirst().orElseThrow();
  }

  boolean isNamed(String name) {
    return names().anyMatch(own -> own.equals(name) || own.equalsIgnoreCase("0000:" + name));
  }

  /** Reads what it can of the kinds of reading, and notes why it could not read the rest. */
  public CardReadings read(Set<ReadingKind> kinds) {
    Map<ReadingKind, String> texts = new EnumMap<>(ReadingKind.class);
    Map<ReadingKind, String> failures = new EnumMap<>(ReadingKind.class);
    Instant time = Instant.now();
    // The counters come first, to be close to the time.
    for (ReadingKind kind :
        kinds.stream()
            .sorted(Comparator.comparing(kind -> kind != ReadingKind.COUNTERS))
            .toList()) {
      StringBuilder text = new StringBuilder();
      for (Step step : steps(kind)) {
        try {
          text.append(step.read());
        } catch (IOException e) {
          failures.merge(
              kind,
              String.valueOf(e.getMessage()),
              (first, next) -> first.contains(next) ? first : first + " " + next);
        }
      }
      if (!text.isEmpty()) {
        texts.put(kind, text.toString());
      }
    }
    return new CardReadings(name(), Optional.of(name()), Optional.of(time), texts, failures);
  }

  private interface Step {
    String read() throws IOException;
  }

  private List<Step> steps(ReadingKind kind) {
    return switch (kind) {
      case SYSFS -> List.of(this::sysfs);
      case LINK ->
          List.of(
              () -> isInfiniBand() ? "" : tools.run(Tool.ETHTOOL, interfaceName()),
              this::fec,
              () -> pci.isEmpty() ? "" : tools.run(Tool.MSTLINK, "-d", name(), "--show_counters"));
      case CAPS ->
          List.of(() -> CapabilityDump.format(Devx.read(nameOf(rdma, "has no RDMA device"))));
      case CABLE ->
          List.of(
              () ->
                  isInfiniBand()
                      ? tools.run(Tool.MSTLINK, "-d", pciAddress(), "--cable", "--dump")
                      : module());
      case CONFIG -> List.of(() -> tools.run(Tool.MSTCONFIG, "-d", pciAddress(), "-e", "query"));
      case COUNTERS -> List.of(() -> tools.run(Tool.ETHTOOL, "-S", interfaceName()));
    };
  }

  /** An IPoIB interface, if there is one, tells ethtool nothing of the module or the lanes. */
  private boolean isInfiniBand() {
    return rdma.flatMap(device -> KernelFiles.read(device.resolve("ports/1/link_layer")))
        .equals(Optional.of("InfiniBand"));
  }

  private String sysfs() {
    // Further ports are the representors of switchdev mode.
    Optional<Path> port = rdma.map(device -> device.resolve("ports/1"));
    return text(pci.or(() -> rdma.map(device -> device.resolve("device"))), "vendor", "device")
        + text(pci, "current_link_speed", "current_link_width", "max_link_speed", "max_link_width")
        + text(rdma, "fw_ver", "board_id", "hca_type")
        + text(port, "state", "rate", "link_layer", "counters", "hw_counters")
        + text(netdev, "operstate", "speed");
  }

  /** A line of path and value for each of the named files, and each file of a named directory. */
  private static String text(Optional<Path> directory, String... names) {
    return directory.stream()
        .flatMap(found -> Stream.of(names).map(found::resolve))
        .flatMap(
            path ->
                Files.isDirectory(path) ? KernelFiles.list(path, "*").stream() : Stream.of(path))
        .flatMap(file -> KernelFiles.read(file).map(value -> file + "\t" + value + "\n").stream())
        .collect(Collectors.joining());
  }

  /** InfiniBand ports and virtual functions do not tell ethtool their FEC, which is no fault. */
  private String fec() {
    try {
      return tools.run(Tool.ETHTOOL, "--show-fec", interfaceName());
    } catch (IOException _) {
      return "";
    }
  }

  /** The driver dumps only SFP and QSFP modules whole. A CMIS module is read page by page. */
  private String module() throws IOException {
    String name = interfaceName();
    String whole = "";
    IOException refusal = new IOException("ethtool printed no module dump.");
    try {
      whole = dump(name, "hex on");
      if (!CableModule.isCmis(whole)) {
        return whole;
      }
    } catch (IOException e) {
      refusal = e;
    }
    StringBuilder pages = new StringBuilder();
    try {
      pages.append(dump(name, "hex on offset 0 length 128 i2c 0x50"));
      for (String page : CMIS_PAGES) {
        pages.append(dump(name, "hex on page " + page + " offset 128 length 128 i2c 0x50"));
      }
    } catch (IOException _) {
      // A module with flat memory ends after page 0, and an old kernel has no pages at all.
      if (pages.isEmpty() && whole.isEmpty()) {
        throw refusal;
      }
    }
    return pages.isEmpty() ? whole : pages.toString();
  }

  private String dump(String name, String options) throws IOException {
    Stream<String> words = Stream.concat(Stream.of("-m", name), Stream.of(options.split(" ", -1)));
    return tools.run(Tool.ETHTOOL, words.toArray(String[]::new));
  }

  private String pciAddress() throws IOException {
    return nameOf(pci, "is no ConnectX card");
  }

  private String interfaceName() throws IOException {
    String name = nameOf(netdev, "has no network interface for ethtool to ask");
    if (name.startsWith("-")) {
      throw new IOException("ethtool would take the interface's name for an option. Rename it.");
    }
    return name;
  }

  private static String nameOf(Optional<Path> directory, String otherwise) throws IOException {
    return directory
        .orElseThrow(() -> new IOException("It " + otherwise + "."))
        .getFileName()
        .toString();
  }

  private Stream<String> names() {
    return Stream.of(pci, rdma, netdev)
        .flatMap(Optional::stream)
        .map(path -> path.getFileName().toString());
  }
}
