package io.verbena.udp;

import io.verbena.engine.Engine;
import io.verbena.verbs.Gid;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Gives a {@link Guest} a turn after each look at the sockets. It needs an epoll loop. */
final class GuestReceiver implements Receiver {
  /** Time for a switch to the program and back, and less than the loop spins for. */
  private static final long ACK_DELAY_NANOS = 40_000;

  private final Receiver sockets;
  private volatile @Nullable Guest guest;
  private volatile @Nullable EpollHandle handle;

  GuestReceiver(Receiver sockets) {
    this.sockets = sockets;
  }

  /** Called once, inside the engine. */
  void admit(Guest admitted) {
    guest = admitted;
  }

  @Override
  public boolean receive(Engine engine, boolean thorough) {
    boolean received = sockets.receive(engine, thorough);
    Guest present = guest;
    return (present != null && present.serve(thorough)) || received;
  }

  @Override
  public long guestAckDelayNanos() {
    return guest == null ? 0 : ACK_DELAY_NANOS;
  }

  @Override
  public boolean guestNeedsCore(boolean idle) {
    Guest present = guest;
    return present != null && present.needsCore(idle);
  }

  @Override
  public void tidy(NettyLoop loop) {
    sockets.tidy(loop);
    Guest present = guest;
    if (handle == null && present != null) {
      EpollHandle made = new EpollHandle(present.descriptor());
      made.register(loop);
      handle = made;
    }
  }

  @Override
  public void arm() {
    Guest present = guest;
    if (present != null) {
      present.prepareToSleep();
    }
  }

  @Override
  public boolean hasChores() {
    Guest present = guest;
    return sockets.hasChores() || (present != null && (handle == null || present.hasWork()));
  }

  @Override
  public boolean nap(long nanos) {
    return guest == null && sockets.nap(nanos);
  }

  @Override
  public void join(Gid group, int gidIndex) throws IOException {
    sockets.join(group, gidIndex);
  }

  @Override
  public void leave(Gid group) {
    sockets.leave(group);
  }

  @Override
  public void release(NettyLoop loop) {
    EpollHandle registered = handle;
    if (registered != null) {
      registered.release();
    }
    sockets.release(loop);
  }

  @Override
  public void close() {
    sockets.close();
  }
}
