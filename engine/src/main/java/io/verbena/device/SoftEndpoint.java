package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.cm.CmQueuePair;
import io.verbena.connection.BlockingConnection;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.wait.ThreadScheduler;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** One end of a connection that the connection manager made. */
final class SoftEndpoint implements BlockingConnection.Established {
  /** Sends a REQ or a REP, inside the engine. */
  interface Opening {
    CmId start(CmQueuePair qp, Runnable changed);
  }

  private final SoftDevice device;
  private final SoftQueuePair queuePair;
  private final CmId id;

  private SoftEndpoint(SoftDevice device, SoftQueuePair queuePair, CmId id) {
    this.device = device;
    this.queuePair = queuePair;
    this.id = id;
  }

  /** Opens the exchange, and waits up to {@code nanos} for the peer to confirm. */
  static SoftEndpoint establish(SoftDevice device, QueuePair queuePair, long nanos, Opening opening)
      throws IOException {
    SoftQueuePair own = SameDeviceCheck.own(device, SoftQueuePair.class, "queuePair", queuePair);
    CmId id = device.call(() -> own.join(() -> opening.start(own, own.changed::wakeAll)));
    SoftEndpoint endpoint = new SoftEndpoint(device, own, id);
    endpoint.awaitConfirmed(nanos);
    return endpoint;
  }

  /** The connection manager's own timer bounds the wait. */
  @Override
  public void awaitConfirmed(long nanos) throws IOException {
    if (id.wasEstablished()) {
      return;
    }
    BooleanSupplier settled =
        () -> id.wasEstablished() || id.failure() != null || queuePair.heardFromPeer();
    try {
      if (device.driver.await(queuePair.changed, settled, nanos)) {
        device.runLocked(id::onPeerHeard);
      }
    } catch (InterruptedException e) {
      close();
      throw device.driver.interrupted("connecting to " + id);
    }
    ConnectException failure = id.failure();
    if (!id.wasEstablished() && failure != null) {
      throw thrownHere(failure);
    }
  }

  /** The exception was made in the engine, perhaps by another thread. */
  static ConnectException thrownHere(ConnectException failure) {
    failure.fillInStackTrace();
    return failure;
  }

  @Override
  public InetSocketAddress localAddress() {
    return id.addresses().localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return id.addresses().remoteAddress();
  }

  @Override
  public byte[] privateData() {
    return id.peerPrivateData();
  }

  @Override
  public Mtu pathMtu() {
    return id.pathParams().mtu();
  }

  @Override
  public boolean isOpen() {
    return id.isOpen() && queuePair.state() != QueuePairState.ERROR;
  }

  @Override
  public boolean peerDisconnected() {
    return id.peerDisconnected();
  }

  @Override
  public boolean awaitDisconnect(Duration timeout) throws InterruptedException {
    return device.driver.await(queuePair.changed, () -> !isOpen(), ThreadScheduler.nanos(timeout));
  }

  @Override
  public void close() {
    device.runLocked(id::disconnect);
  }
}
