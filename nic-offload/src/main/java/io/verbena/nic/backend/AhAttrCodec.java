package io.verbena.nic.backend;

import io.verbena.link.RocePort;
import io.verbena.nic.abi.IbvStructs.AhAttr;
import io.verbena.nic.abi.IbvWorkStructs;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Ipv4Mapped;
import io.verbena.queue.Cqe;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.nio.ByteOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns paths into {@code struct ibv_ah_attr} and back, and reads them from received datagrams. */
record AhAttrCodec(CardPort port) {

  private static final ValueLayout.OfLong LONG =
      ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
  private static final ValueLayout.OfInt INT =
      ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

  /** The local end of a path. */
  CardPort.Entry sourceOf(AddressVector path) {
    List<CardPort.Entry> entries = port.entries();
    if (entries.isEmpty()) {
      throw VerbsErrors.invalid(String.join(" ", port.caveats()));
    }
    int index =
        path.sourceGidIndex()
            .orElseGet(
                () -> port.isEthernet() ? RocePort.bestSource(port.gids(), path.destination()) : 0);
    CardPort.Entry source =
        entries.get(VerbsErrors.checkRange("sourceGidIndex", index, 0, entries.size() - 1));
    if (source.gid().isIpv4() != path.destination().isIpv4()) {
      throw VerbsErrors.invalid(
          "%s is not of the family of source GID %d, %s. Use a GID of its family."
              .formatted(path, index, source.address().getHostAddress()));
    }
    return source;
  }

  /** The address from which to connect to a host; null leaves it to the kernel's routing. */
  @Nullable InetAddress sourceFor(InetAddress host) {
    if (host.isLoopbackAddress()) {
      return null;
    }
    if (port.isEthernet()) {
      return sourceOf(AddressVector.to(Gid.of(host))).address();
    }
    return port.addresses().stream()
        .filter(own -> own.getClass() == host.getClass())
        .filter(own -> own.isLinkLocalAddress() == host.isLinkLocalAddress())
        .findFirst()
        .orElse(null);
  }

  static void checkUdpPort(int udpPort) {
    if (udpPort != DeviceOptions.ROCE_V2_PORT) {
      throw VerbsErrors.unsupported("udpPort is " + udpPort + ", and hardware sends only to 4791.");
    }
  }

  void write(AddressVector path, long into) {
    if (port.isEthernet()) {
      checkUdpPort(path.udpPort());
      if (!path.isGlobal()) {
        throw VerbsErrors.invalid(
            port.name() + " is on Ethernet, so a path needs a GID, not " + path + ".");
      }
    } else if (path.lid() == 0) {
      throw VerbsErrors.invalid(
          port.name() + " is on InfiniBand, so a path needs a LID. Use withLid().");
    }
    AhAttr.PORT_NUM.set(into, port.number);
    AhAttr.DLID.set(into, path.lid());
    AhAttr.SL.set(into, path.serviceLevel());
    AhAttr.SRC_PATH_BITS.set(into, path.pathBits());
    if (path.isGlobal()) {
      AhAttr.IS_GLOBAL.set(into, 1);
      AhAttr.DGID.setBytes(into, path.destination().toBytes());
      AhAttr.SGID_INDEX.set(into, sourceOf(path).index());
      AhAttr.HOP_LIMIT.set(into, Math.max(1, path.hopLimit()));
      AhAttr.TRAFFIC_CLASS.set(into, path.trafficClass());
    }
  }

  AddressVector read(long from) {
    AddressVector path =
        AddressVector.to(Gid.of(AhAttr.DGID.getBytes(from)))
            .withGlobal(AhAttr.IS_GLOBAL.get(from) != 0)
            .withHopLimit(AhAttr.HOP_LIMIT.getInt(from))
            .withTrafficClass(AhAttr.TRAFFIC_CLASS.getInt(from))
            .withLid(port.isEthernet() ? 0 : AhAttr.DLID.getInt(from))
            .withServiceLevel(AhAttr.SL.getInt(from))
            .withPathBits(AhAttr.SRC_PATH_BITS.getInt(from));
    int index =
        port.entries().stream()
            .map(CardPort.Entry::index)
            .toList()
            .indexOf(AhAttr.SGID_INDEX.getInt(from));
    return index < 0 ? path : path.withSourceGidIndex(index);
  }

  /** Tells a completion what a {@code struct ibv_wc} says of its datagram's sender. */
  void noteLink(long completion, boolean global, Cqe into) {
    boolean ethernet = port.isEthernet();
    into.withLink(
        IbvWorkStructs.Wc.SRC_QP.getInt(completion),
        ethernet ? 0 : IbvWorkStructs.Wc.SLID.getInt(completion),
        ethernet ? 0 : IbvWorkStructs.Wc.SL.getInt(completion),
        ethernet ? 0 : IbvWorkStructs.Wc.DLID_PATH_BITS.getInt(completion),
        global);
  }

  /**
   * Tells a completion its datagram's sender from the GRH, which is in {@code header} from {@code
   * at}.
   */
  void noteNetwork(MemorySegment header, long at, Cqe into) {
    if (port.isEthernet() && isIpv4(header, at)) {
      long from = Ipv4Mapped.low(header.get(INT, at + 32));
      long to = Ipv4Mapped.low(header.get(INT, at + 36));
      into.withNetwork(0, from, indexOf(0, to, true), header.get(INT, at + 20) >>> 16 & 0xFF);
    } else {
      into.withNetwork(
          header.get(LONG, at + 8),
          header.get(LONG, at + 16),
          indexOf(header.get(LONG, at + 24), header.get(LONG, at + 32), false),
          header.get(INT, at) >>> 20 & 0xFF);
    }
  }

  /** What precedes an IPv4 header is undefined, so only its checksum tells it from IPv6. */
  private static boolean isIpv4(MemorySegment header, long at) {
    int sum = 0;
    for (int offset = 20; offset < Grh.LENGTH; offset += Integer.BYTES) {
      int word = header.get(INT, at + offset);
      sum += (word >>> 16) + (word & 0xFFFF);
    }
    return header.get(INT, at + 20) >>> 24 == 0x45
        && (header.get(INT, at) >>> 28 != 6 || sum % 0xFFFF == 0);
  }

  /** The entry with a GID; for a group, the last of its family. */
  private int indexOf(long high, long low, boolean ipv4) {
    List<CardPort.Entry> entries = port.entries();
    int ofFamily = 0;
    for (int index = 0; index < entries.size(); index++) {
      Gid gid = entries.get(index).gid();
      if (gid.high() == high && gid.low() == low) {
        return index;
      }
      ofFamily = gid.isIpv4() == ipv4 ? index : ofFamily;
    }
    return ofFamily;
  }
}
