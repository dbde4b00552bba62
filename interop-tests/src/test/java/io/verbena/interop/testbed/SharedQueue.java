package io.verbena.interop.testbed;

import io.verbena.interop.peer.Message;
import io.verbena.verbs.QueuePairType;

/** A shared receive queue of either peer. */
public record SharedQueue(Peer owner, int index) {
  /** Makes a queue pair that takes its receives from here. */
  public Qp createQueuePair(QueuePairType type) {
    return owner.createQueuePair(type, new Message("create_qp").with("srq", index));
  }

  public void postReceive(long id, Memory into) {
    owner.ask(into.addTo(new Message("post_receive")).with("srq", index).with("id", id));
  }
}
