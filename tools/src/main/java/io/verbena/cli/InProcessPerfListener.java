package io.verbena.cli;

import io.verbena.nic.backend.LibibverbsBackend;
import io.verbena.perf.PerfListener;
import io.verbena.verbs.Device;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.net.InetSocketAddress;

/** A listener on a thread of this process, for a run with no HOST. */
final class InProcessPerfListener implements AutoCloseable {
  private final PerfListener listener;
  private final InetSocketAddress address;
  private final Thread thread;

  InProcessPerfListener(Device device, int port) throws IOException {
    listener = new PerfListener(device, port, _ -> {});
    address =
        new InetSocketAddress(
            LibibverbsBackend.ownAddress(device)
                .orElseThrow(
                    () ->
                        new IOException(
                            device.choice().name()
                                + " has no IP address, which the connection manager needs.")),
            listener.port());
    thread = Thread.ofPlatform().name("perf-listener").daemon().start(this::serve);
  }

  InetSocketAddress address() {
    return address;
  }

  private void serve() {
    try {
      listener.serve();
    } catch (IOException | VerbsException stopped) {
      // This is how serving ends. If it ends early, the client reports that.
    }
  }

  @Override
  public void close() {
    thread.interrupt();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    listener.close();
  }
}
