package io.verbena.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.verbena.fabric.FabricMembers.Member;
import io.verbena.link.AdapterDirectory;
import io.verbena.packet.crc.LinkCrcs;
import io.verbena.packet.header.CableHeader;
import io.verbena.packet.header.Packet;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.Topology;
import io.verbena.verbs.Mtu;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Which process runs each member of a fabric. A process is known by the UDP address of its cables.
 */
public final class NodePlacement {
  public static final int DEFAULT_UDP_PORT = CableHeader.DEFAULT_UDP_PORT;

  private static final InetSocketAddress ALONE =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  /** What a datagram holds besides a packet's payload: IPv6, UDP, the envelope and all headers. */
  private static final int HEADROOM =
      40
          + 8
          + CableHeader.PACKET_HEADER
          + CableHeader.STAMP_LENGTH
          + LinkCrcs.MAX_LENGTH
          - Packet.MAX_PAYLOAD;

  /**
   * Puts nodes in a process.
   *
   * @param names may hold {@code *} and {@code ?}
   */
  public record Rule(List<String> names, InetSocketAddress address) {}

  private final InetSocketAddress here;
  private final Map<Member, InetSocketAddress> homes = new HashMap<>();

  /**
   * The first rule that names a member counts. An adapter that none names lives with its switch.
   */
  NodePlacement(FabricMembers roster, List<Rule> rules, @Nullable InetSocketAddress listen)
      throws IOException {
    if (rules.isEmpty() != (listen == null)) {
      throw new IOException(
          "--listen and --place go together: --place says where nodes run, and --listen which of those places this is.");
    }
    here = listen == null ? ALONE : listen;
    for (Rule rule : rules) {
      for (String name : rule.names) {
        apply(roster, name, rule.address);
      }
    }
    for (Member member : roster.members()) {
      homes.put(member, rules.isEmpty() ? here : homeOf(roster, member));
    }
    if (!homes.containsValue(here)) {
      throw new IOException(
          "No node is placed at %s. The places are %s."
              .formatted(
                  text(here),
                  homes.values().stream().map(NodePlacement::text).distinct().sorted().toList()));
    }
    if (homes.values().stream().map(home -> home.getAddress().getClass()).distinct().count() > 1) {
      throw new IOException("The places mix IPv4 and IPv6. Use one of them for all.");
    }
  }

  private void apply(FabricMembers roster, String name, InetSocketAddress address)
      throws IOException {
    Pattern pattern =
        Pattern.compile(
            Pattern.quote(name).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"),
            Pattern.CASE_INSENSITIVE);
    List<Member> named =
        roster.members().stream()
            .filter(member -> pattern.matcher(member.name()).matches())
            .toList();
    if (named.isEmpty()) {
      throw new IOException(
          "--place names %s, and the topology has no such node. Its first is %s."
              .formatted(PrintableText.quoted(name), roster.members().getFirst().name()));
    }
    // A bare * is for the switches that are left, and would take their adapters from the others.
    named.stream()
        .filter(member -> !name.equals("*") || switchOf(roster, member) == null)
        .forEach(member -> homes.putIfAbsent(member, address));
  }

  private static @Nullable Member switchOf(FabricMembers roster, Member member) {
    int peer = roster.topology().peer(member.port());
    return peer != Topology.NONE && roster.ownerOf(peer).isSwitch() ? roster.ownerOf(peer) : null;
  }

  private InetSocketAddress homeOf(FabricMembers roster, Member member) throws IOException {
    Member leader =
        homes.containsKey(member) ? member : requireNonNullElse(switchOf(roster, member), member);
    InetSocketAddress home = homes.get(leader);
    if (home == null) {
      throw new IOException(
          "No --place names "
              + leader.name()
              + ". Name it, or end with --place '*=ADDRESS' for the rest.");
    }
    return home;
  }

  InetSocketAddress here() {
    return here;
  }

  InetSocketAddress of(Member member) {
    return requireNonNull(homes.get(member));
  }

  boolean isHere(Member member) {
    return of(member).equals(here);
  }

  /** The largest MTU whose datagrams fit the interface of this process. */
  Mtu mtu() throws SocketException {
    NetworkInterface network =
        here.getAddress().isLoopbackAddress()
            ? null
            : NetworkInterface.getByInetAddress(here.getAddress());
    int fits = network == null ? Integer.MAX_VALUE : Math.max(1, network.getMTU() - HEADROOM);
    return Mtu.ofBytes(
        Math.clamp(Integer.highestOneBit(fits), Mtu.MTU_256.bytes(), Mtu.MTU_4096.bytes()));
  }

  /** Differs, all but surely, unless two processes agree on the nodes, the cables and the MTU. */
  int fingerprint(FabricMembers roster, Mtu mtu) {
    CRC32 crc = new CRC32();
    for (Member member : roster.members()) {
      int[] peers =
          Arrays.stream(roster.cabledPorts(member)).map(roster.topology()::peer).toArray();
      crc.update(
          (member.name()
                  + member.identity().portGuid()
                  + Arrays.toString(peers)
                  + text(of(member))
                  + mtu.bytes())
              .getBytes(UTF_8));
    }
    return (int) crc.getValue();
  }

  AdapterDirectory directory(FabricMembers roster) {
    return new AdapterDirectory(
        roster.members().stream()
            .filter(member -> !member.isSwitch())
            .map(
                member ->
                    new AdapterDirectory.Entry(
                        member.name(),
                        requireNonNull(member.address()),
                        member.identity().portGuid(),
                        of(member).getAddress()))
            .toList());
  }

  static String text(InetSocketAddress address) {
    String host = address.getAddress().getHostAddress();
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
  }
}
