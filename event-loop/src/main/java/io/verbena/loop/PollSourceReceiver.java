package io.verbena.loop;

import io.verbena.engine.Engine;
import io.verbena.verbs.Gid;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Gives a {@link PollSource} a turn after each look at the sockets. It needs an epoll loop. */
public final class PollSourceReceiver implements LoopReceiver {

  private final LoopReceiver sockets;
  private volatile @Nullable PollSource source;
  private volatile @Nullable EpollHandle handle;

  public PollSourceReceiver(LoopReceiver sockets) {
    this.sockets = sockets;
  }

  /** Sets the source. Call it once, inside the engine. */
  public void setPollSource(PollSource added) {
    source = added;
  }

  @Override
  public boolean receive(Engine engine, boolean thorough) {
    boolean received = sockets.receive(engine, thorough);
    PollSource present = source;
    return (present != null && present.serve(thorough)) || received;
  }

  @Override
  public void activate(EventLoop loop) {
    sockets.activate(loop);
  }

  @Override
  public void catchUp(Engine engine) {
    sockets.catchUp(engine);
  }

  @Override
  public boolean sourceNeedsCore(boolean idle) {
    PollSource present = source;
    return present != null && present.needsCore(idle);
  }

  @Override
  public void updateRegistrations(NettyLoop loop) {
    sockets.updateRegistrations(loop);
    PollSource present = source;
    if (present != null && isUnwatched(present)) {
      EpollHandle made = new EpollHandle(present.descriptor());
      made.register(loop);
      handle = made;
    }
  }

  private boolean isUnwatched(PollSource present) {
    return handle == null && present.descriptor() >= 0;
  }

  @Override
  public void arm() {
    PollSource present = source;
    if (present != null) {
      present.prepareToSleep();
    }
  }

  @Override
  public boolean hasPendingWork() {
    PollSource present = source;
    return sockets.hasPendingWork()
        || (present != null && (isUnwatched(present) || present.hasWork()));
  }

  @Override
  public boolean awaitPacket(long nanos) {
    return source == null && sockets.awaitPacket(nanos);
  }

  @Override
  public void join(Gid group, int gidIndex) throws IOException {
    sockets.join(group, gidIndex);
  }

  @Override
  public void leave(Gid group, int gidIndex) {
    sockets.leave(group, gidIndex);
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
