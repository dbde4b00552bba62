package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.RDMA_CM_EVENT_ESTABLISHED;
import static io.verbena.nic.abi.IbvConstants.RDMA_PS_UDP;
import static java.util.Objects.requireNonNull;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ServiceListener;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/** Both sides of a UD service look-up (SIDR): the listener that answers, and the call that asks. */
record CardServiceListener(CardListenBacklog backlog) implements ServiceListener {
  static final int REQUEST_BYTES = 180;
  static final int REPLY_BYTES = 136;

  @SuppressWarnings("ArrayRecordComponent") // It is handed out only as a copy.
  record Found(AddressVector path, int queuePairNumber, int qkey, byte[] data)
      implements DatagramService {
    @Override
    public byte[] privateData() {
      return Arrays.copyOf(data, REPLY_BYTES);
    }
  }

  private record Pending(CardListenBacklog.Request request) implements Request {
    @Override
    public InetSocketAddress remoteAddress() {
      return request.remote;
    }

    @Override
    public byte[] privateData() {
      return request.event.privateData(REQUEST_BYTES);
    }

    @Override
    public void accept(QueuePair queuePair, byte[] privateData) {
      RdmaCmId id = request.id;
      CardQueuePair own = IbvObject.own(id.device, CardQueuePair.class, "queuePair", queuePair);
      Integer qkey = own.query(Attribute.QKEY).orElse(null);
      if (qkey == null) {
        throw VerbsErrors.invalid(
            queuePair + " has no qkey. Use a UD queue pair in INIT or beyond.");
      }
      if (qkey != DatagramService.RDMA_CM_QKEY) {
        throw VerbsErrors.unsupported(
            "%s has qkey 0x%x, and librdmacm tells peers only RDMA_CM_QKEY. Use that."
                .formatted(queuePair, qkey));
      }
      try (Arena arena = Arena.ofConfined()) {
        long parameters = RdmaCmId.parameters(privateData, REPLY_BYTES, queuePair.number(), arena);
        synchronized (id.device.lock) {
          request.checkUnanswered();
          request.noteAnswered();
          try {
            id.call("rdma_accept", parameters).check("answer " + id.peer);
          } finally {
            id.destroy();
          }
        }
      } catch (ConnectException _) {
        // The peer has given up, which it could as well do after the answer.
      }
    }

    @Override
    public void reject(byte[] privateData) {
      request.reject(privateData, REPLY_BYTES);
    }
  }

  static DatagramService lookUp(CardDevice device, InetSocketAddress remote, ConnectOptions options)
      throws IOException {
    CardEndpoint.checkReachable(remote, options);
    RdmaCmId id = device.connections.create(RDMA_PS_UDP, new WaitQueue());
    try (Arena arena = Arena.ofConfined()) {
      long parameters = RdmaCmId.parameters(options.privateData(), REQUEST_BYTES, 0, arena);
      long deadline = id.deadlineOf(options);
      id.resolve(remote, options, deadline);
      synchronized (device.lock) {
        id.require("rdma_connect", parameters);
      }
      Found found = requireNonNull(id.await(RDMA_CM_EVENT_ESTABLISHED, deadline).found());
      AddressVector path = found.path().withHopLimit(options.hopLimit());
      return new Found(path, found.queuePairNumber(), found.qkey(), found.data());
    } finally {
      id.destroy();
    }
  }

  @Override
  public int port() {
    return backlog.port;
  }

  @Override
  public Optional<Request> nextRequest(Duration timeout) throws IOException {
    return backlog.next(ThreadScheduler.nanos(timeout)).map(Pending::new);
  }

  @Override
  public void close() {
    backlog.close();
  }
}
