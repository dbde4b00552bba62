package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_GID_TYPE_ROCE_V2;
import static io.verbena.nic.abi.IbvConstants.IBV_LINK_LAYER_ETHERNET;
import static io.verbena.nic.abi.IbvConstants.IBV_PORT_ACTIVE;
import static io.verbena.nic.abi.IbvConstants.IBV_PORT_ARMED;
import static io.verbena.nic.abi.IbvConstants.IBV_PORT_INIT;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;

import io.verbena.linux.KernelFiles;
import io.verbena.linux.Struct.Member;
import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvStructs.PortAttr;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A port. Of a RoCE card's GID table it shows only the RoCEv2 entries, without gaps, so that an
 * index means what it does on the software device.
 */
final class CardPort implements Port {
  /** A GID, with its index in the card's own table. */
  record Entry(
      int index,
      Gid gid,
      InetAddress address,
      String interfaceName,
      int interfaceMtu,
      Mtu activeMtu)
      implements GidEntry {}

  final int number;
  private final CardContext card;
  private final List<InetAddress> only;
  private final MemorySegment attributes =
      Arena.ofAuto().allocate(PortAttr.STRUCT.size(), Long.BYTES);
  private final LinkLayer linkLayer;
  private volatile List<Entry> entries = List.of();
  private volatile List<Integer> pkeys = List.of();

  /** A port with only the given addresses, or with all if there are none. */
  CardPort(CardContext card, int number, List<InetAddress> only) {
    this.card = card;
    this.number = VerbsErrors.checkRange("The port of " + card.name, number, 1, card.ports());
    this.only = only;
    linkLayer =
        query(PortAttr.LINK_LAYER) == IBV_LINK_LAYER_ETHERNET
            ? LinkLayer.ETHERNET
            : LinkLayer.INFINIBAND;
    readTables();
  }

  String name() {
    return card.ports() == 1 ? card.name : card.name + ":" + number;
  }

  /** An attribute as it is now; or as it last was, if the card is closed or does not answer. */
  synchronized long query(Member attribute) {
    card.ifOpen(() -> VERBS.call("ibv_query_port", card.context, number, attributes.address()));
    return attribute.get(attributes.address());
  }

  /** Reads the GID and P_Key tables. */
  void readTables() {
    long gidCount = query(PortAttr.GID_TBL_LEN);
    long pkeyCount = query(PortAttr.PKEY_TBL_LEN);
    Mtu mtu = activeMtu();
    List<Entry> gids = new ArrayList<>();
    List<Integer> keys = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      long entry = IbvStructs.GidEntry.STRUCT.allocate(arena);
      int size = IbvStructs.GidEntry.STRUCT.size();
      for (int index = 0; index < gidCount; index++) {
        CallResult result =
            VERBS.call("_ibv_query_gid_ex", card.context, number, index, entry, 0, size);
        if (result.error() == 0) {
          entryOf(index, entry, mtu).ifPresent(gids::add);
        }
      }
      MemorySegment key = arena.allocate(Short.BYTES, Short.BYTES);
      for (int index = 0; index < pkeyCount; index++) {
        VERBS.call("ibv_query_pkey", card.context, number, index, key.fill((byte) 0).address());
        keys.add((int) key.asByteBuffer().getChar());
      }
    }
    if (isEthernet() && !only.isEmpty()) {
      gids.removeIf(entry -> !only.contains(entry.address()));
      gids.sort(Comparator.comparingInt(entry -> only.indexOf(entry.address())));
    }
    entries = List.copyOf(gids);
    pkeys = List.copyOf(keys);
  }

  private Optional<Entry> entryOf(int index, long entry, Mtu mtu) {
    Gid gid = Gid.of(IbvStructs.GidEntry.GID.getBytes(entry));
    if (!isEthernet()) {
      return Optional.of(new Entry(index, gid, gid.toAddress(), name(), mtu.bytes(), mtu))
          .filter(_ -> gid.low() != 0);
    }
    if (IbvStructs.GidEntry.GID_TYPE.get(entry) != IBV_GID_TYPE_ROCE_V2) {
      return Optional.empty();
    }
    try {
      NetworkInterface network =
          NetworkInterface.getByIndex(IbvStructs.GidEntry.NDEV_IFINDEX.getInt(entry));
      if (network == null) {
        return Optional.empty();
      }
      InetAddress address = gid.toAddress();
      if (!gid.isIpv4() && address.isLinkLocalAddress()) {
        address = Inet6Address.getByAddress(null, gid.toBytes(), network.getIndex());
      }
      return Optional.of(new Entry(index, gid, address, network.getName(), network.getMTU(), mtu));
    } catch (IOException _) {
      return Optional.empty(); // The interface has just gone.
    }
  }

  boolean isEthernet() {
    return linkLayer == LinkLayer.ETHERNET;
  }

  List<Entry> entries() {
    return entries;
  }

  /** The IP addresses that lead here: on InfiniBand, those of the port's IPoIB interfaces. */
  List<InetAddress> addresses() {
    if (isEthernet()) {
      return entries.stream().map(Entry::address).toList();
    }
    try {
      return NetworkInterface.networkInterfaces()
          .filter(this::isIpoib)
          .flatMap(NetworkInterface::inetAddresses)
          .filter(address -> !excludes(address))
          .toList();
    } catch (SocketException _) {
      return List.of();
    }
  }

  /** The link address of IPoIB ends in the port's GUID. */
  private boolean isIpoib(NetworkInterface network) {
    Path file = Path.of("/sys/class/net", network.getName(), "address");
    String digits = KernelFiles.read(file).orElse("").replace(":", "");
    return entries.stream()
        .anyMatch(entry -> digits.endsWith("%016x".formatted(entry.gid().low())));
  }

  /** Whether the program chose the addresses, and this is none of them. */
  boolean excludes(InetAddress address) {
    return !only.isEmpty() && !only.contains(address);
  }

  @Override
  public LinkLayer linkLayer() {
    return linkLayer;
  }

  @Override
  public State state() {
    return switch ((int) query(PortAttr.STATE)) {
      case IBV_PORT_INIT -> State.INIT;
      case IBV_PORT_ARMED -> State.ARMED;
      case IBV_PORT_ACTIVE -> State.ACTIVE;
      default -> State.DOWN;
    };
  }

  @Override
  public int lid() {
    return (int) query(PortAttr.LID);
  }

  @Override
  public int lmc() {
    return (int) query(PortAttr.LMC);
  }

  @Override
  public int smLid() {
    return (int) query(PortAttr.SM_LID);
  }

  @Override
  public List<GidEntry> gids() {
    return List.copyOf(entries);
  }

  @Override
  public Mtu activeMtu() {
    return IbvCodes.mtu(query(PortAttr.ACTIVE_MTU));
  }

  @Override
  public List<Integer> pkeys() {
    return pkeys;
  }

  @Override
  public int udpPort() {
    return isEthernet() ? DeviceOptions.ROCE_V2_PORT : 0;
  }

  @Override
  public IoMode io() {
    return IoMode.LIBIBVERBS;
  }

  @Override
  public boolean reachesStandardPeers() {
    return caveats().isEmpty();
  }

  @Override
  public List<String> caveats() {
    State state = state();
    if (state != State.ACTIVE) {
      String advice = state == State.DOWN ? "Check its link." : "Is a subnet manager running?";
      return List.of(
          "%s is %s, and carries no data until it is ACTIVE. %s".formatted(name(), state, advice));
    }
    return entries.isEmpty()
        ? List.of(name() + " has no RoCEv2 GID. Give its interface an IP address.")
        : List.of();
  }
}
