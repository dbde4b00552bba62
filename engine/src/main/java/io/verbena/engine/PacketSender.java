package io.verbena.engine;

import io.verbena.link.OutboundBatch;
import org.jspecify.annotations.Nullable;

/** A source of packets. {@link Engine#schedule} adds it to the engine's run queue. */
public abstract class PacketSender {
  boolean scheduled;

  /** Writes one turn's packets. Returns whether it has more that it could send now. */
  protected abstract boolean transmit(OutboundBatch out);

  /** Its turn has thrown. Returns whether only this sender suffers; if not, the device fails. */
  protected boolean contain(Throwable fault) {
    return false;
  }

  /** What its packets have to pass, while faults are injected. */
  protected @Nullable QueuePairFaults faults() {
    return null;
  }
}
