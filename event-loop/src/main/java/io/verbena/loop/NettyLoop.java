package io.verbena.loop;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.nio.NioIoOps;
import io.netty.channel.nio.NioSelectableChannelIoHandle;
import io.netty.channel.uring.IoUringIoHandler;
import io.verbena.timer.Timers;
import io.verbena.verbs.IoMode;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.util.concurrent.TimeUnit;

/** Netty's event loop, as the one place where a device's thread blocks on its sockets. */
public final class NettyLoop extends ManualIoEventLoop {
  private static final int RING_ENTRIES = 256;

  private volatile boolean woken;

  /** Makes a loop that belongs to the calling thread. */
  NettyLoop(IoMode io) {
    super(Thread.currentThread(), handlerFor(io));
    runNow();
  }

  private static IoHandlerFactory handlerFor(IoMode io) {
    return switch (io) {
      case IO_URING -> IoUringIoHandler.newFactory(RING_ENTRIES);
      case EPOLL ->
          LibcEpollHandler.NEEDED ? _ -> new LibcEpollHandler() : EpollIoHandler.newFactory();
      default -> NioIoHandler.newFactory();
    };
  }

  /** Forgets earlier wake-ups. A later one ends, or prevents, the next {@link #block}. */
  public void prepareToBlock() {
    woken = false;
  }

  /** Blocks until a packet, a wake-up, or {@code nanos} have passed. */
  public void block(long nanos) {
    run(nanos == Timers.NEVER ? 0 : Math.max(1, nanos));
  }

  void wake() {
    woken = true;
    wakeup();
  }

  @Override
  protected boolean canBlock() {
    return !woken;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It completes in the loop below.
  void destroy() {
    shutdownGracefully(0, 0, TimeUnit.SECONDS);
    while (!isTerminated()) {
      runNow();
    }
  }

  /** Has a datagram end the loop's wait. The loop reads it afterwards. */
  public static IoRegistration watch(DatagramChannel channel, ManualIoEventLoop loop) {
    IoHandle handle =
        new NioSelectableChannelIoHandle<>(channel) {
          @Override
          protected void handle(DatagramChannel ready, SelectionKey key) {}
        };
    IoRegistration registration = loop.register(handle).syncUninterruptibly().getNow();
    registration.submit(NioIoOps.READ);
    return registration;
  }
}
