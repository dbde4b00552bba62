package io.verbena.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.verbena.verbs.Device;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaChannel}s, in place of {@code NioServerSocketChannel}, on any event loop. Its
 * port is one of the RDMA connection manager, so TCP can have the same number.
 */
@SuppressWarnings("exports") // No public member has the type argument.
public final class RdmaServerChannel extends ListeningChannel<StreamAcceptor>
    implements ServerSocketChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

  private final RdmaServerChannelConfig config = new RdmaServerChannelConfig(this);
  private volatile @Nullable StreamAcceptor acceptor;
  private Runnable unwatch = () -> {};

  public RdmaServerChannel() {}

  @Override
  public ServerSocketChannelConfig config() {
    return config;
  }

  @Override
  public ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public boolean isActive() {
    return open && acceptor != null;
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new AbstractUnsafe() {
      @Override
      public void connect(SocketAddress to, SocketAddress from, ChannelPromise promise) {
        safeSetFailure(promise, new UnsupportedOperationException());
      }
    };
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    StreamAcceptor own = acceptor;
    return own == null ? null : own.localAddress();
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    return null;
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    unwatch = LoopShutdown.watch(eventLoop(), this::closeNow);
    promise.trySuccess();
  }

  @Override
  protected void doDeregister() {
    unwatch.run();
  }

  @Override
  StreamAcceptor openPort(Device device, InetSocketAddress local) throws IOException {
    return new StreamAcceptor(device, local, config.getBacklog());
  }

  @Override
  void adopt(StreamAcceptor opened) {
    acceptor = opened;
    opened.start(
        () -> inLoop(this::readAccepted),
        cause -> inLoop(() -> pipeline().fireExceptionCaught(cause)),
        cause ->
            inLoop(
                () -> {
                  pipeline().fireExceptionCaught(cause);
                  closeNow();
                }));
  }

  private void inLoop(Runnable task) {
    try {
      eventLoop().execute(task);
    } catch (RejectedExecutionException _) {
      doClose();
    }
  }

  @Override
  protected void doBeginRead() {
    readPending = true;
    StreamAcceptor own = acceptor;
    if (own != null && own.hasStream()) {
      inLoop(this::readAccepted);
    }
  }

  @SuppressWarnings("deprecation") // Netty's own channels have no other handle.
  private void readAccepted() {
    StreamAcceptor own = requireNonNull(acceptor);
    RdmaStream stream = open && isRegistered() && wantsRead() ? own.poll() : null;
    if (stream == null) {
      return;
    }
    RecvByteBufAllocator.Handle handle = unsafe().recvBufAllocHandle();
    handle.reset(config);
    while (stream != null) {
      handle.incMessagesRead(1);
      readPending = false;
      pipeline().fireChannelRead(new RdmaChannel(this, stream));
      stream = handle.continueReading() ? own.poll() : null;
    }
    handle.readComplete();
    pipeline().fireChannelReadComplete();
  }

  @Override
  protected void doClose() {
    open = false;
    StreamAcceptor own = acceptor;
    if (own != null) {
      own.close();
    }
  }

  @Override
  protected void doDisconnect() {
    throw new UnsupportedOperationException();
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    throw new UnsupportedOperationException();
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer out) {
    throw new UnsupportedOperationException();
  }
}
