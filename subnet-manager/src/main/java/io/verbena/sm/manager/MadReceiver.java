package io.verbena.sm.manager;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import io.verbena.sm.port.MadPort.Received;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;

/** The thread that takes everything from the port. */
final class MadReceiver implements AutoCloseable {
  private static final int WAIT_MILLIS = 1000;

  private final MadPort port;
  private final Handler handler;
  private final Consumer<RuntimeException> onFailure;
  private final Thread thread;
  private volatile boolean closed;

  interface Handler {
    void handle(Received received) throws IOException;
  }

  /** Starts the thread. */
  MadReceiver(MadPort port, Handler handler, Consumer<RuntimeException> onFailure) {
    this.port = port;
    this.handler = handler;
    this.onFailure = onFailure;
    thread = Thread.ofPlatform().name("sm-receive").daemon().start(this::run);
  }

  private void run() {
    try {
      while (!closed) {
        Received received = port.receive(WAIT_MILLIS);
        if (received != null && !closed) {
          handler.handle(received);
        }
      }
    } catch (IOException e) {
      onFailure.accept(new UncheckedIOException(e));
    } catch (RuntimeException | Error e) {
      // A deaf master would hold the subnet and serve nobody.
      onFailure.accept(new IllegalStateException(e));
    }
  }

  @Override
  public void close() {
    closed = true;
    try {
      // A wait inside libibumad cannot be interrupted, but an answer from our own node ends it.
      port.send(
          DirectedRoute.LOCAL.request(Mad.METHOD_GET, SmpFields.NODE_INFO, 0),
          MadPeer.DIRECTED,
          10);
    } catch (IOException _) {
      // Then the wait runs out.
    }
    try {
      thread.join();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
