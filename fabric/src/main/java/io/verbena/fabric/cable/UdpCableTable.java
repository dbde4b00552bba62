package io.verbena.fabric.cable;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.verbena.link.InboundPacket;
import io.verbena.packet.header.CableHeader;
import io.verbena.verbs.Mtu;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** The cables that share a process's socket. It finds the one that each datagram is for. */
public final class UdpCableTable {
  private static final int MAX_WARNINGS = 64;
  private static final int MIN_CREDITS = 8;
  private static final int MAX_CREDITS = 1024;

  private final NodeScheduler scheduler;
  private final DatagramSink out;
  private final int fingerprint;
  private final int credits;
  private final Consumer<String> warnings;
  private final IntObjectMap<UdpCable> cables = new IntObjectHashMap<>();
  private final Set<String> warned = new HashSet<>();
  private final CableHeader header = new CableHeader();
  private long strays;

  /**
   * Makes the set, as yet empty.
   *
   * @param fingerprint is the same in all processes of one fabric
   */
  public UdpCableTable(
      NodeScheduler scheduler,
      DatagramSink out,
      int fingerprint,
      Mtu mtu,
      Consumer<String> warnings) {
    this.scheduler = scheduler;
    this.out = out;
    this.fingerprint = fingerprint;
    this.warnings = warnings;
    // Two busy lanes fit the socket's buffer. The kernel charges a lone packet twice its size.
    credits =
        Math.clamp(
            out.receiveBufferBytes() / (4 * Math.max(mtu.bytes(), 1024)), MIN_CREDITS, MAX_CREDITS);
  }

  /** Gives a port a cable, in place of any that it has. */
  public void connect(LinkPort port, UdpCable.Plan plan) {
    UdpCable cable = new UdpCable(this, scheduler, port, plan, credits);
    cables.put(plan.port(), cable);
    port.plug(cable);
  }

  /** Takes one datagram, whose origin {@code from} has been told. */
  public void receive(InboundPacket from, int offset, int length) {
    if (!take(from, offset, length)) {
      strays++;
    }
  }

  private boolean take(InboundPacket from, int offset, int length) {
    header.wrap(from.buffer().bytes(), offset);
    if (length < CableHeader.PREFIX_LENGTH || header.magic() != CableHeader.MAGIC) {
      return false;
    }
    if (header.version() != CableHeader.VERSION) {
      return refuse(
          from,
          "it speaks version %d of the encapsulation, and this is version %d. Run the same Verbena at both ends."
              .formatted(header.version(), CableHeader.VERSION));
    }
    boolean status = length >= CableHeader.STATUS_LENGTH && header.kind() == CableHeader.STATUS;
    if (!status && (length < CableHeader.PACKET_HEADER || header.kind() != CableHeader.PACKET)) {
      return false;
    }
    if (status && header.fingerprint() != fingerprint) {
      return refuse(
          from, "it runs another fabric. Give both the same topology, --place options and --mtu.");
    }
    UdpCable cable = cables.get(header.port());
    if (cable == null || !from.isFrom(cable.plan().farAddress())) {
      return status && refuse(from, "no cable leads to that address. Is there a NAT between?");
    }
    if (status) {
      cable.onStatus(header, from.sourcePort());
      return true;
    }
    return cable.onPacket(header, from.buffer(), offset, length);
  }

  private boolean refuse(InboundPacket from, String why) {
    String text =
        "Refused the peer at %s UDP port %d: %s"
            .formatted(from.source().toAddress().getHostAddress(), from.sourcePort(), why);
    if (warned.size() < MAX_WARNINGS && warned.add(text)) {
      warnings.accept(text);
    }
    return false;
  }

  /** Takes every link down. */
  public void dropAll() {
    cables.values().forEach(UdpCable::drop);
  }

  /** The datagrams that were for no link. */
  public long strays() {
    return strays;
  }

  DatagramSink out() {
    return out;
  }

  int fingerprint() {
    return fingerprint;
  }
}
