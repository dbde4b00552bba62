package io.verbena.engine;

import io.verbena.link.Outbound;

/** Something that takes turns on the link. {@link Engine#schedule} puts it in line. */
public abstract class Sender {
  boolean inLine;

  /** Writes one turn's packets. Returns whether it has more that it could send now. */
  protected abstract boolean transmit(Outbound out);
}
