package io.verbena.queue;

import io.verbena.packet.header.Syndrome;

/** Where a responder gets its receives. */
public interface ReceiveQueue {
  /** Moves the oldest receive into {@code into}. False if there is none. */
  boolean take(Wqe into);

  /** The receives to advertise, or {@link Syndrome#NO_CREDITS} if they cannot be counted. */
  int credits();

  /** Counts the receives that have been taken, and whose completions are not yet polled. */
  Unpolled unpolled();
}
