package io.verbena.interop.testbed;

import io.verbena.interop.peer.PeerMessage;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.QueuePair;

/** Where a datagram goes. */
public record Destination(String address, int queuePairNumber, int qkey) {
  public static Destination group(String address) {
    return new Destination(address, QueuePair.MULTICAST, DatagramService.RDMA_CM_QKEY);
  }

  public Destination withQkey(int other) {
    return new Destination(address, queuePairNumber, other);
  }

  PeerMessage addTo(PeerMessage command) {
    return command
        .with("peer_address", address)
        .with("peer_qpn", queuePairNumber)
        .with("qkey", qkey);
  }
}
