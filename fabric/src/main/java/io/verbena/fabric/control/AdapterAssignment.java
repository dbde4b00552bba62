package io.verbena.fabric.control;

import io.verbena.fabric.cable.UdpCable;
import io.verbena.fabric.node.NodeIdentity;
import io.verbena.link.AdapterDirectory;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * All that a program needs to run one of a fabric's adapters itself.
 *
 * @param localAddress where the far end expects the cable
 */
public record AdapterAssignment(
    NodeIdentity identity,
    UdpCable.Plan cable,
    InetAddress localAddress,
    int fingerprint,
    Mtu mtu,
    AdapterDirectory directory) {
  public List<String> encode() {
    Stream<Object> own =
        Stream.of(
            identity.name(),
            identity.description(),
            identity.type(),
            identity.nodeGuid(),
            identity.ports(),
            identity.portNumber(),
            identity.portGuid(),
            cable.port(),
            cable.farPort(),
            cable.farAddress().toAddress().getHostAddress(),
            cable.farUdpPort(),
            localAddress.getHostAddress(),
            fingerprint,
            mtu.bytes());
    Stream<Object> others =
        directory.entries().stream()
            .flatMap(
                entry ->
                    Stream.of(
                        entry.name(),
                        entry.address().getHostAddress(),
                        entry.guid(),
                        entry.host().getHostAddress()));
    return Stream.concat(own, others).map(String::valueOf).toList();
  }

  public static AdapterAssignment decode(List<String> words) {
    Iterator<String> text = words.iterator();
    LongSupplier wide = () -> Long.parseLong(text.next());
    IntSupplier number = () -> Integer.parseInt(text.next());
    Supplier<InetAddress> address = () -> InetAddress.ofLiteral(text.next());
    NodeIdentity identity =
        new NodeIdentity(
            text.next(),
            text.next(),
            number.getAsInt(),
            wide.getAsLong(),
            number.getAsInt(),
            number.getAsInt(),
            wide.getAsLong());
    UdpCable.Plan cable =
        new UdpCable.Plan(
            number.getAsInt(), number.getAsInt(), Gid.of(address.get()), number.getAsInt(), true);
    InetAddress local = address.get();
    int fingerprint = number.getAsInt();
    Mtu mtu = Mtu.ofBytes(number.getAsInt());
    List<AdapterDirectory.Entry> entries = new ArrayList<>();
    while (text.hasNext()) {
      entries.add(
          new AdapterDirectory.Entry(text.next(), address.get(), wide.getAsLong(), address.get()));
    }
    return new AdapterAssignment(
        identity, cable, local, fingerprint, mtu, new AdapterDirectory(entries));
  }
}
