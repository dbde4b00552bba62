package io.verbena.interop.testbed;

import io.verbena.interop.peer.PeerMessage;
import io.verbena.verbs.QueuePairType;

/** A shared receive queue of either peer. */
public record PeerSharedReceiveQueue(Peer owner, int index) {
  /** Makes a queue pair that takes its receives from here. */
  public Qp createQueuePair(QueuePairType type) {
    return owner.createQueuePair(type, new PeerMessage("create_qp").with("srq", index));
  }

  public void postReceive(long id, PeerMemory into) {
    owner.ask(into.addTo(new PeerMessage("post_receive")).with("srq", index).with("id", id));
  }
}
