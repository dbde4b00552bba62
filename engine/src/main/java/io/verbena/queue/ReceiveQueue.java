package io.verbena.queue;

import io.verbena.packet.header.AethSyndrome;

/** Where a responder gets its receives. */
public interface ReceiveQueue {
  /** The credits of a queue whose receives cannot be promised. */
  int UNCOUNTED = AethSyndrome.NO_CREDITS;

  /** Moves the oldest receive into {@code into}. False if there is none. */
  boolean take(Wqe into);

  /** Takes a receive that will get no data, of which only the ID is needed. */
  default boolean skip(Wqe into) {
    return take(into);
  }

  /** How many receives wait to be taken. */
  int size();

  int capacity();

  /** Keeps the receives that wait, for which {@code depth} must have room. */
  void resize(int depth);

  /** The receives to advertise, or {@link #UNCOUNTED}. */
  int credits();

  /** Counts the receives that have been taken, and whose completions are not yet polled. */
  UnpolledSlots unpolled();
}
