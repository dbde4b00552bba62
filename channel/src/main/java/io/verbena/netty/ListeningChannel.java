package io.verbena.netty;

import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.verbena.verbs.Device;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A channel whose bind opens a port, and perhaps a device. That is slow, so it is done off the
 * event loop.
 *
 * @param <P> the open port
 */
abstract class ListeningChannel<P> extends AbstractRdmaChannel {
  private @Nullable ChannelPromise binding;

  ListeningChannel() {
    super(null, null);
  }

  /** Called off the loop. */
  abstract P openPort(Device device, InetSocketAddress local) throws IOException;

  /** Makes the channel active. Called in the loop. */
  abstract void adopt(P port);

  /** Opens a port on a device, and then runs {@code onBound} before the promise succeeds. */
  final void bindOn(
      CompletableFuture<Device> chosen,
      InetSocketAddress local,
      ChannelPromise promise,
      Runnable onBound) {
    if (isActive() || (binding != null && !binding.isDone())) {
      throw new AlreadyBoundException();
    }
    binding = promise;
    then(
        chosen,
        device ->
            then(
                device.callAsync(
                    () -> {
                      checkServes(device, local);
                      return openPort(device, local);
                    }),
                port -> {
                  use(device);
                  adopt(port);
                  onBound.run();
                  promise.trySuccess();
                  pipeline().fireChannelActive();
                },
                promise::tryFailure),
        promise::tryFailure);
  }

  /** Keeps an operation behind a bind that was not awaited. */
  private void afterBind(Runnable operation) {
    if (binding == null || binding.isDone()) {
      operation.run();
    } else {
      var _ = binding.addListener(_ -> afterBind(operation));
    }
  }

  @Override
  protected final void doBind(SocketAddress address) {
    throw new IllegalStateException("A bind has to go through unsafe().");
  }

  @Override
  public final Unsafe unsafe() {
    return new AsyncBindUnsafe(super.unsafe());
  }

  /** What {@link #newUnsafe} made. */
  final Unsafe ownUnsafe() {
    return super.unsafe();
  }

  /** Netty's own bind is final and cannot wait, so the pipeline ends in this instead. */
  private final class AsyncBindUnsafe implements Unsafe {
    private final Unsafe own;

    AsyncBindUnsafe(Unsafe own) {
      this.own = own;
    }

    @Override
    public void bind(SocketAddress address, ChannelPromise promise) {
      if (!promise.setUncancellable()) {
        return;
      }
      if (!open) {
        promise.tryFailure(new ClosedChannelException());
        return;
      }
      try {
        InetSocketAddress local = inet(address);
        bindOn(deviceFor(local), local, promise.unvoid(), () -> {});
      } catch (RuntimeException e) {
        promise.tryFailure(e);
      }
    }

    @Override
    public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
      afterBind(() -> own.connect(to, from, promise));
    }

    @Override
    public void flush() {
      afterBind(own::flush);
    }

    @Override
    @SuppressWarnings("deprecation") // Netty's own channels have no other handle.
    public RecvByteBufAllocator.Handle recvBufAllocHandle() {
      return own.recvBufAllocHandle();
    }

    @Override
    public SocketAddress localAddress() {
      return own.localAddress();
    }

    @Override
    public SocketAddress remoteAddress() {
      return own.remoteAddress();
    }

    @Override
    public void register(EventLoop loop, ChannelPromise promise) {
      own.register(loop, promise);
    }

    @Override
    public void disconnect(ChannelPromise promise) {
      own.disconnect(promise);
    }

    @Override
    public void close(ChannelPromise promise) {
      own.close(promise);
    }

    @Override
    public void closeForcibly() {
      own.closeForcibly();
    }

    @Override
    public void deregister(ChannelPromise promise) {
      own.deregister(promise);
    }

    @Override
    public void beginRead() {
      own.beginRead();
    }

    @Override
    public void write(Object message, ChannelPromise promise) {
      own.write(message, promise);
    }

    @Override
    public ChannelPromise voidPromise() {
      return own.voidPromise();
    }

    @Override
    public ChannelOutboundBuffer outboundBuffer() {
      return own.outboundBuffer();
    }
  }
}
