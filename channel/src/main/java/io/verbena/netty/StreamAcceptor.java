package io.verbena.netty;

import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Accepts streams off the event loop, as a kernel does for TCP: a client is connected, and can
 * write, before the server's pipeline has read its channel.
 */
final class StreamAcceptor implements AutoCloseable {
  private static final Duration HANDSHAKE = Duration.ofSeconds(30);

  private final Device device;
  private final InetAddress address;
  private final Listener listener;
  private final Semaphore backlog;
  private final Queue<RdmaStream> accepted = new ConcurrentLinkedQueue<>();
  private volatile boolean closed;

  StreamAcceptor(Device device, InetSocketAddress local, int backlog) throws IOException {
    this.device = device;
    this.address = local.getAddress();
    this.backlog = new Semaphore(Math.max(1, backlog));
    listener = device.listen(local.getPort());
  }

  InetSocketAddress localAddress() {
    return new InetSocketAddress(address, listener.port());
  }

  /**
   * Starts accepting. The callbacks run off the loop: for a stream, for one that could not be made,
   * and at the listener's end.
   */
  void start(Runnable onStream, Consumer<Throwable> onTrouble, Consumer<Throwable> onFailure) {
    var _ =
        device
            .callAsync(
                () -> {
                  while (true) {
                    listener
                        .nextRequest(ChronoUnit.FOREVER.getDuration())
                        .ifPresent(request -> answer(request, onStream, onTrouble));
                  }
                })
            .whenComplete(
                (_, cause) -> {
                  if (!closed) {
                    onFailure.accept(cause);
                  }
                });
  }

  private void answer(ConnectRequest request, Runnable onStream, Consumer<Throwable> onTrouble) {
    if (StreamProtocol.objectionTo(request.privateData()) != null
        || !DefaultDevices.admits(device, address, request.remoteAddress().getAddress())
        || !backlog.tryAcquire()) {
      request.reject(StreamProtocol.hello());
      return;
    }
    var _ =
        device
            .callAsync(
                () ->
                    RdmaStream.open(
                        device, new ConnectOptions().timeout(HANDSHAKE), request::accept))
            .whenComplete(
                (stream, cause) -> {
                  if (cause == null) {
                    offer(stream, onStream);
                    return;
                  }
                  backlog.release();
                  // A peer that gives up is no trouble of the server's, but a lack of resources is.
                  if (!(cause instanceof IOException) && !closed) {
                    onTrouble.accept(cause);
                    request.reject(StreamProtocol.hello());
                  }
                });
  }

  private void offer(RdmaStream stream, Runnable onStream) {
    if (!DefaultDevices.isThisHost(address)
        && !address.equals(stream.endpoint().localAddress().getAddress())) {
      backlog.release();
      stream.close();
      return;
    }
    accepted.add(stream);
    if (closed) {
      dropAccepted();
    } else {
      onStream.run();
    }
  }

  boolean hasStream() {
    return !accepted.isEmpty();
  }

  @Nullable RdmaStream poll() {
    RdmaStream stream = accepted.poll();
    if (stream != null) {
      backlog.release();
    }
    return stream;
  }

  private void dropAccepted() {
    for (RdmaStream stream = poll(); stream != null; stream = poll()) {
      stream.close();
    }
  }

  @Override
  public void close() {
    closed = true;
    listener.close();
    dropAccepted();
  }
}
