package io.verbena.engine;

import io.verbena.link.OutboundBatch;

/** Something that takes turns on the link. {@link Engine#schedule} puts it in line. */
public abstract class PacketSender {
  boolean scheduled;

  /** Writes one turn's packets. Returns whether it has more that it could send now. */
  protected abstract boolean transmit(OutboundBatch out);
}
