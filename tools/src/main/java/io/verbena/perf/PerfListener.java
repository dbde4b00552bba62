package io.verbena.perf;

import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** Serves one {@link PerfClient} after another. It spins while it has one, and sleeps between. */
public final class PerfListener implements AutoCloseable {
  private final Device device;
  private final Listener listener;
  private final Consumer<String> log;

  /** Starts to listen. {@code log} gets a line for each client that is served, lost or refused. */
  public PerfListener(Device device, int port, Consumer<String> log) throws IOException {
    this.device = device;
    this.listener = device.listen(port);
    this.log = log;
  }

  public int port() {
    return listener.port();
  }

  /** Ends only by throwing: when the thread is interrupted, or the listener or device closes. */
  public void serve() throws IOException {
    while (true) {
      Optional<ConnectRequest> request = listener.nextRequest(Duration.ofHours(1));
      if (request.isPresent()) {
        String client = request.get().remoteAddress().getAddress().getHostAddress();
        try {
          log.accept(client + ": " + serve(request.get()));
        } catch (IOException | VerbsException e) {
          log.accept(client + ": lost. " + e.getMessage());
        }
      }
    }
  }

  private String serve(ConnectRequest request) throws IOException {
    PerfHandshake hello;
    try {
      hello = PerfHandshake.from(request.privateData());
    } catch (IllegalArgumentException e) {
      return refuse(request, String.valueOf(e.getMessage()));
    }
    if (hello.qpIndex() != PerfResources.CONTROL) {
      return refuse(request, "This queue pair belongs to no run: start again.");
    }
    try (PerfResources resources = new PerfResources(device, hello.workload())) {
      ListenerRun run;
      try {
        run = new ListenerRun(resources, listener, hello);
      } catch (IOException | VerbsException e) {
        return refuse(request, String.valueOf(e.getMessage()));
      }
      run.serve(request);
      long wrong = resources.counters().mismatched();
      return "served " + hello.workload() + (wrong == 0 ? "." : "; " + wrong + " arrived wrong.");
    }
  }

  private static String refuse(ConnectRequest request, String reason) {
    request.reject(new PerfRejection(reason).toBytes());
    return "refused. " + reason;
  }

  @Override
  public void close() {
    listener.close();
  }
}
