package io.verbena.trace;

import io.verbena.packet.capture.UdpDatagram;
import io.verbena.verbs.DeviceOptions;
import java.util.HashMap;
import java.util.Map;

/**
 * Tells which device sent a packet that stayed on one address. Such devices differ only in their
 * UDP ports, and a connection sends from a port that is not its device's.
 */
final class DevicePorts {
  private static final int FIRST_CONNECTION_PORT = 0xC000;

  /** For each device's port, that of the device which last sent to it from its own. */
  private final Map<Integer, Integer> partners = new HashMap<>();

  private final Map<Integer, Integer> owners = new HashMap<>();

  /**
   * The port of the sending device, or the packet's own source port if that is not known.
   *
   * @param management whether it is a management datagram, which leaves from the device's port
   */
  int ofSender(UdpDatagram datagram, boolean management) {
    int source = datagram.sourcePort();
    int destination = datagram.destinationPort();
    if (management || source < FIRST_CONNECTION_PORT || partners.containsKey(source)) {
      partners.put(destination, source);
      return source;
    }
    int alone = destination == DeviceOptions.ROCE_V2_PORT ? destination : source;
    return owners.computeIfAbsent(source, _ -> partners.getOrDefault(destination, alone));
  }
}
