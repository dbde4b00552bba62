package io.verbena.nic.backend;

import static io.verbena.linux.Errno.EAFNOSUPPORT;
import static io.verbena.nic.abi.IbvConstants.RDMA_OPTION_ID_AFONLY;

import io.verbena.linux.Libc;
import io.verbena.loop.ThreadParking;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Limit;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.ArrayDeque;
import java.util.Optional;

/** A port that is listened on, and the requests that wait there. Guarded by the device's lock. */
final class CardListenBacklog {
  /** A peer's request, with the identifier that the kernel has made for it. */
  static final class Request {
    final RdmaCmId id;
    final RdmaCmEvent event;
    final InetSocketAddress remote;
    private boolean answered;

    Request(RdmaCmId id, RdmaCmEvent event) {
      this.id = id;
      this.event = event;
      remote = id.remoteAddress();
      id.peer = RdmaCmId.describe(remote);
    }

    void checkUnanswered() {
      if (answered) {
        throw VerbsErrors.invalid("The request of " + id.peer + " has been answered already.");
      }
    }

    void noteAnswered() {
      answered = true;
    }

    void reject(byte[] privateData, int most) {
      synchronized (id.device.lock) {
        checkUnanswered();
        VerbsErrors.checkRange("The length of privateData", privateData.length, 0, most);
        id.reject(privateData);
        answered = true;
      }
    }
  }

  private static final int MOST = (int) DeviceLimits.of(Limit.LISTENER_BACKLOG);

  final RdmaCmId listener;
  final int port;
  private final ArrayDeque<Request> requests = new ArrayDeque<>();
  private volatile boolean any;

  private CardListenBacklog(RdmaCmId listener) {
    this.listener = listener;
    port = listener.localAddress().getPort();
  }

  /** Listens on every address. The kernel has one port space for all devices. */
  static CardListenBacklog open(RdmaCmId id, int port) throws IOException {
    id.setOption(RDMA_OPTION_ID_AFONLY, 0, Integer.BYTES);
    int error = bind(id, "::", port);
    error = error == EAFNOSUPPORT ? bind(id, "0.0.0.0", port) : error;
    error = error == 0 ? id.call("rdma_listen", MOST).error() : error;
    if (error != 0) {
      throw new BindException(
          "Cannot listen on port %d: %s. Close what listens there, or use another port."
              .formatted(port, Libc.describe(error)));
    }
    id.backlog = new CardListenBacklog(id);
    return id.backlog;
  }

  private static int bind(RdmaCmId id, String address, int port) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long to = SockaddrCodec.write(InetAddress.ofLiteral(address), port, arena);
      return id.call("rdma_bind_addr", to).error();
    }
  }

  void offer(RdmaCmId id, RdmaCmEvent event) {
    requests.removeIf(request -> request.id.hasEnded());
    if (requests.size() == MOST
        || !id.isOnOurPort()
        || id.device.port().excludes(id.localAddress().getAddress())) {
      id.reject();
    } else {
      requests.add(new Request(id, event));
      any = true;
      listener.signal.wakeAll();
    }
  }

  Optional<Request> next(long nanos) throws IOException {
    long start = System.nanoTime();
    try {
      while (ThreadParking.park(
          listener.signal, () -> any || listener.hasEnded(), nanos - (System.nanoTime() - start))) {
        synchronized (listener.device.lock) {
          checkOpen();
          Request oldest = requests.poll();
          any = !requests.isEmpty();
          if (oldest != null && !oldest.id.hasEnded()) {
            return Optional.of(oldest);
          }
        }
      }
      return Optional.empty();
    } catch (InterruptedException e) {
      throw ThreadParking.interrupted("listening on port " + port);
    }
  }

  void checkOpen() throws SocketException {
    if (listener.hasEnded()) {
      throw new SocketException(
          ("The listener on port " + port + " is closed. " + listener.device.whyUnusable())
              .strip());
    }
  }

  void rejectAll() {
    requests.forEach(request -> request.id.reject());
    requests.clear();
  }

  void close() {
    synchronized (listener.device.lock) {
      listener.disconnect();
    }
  }
}
