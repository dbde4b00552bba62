package io.verbena.shim.uverbs;

import io.verbena.device.SoftQueuePair;
import io.verbena.linux.StructValue;

/** What a queue pair's handle names: one with rings, or a share in an XRC receiver. */
sealed interface QueuePairHandle permits UverbsQueuePair, XrcReceiver.Share {
  SoftQueuePair verbs();

  /** Its {@code ibv_qp_type}. */
  int typeCode();

  /** The response of ibv_query_qp. */
  StructValue query();

  void modify(StructValue command);

  /** Returns how many of its events the program has read. */
  int close();
}
