package io.verbena.loop;

import io.verbena.engine.Engine;

/** Where an event loop's packets go. Used inside its engine. */
public interface LoopTransmitter {
  default void start(Engine engine) {}

  /** Called when the engine has stopped. */
  default void close() {}

  boolean hasWork(Engine engine);

  /** Returns whether anything was sent. */
  boolean transmit(Engine engine);

  /** Whether trains are waiting for room in a socket's send buffer. */
  default boolean isBackedUp() {
    return false;
  }
}
