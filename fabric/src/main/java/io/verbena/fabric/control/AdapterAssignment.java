package io.verbena.fabric.control;

import io.verbena.fabric.cable.UdpCable;
import io.verbena.fabric.node.NodeIdentity;
import io.verbena.link.AdapterDirectory;
import io.verbena.verbs.Gid;
import java.net.InetAddress;
import java.util.List;

/**
 * All that a program needs to run one of a fabric's adapters itself.
 *
 * @param port the number of the cable's near end
 * @param localAddress where the far end expects the cable
 */
public record AdapterAssignment(
    NodeIdentity identity,
    int port,
    int farPort,
    InetAddress farAddress,
    int farUdpPort,
    InetAddress localAddress,
    int fingerprint,
    int mtuBytes,
    List<AdapterDirectory.Entry> adapters) {
  public UdpCable.Plan cable() {
    return new UdpCable.Plan(port, farPort, Gid.of(farAddress), farUdpPort, true);
  }
}
