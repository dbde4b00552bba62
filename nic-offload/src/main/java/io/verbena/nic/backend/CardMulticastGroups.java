package io.verbena.nic.backend;

import static io.verbena.nic.abi.RdmaLibrary.VERBS;

import io.verbena.nic.abi.CallResult;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePairType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The multicast groups of one UD queue pair. Used under the device's lock. */
final class CardMulticastGroups {
  private final CardQueuePair queuePair;

  /** A socket that gets nothing makes the host a member, so that IGMP or MLD tells the switches. */
  private final Map<Gid, DatagramChannel> joined = new HashMap<>();

  CardMulticastGroups(CardQueuePair queuePair) {
    this.queuePair = queuePair;
  }

  void attach(Gid group) {
    if (queuePair.type() != QueuePairType.UD || !group.isMulticast()) {
      throw VerbsErrors.invalid(
          "%s, which is %s, cannot attach to %s. Use a UD queue pair and an IP multicast address."
              .formatted(queuePair, queuePair.type(), group.toAddress().getHostAddress()));
    }
    if (!queuePair.device.port().isEthernet()) {
      throw VerbsErrors.unsupported(
          "A group on InfiniBand is joined at the SA, by a MAD, and libibverbs has none.");
    }
    if (!joined.containsKey(group)) {
      String network = queuePair.device.paths.sourceOf(AddressVector.to(group)).interfaceName();
      call("ibv_attach_mcast", group).check("attach " + queuePair + " to a group");
      try {
        var family = group.isIpv4() ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6;
        DatagramChannel socket = DatagramChannel.open(family);
        joined.put(group, socket);
        socket.join(group.toAddress(), NetworkInterface.getByName(network));
      } catch (IOException e) {
        leave(group);
        throw VerbsErrors.invalid(
            "%s cannot join %s: %s."
                .formatted(network, group.toAddress().getHostAddress(), e.getMessage()));
      }
    }
  }

  void detach(Gid group) {
    if (!joined.containsKey(group)) {
      throw VerbsErrors.invalid(
          queuePair + " is not attached to " + group.toAddress().getHostAddress() + ".");
    }
    leave(group);
  }

  void detachAll() {
    List.copyOf(joined.keySet()).forEach(this::leave);
  }

  private void leave(Gid group) {
    call("ibv_detach_mcast", group);
    try (DatagramChannel _ = joined.remove(group)) {
      // Closing the socket leaves the group.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private CallResult call(String verb, Gid group) {
    try (Arena arena = Arena.ofConfined()) {
      long gid = arena.allocateFrom(ValueLayout.JAVA_BYTE, group.toBytes()).address();
      return VERBS.call(verb, queuePair.pointer, gid, 0);
    }
  }
}
