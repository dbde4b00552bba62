package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.cm.ResolvedPath;
import io.verbena.cm.SidrService;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ServiceListener;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;

/** Both sides of a UD service look-up (SIDR): the listener that answers, and the call that asks. */
record SoftServiceListener(BlockingCmListener<SidrService.Request> bound)
    implements ServiceListener {
  private record Pending(SoftDevice device, SidrService.Request request) implements Request {
    @Override
    public InetSocketAddress remoteAddress() {
      return request.remoteAddress();
    }

    @Override
    public byte[] privateData() {
      return request.privateData();
    }

    @Override
    public void accept(QueuePair queuePair, byte[] privateData) {
      Optional<Integer> qkey =
          SameDeviceCheck.own(device, SoftQueuePair.class, "queuePair", queuePair)
              .query(Attribute.QKEY);
      if (qkey.isEmpty()) {
        throw VerbsErrors.invalid(
            queuePair + " has no qkey. Use a UD queue pair in INIT or beyond.");
      }
      device.run(() -> request.accept(queuePair.number(), qkey.get(), privateData));
    }

    @Override
    public void reject(byte[] privateData) {
      device.run(() -> request.reject(privateData));
    }
  }

  static DatagramService lookUp(
      SoftDevice device, ResolvedPath way, int port, ConnectOptions options) throws IOException {
    WaitQueue signal = new WaitQueue();
    SidrService.Query query =
        device.call(() -> device.connections.sidr().ask(way, port, options, signal::wakeAll));
    try {
      device.driver.await(
          signal, () -> query.found() != null || query.failure() != null, ThreadScheduler.FOR_EVER);
    } catch (InterruptedException e) {
      device.runLocked(() -> query.giveUp("it was interrupted."));
      throw device.driver.interrupted("looking up port " + port);
    }
    DatagramService found = query.found();
    if (found == null) {
      throw SoftEndpoint.thrownHere(requireNonNull(query.failure()));
    }
    return found;
  }

  @Override
  public int port() {
    return bound.listener().port();
  }

  @Override
  public Optional<Request> nextRequest(Duration timeout) throws IOException {
    return bound
        .next(ThreadScheduler.nanos(timeout))
        .map(request -> new Pending(bound.device(), request));
  }

  @Override
  public void close() {
    bound.close();
  }
}
