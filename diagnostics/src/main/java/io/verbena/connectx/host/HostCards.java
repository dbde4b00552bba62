package io.verbena.connectx.host;

import io.verbena.connectx.card.CardIdentity;
import io.verbena.linux.KernelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The cards of this host. */
public final class HostCards {
  private final Path sys;
  private final VendorToolRunner tools;

  HostCards(Path sys, VendorToolRunner tools) {
    this.sys = sys;
    this.tools = tools;
  }

  /** As for libibverbs, SYSFS_PATH moves sysfs. */
  public static HostCards local() {
    // A user's PATH often lacks the directories that ethtool is in.
    String path = System.getenv().getOrDefault("PATH", "/usr/bin") + ":/usr/sbin:/sbin";
    return new HostCards(
        Path.of(System.getenv().getOrDefault("SYSFS_PATH", "/sys")),
        new VendorToolRunner(
            Stream.of(path.split(":", -1)).map(Path::of).filter(Path::isAbsolute).toList(),
            "root".equals(System.getProperty("user.name"))));
  }

  /**
   * The software cards of {@code verbena run}, which are on no bus. Then each PCI function of the
   * vendor that is a network controller: a BlueField has others.
   */
  public List<LiveCard> cards() {
    Stream<LiveCard> onBus =
        KernelFiles.list(sys.resolve("bus/pci/devices"), "*").stream()
            .filter(HostCards::isCard)
            .map(this::card);
    Stream<LiveCard> software =
        KernelFiles.list(sys.resolve("class/infiniband"), "*").stream()
            .filter(
                rdma ->
                    !Files.exists(rdma.resolve("device/subsystem"))
                        && isCard(rdma.resolve("device")))
            .map(
                rdma ->
                    new LiveCard(
                        tools,
                        Optional.empty(),
                        Optional.of(rdma),
                        netdevOf(rdma.resolve("device"))));
    return Stream.concat(software, onBus).toList();
  }

  private static boolean isCard(Path function) {
    return value(function, "vendor").equals("0x" + CardIdentity.VENDOR)
        && value(function, "class").matches("0x(02|0c06).*");
  }

  /** The card, if the host has just one. */
  public LiveCard only() throws IOException {
    List<LiveCard> cards = cards();
    if (cards.isEmpty()) {
      throw new IOException("This host has no ConnectX card. Name an interface, or a saved file.");
    }
    if (cards.size() > 1) {
      throw new IOException(
          cards.stream()
              .map(LiveCard::name)
              .collect(Collectors.joining(", ", "Name a card: ", ".")));
    }
    return cards.getFirst();
  }

  /**
   * Finds a card by its PCI address, RDMA device or interface; else any such device or interface.
   */
  public Optional<LiveCard> find(String name) {
    List<LiveCard> all = new ArrayList<>(cards());
    for (Path device : KernelFiles.list(sys.resolve("class/infiniband"), "*")) {
      all.add(new LiveCard(tools, Optional.empty(), Optional.of(device), Optional.empty()));
    }
    for (Path netdev : KernelFiles.list(sys.resolve("class/net"), "*")) {
      all.add(new LiveCard(tools, Optional.empty(), Optional.empty(), Optional.of(netdev)));
    }
    return all.stream().filter(card -> card.isNamed(name)).findFirst();
  }

  private LiveCard card(Path device) {
    return new LiveCard(
        tools,
        Optional.of(device),
        KernelFiles.list(device.resolve("infiniband"), "*").stream().findFirst(),
        netdevOf(device));
  }

  /** In switchdev mode the representors are here too, and are named pf0vf1 and the like. */
  private static Optional<Path> netdevOf(Path function) {
    return KernelFiles.list(function.resolve("net"), "*").stream()
        .min(Comparator.comparing(netdev -> value(netdev, "phys_port_name").contains("pf")));
  }

  private static String value(Path directory, String name) {
    return KernelFiles.read(directory.resolve(name)).orElse("");
  }
}
