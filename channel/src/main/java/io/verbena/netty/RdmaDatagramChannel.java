package io.verbena.netty;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AddressedEnvelope;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DatagramChannelConfig;
import io.netty.channel.socket.DatagramPacket;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.nio.channels.NotYetConnectedException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Unreliable datagrams over UD, with IP multicast, in place of {@code NioDatagramChannel}. A
 * datagram holds at most the port's MTU. Groups are joined on the interface of the channel's
 * device.
 */
@SuppressWarnings("exports") // No public member has the type argument.
public final class RdmaDatagramChannel extends ListeningChannel<DatagramPort>
    implements DatagramChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(true, 16);

  private final RdmaDatagramChannelConfig config = new RdmaDatagramChannelConfig(this);
  private volatile @Nullable DatagramPort port;
  private volatile @Nullable InetSocketAddress remote;
  private final AtomicReference<CompletableFuture<?>> lastGroupChange =
      new AtomicReference<>(CompletableFuture.completedFuture(null));

  public RdmaDatagramChannel() {}

  @Override
  public DatagramChannelConfig config() {
    return config;
  }

  @Override
  public ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public boolean isActive() {
    return open && port != null;
  }

  @Override
  public boolean isConnected() {
    return remote != null;
  }

  @Override
  public ChannelFuture joinGroup(InetAddress group) {
    return joinGroup(group, newPromise());
  }

  @Override
  public ChannelFuture joinGroup(InetAddress group, ChannelPromise promise) {
    return changeGroup(group, true, promise);
  }

  @Override
  public ChannelFuture joinGroup(InetSocketAddress group, NetworkInterface network) {
    return joinGroup(group, network, newPromise());
  }

  @Override
  public ChannelFuture joinGroup(
      InetSocketAddress group, NetworkInterface network, ChannelPromise promise) {
    return changeGroup(group.getAddress(), true, promise);
  }

  @Override
  public ChannelFuture joinGroup(
      InetAddress group, NetworkInterface network, @Nullable InetAddress source) {
    return joinGroup(group, network, source, newPromise());
  }

  @Override
  public ChannelFuture joinGroup(
      InetAddress group,
      NetworkInterface network,
      @Nullable InetAddress source,
      ChannelPromise promise) {
    return source != null ? refuseSources(promise) : changeGroup(group, true, promise);
  }

  @Override
  public ChannelFuture leaveGroup(InetAddress group) {
    return leaveGroup(group, newPromise());
  }

  @Override
  public ChannelFuture leaveGroup(InetAddress group, ChannelPromise promise) {
    return changeGroup(group, false, promise);
  }

  @Override
  public ChannelFuture leaveGroup(InetSocketAddress group, NetworkInterface network) {
    return leaveGroup(group, network, newPromise());
  }

  @Override
  public ChannelFuture leaveGroup(
      InetSocketAddress group, NetworkInterface network, ChannelPromise promise) {
    return changeGroup(group.getAddress(), false, promise);
  }

  @Override
  public ChannelFuture leaveGroup(
      InetAddress group, NetworkInterface network, @Nullable InetAddress source) {
    return leaveGroup(group, network, source, newPromise());
  }

  @Override
  public ChannelFuture leaveGroup(
      InetAddress group,
      NetworkInterface network,
      @Nullable InetAddress source,
      ChannelPromise promise) {
    return source != null ? refuseSources(promise) : changeGroup(group, false, promise);
  }

  @Override
  public ChannelFuture block(InetAddress group, NetworkInterface network, InetAddress source) {
    return refuseSources(newPromise());
  }

  @Override
  public ChannelFuture block(
      InetAddress group, NetworkInterface network, InetAddress source, ChannelPromise promise) {
    return refuseSources(promise);
  }

  @Override
  public ChannelFuture block(InetAddress group, InetAddress source) {
    return refuseSources(newPromise());
  }

  @Override
  public ChannelFuture block(InetAddress group, InetAddress source, ChannelPromise promise) {
    return refuseSources(promise);
  }

  private static ChannelFuture refuseSources(ChannelPromise promise) {
    return promise.setFailure(
        new UnsupportedOperationException("RDMA multicast cannot choose among sources."));
  }

  /** Changes take effect in the order of their calls. */
  private ChannelFuture changeGroup(InetAddress group, boolean join, ChannelPromise promise) {
    DatagramPort own = port;
    if (own == null) {
      return promise.setFailure(
          new IllegalStateException("Bind the channel before it joins or leaves a group."));
    }
    Consumer<Gid> change = join ? own.queuePair::attachMulticast : own.queuePair::detachMulticast;
    Callable<?> call = Executors.callable(() -> change.accept(Gid.of(group)));
    CompletableFuture<?> ended = new CompletableFuture<>();
    var _ =
        lastGroupChange
            .getAndSet(ended)
            .thenRun(
                () -> {
                  CompletableFuture<?> work = device().callAsync(call);
                  then(work, _ -> promise.trySuccess(), promise::tryFailure);
                  var _ = work.whenComplete((_, _) -> ended.complete(null));
                });

    return promise;
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new DatagramUnsafe();
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    DatagramPort own = port;
    return own == null ? null : own.localAddress();
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    return remote;
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    DatagramPort own = port;
    if (own != null) {
      own.attach(eventLoop(), (DatagramUnsafe) ownUnsafe());
    }
    promise.trySuccess();
  }

  @Override
  protected void doDeregister() {
    DatagramPort own = port;
    if (own != null) {
      own.deregister();
    }
  }

  @Override
  DatagramPort openPort(Device device, InetSocketAddress local) throws IOException {
    return DatagramPort.open(device, local, config);
  }

  @Override
  void adopt(DatagramPort opened) {
    opened.peers.onUnreachable(this::onUnreachable);
    if (isRegistered()) {
      opened.attach(eventLoop(), (DatagramUnsafe) ownUnsafe());
    }
    port = opened;
  }

  /** As with UDP, only a connected channel hears that nobody is there. */
  private void onUnreachable(InetSocketAddress peer, Throwable cause) {
    if (open && !(cause instanceof IOException)) {
      pipeline().fireExceptionCaught(cause);
    } else if (open && peer.equals(remote)) {
      pipeline()
          .fireExceptionCaught(new PortUnreachableException(cause.getMessage()).initCause(cause));
    }
  }

  @Override
  protected void doDisconnect() {
    remote = null;
  }

  @Override
  protected void doClose() {
    open = false;
    DatagramPort own = port;
    if (own != null) {
      var _ = own.end();
    }
  }

  @Override
  protected void doBeginRead() {
    readPending = true;
    DatagramPort own = port;
    if (own != null && own.peek() != null) {
      own.wake();
    }
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    if (message instanceof ByteBuf
        || (message instanceof AddressedEnvelope<?, ?> envelope
            && envelope.content() instanceof ByteBuf)) {
      return message;
    }
    throw new UnsupportedOperationException(
        "An RdmaDatagramChannel writes a DatagramPacket or a ByteBuf, not a "
            + message.getClass().getName());
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer out) throws IOException {
    DatagramPort own = requireNonNull(port);
    IOException failure = own.failure();
    if (failure != null) {
      throw failure;
    }
    while (open && own.sends.hasRoom() && out.current() != null) {
      try {
        if (out.current() instanceof AddressedEnvelope<?, ?> envelope) {
          own.send((ByteBuf) envelope.content(), recipient(envelope.recipient()));
        } else {
          own.send((ByteBuf) out.current(), recipient(null));
        }
        out.remove();
      } catch (IOException | RuntimeException e) {
        out.remove(e);
      }
    }
    own.post();
    own.wake();
  }

  private InetSocketAddress recipient(@Nullable SocketAddress named) {
    SocketAddress recipient = named == null ? remote : named;
    if (recipient == null) {
      throw new NotYetConnectedException();
    }
    return inet(recipient);
  }

  private final class DatagramUnsafe extends AbstractUnsafe implements PolledQueuePair.Owner {
    @Override
    public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
      if (!promise.setUncancellable() || !ensureOpen(promise)) {
        return;
      }
      try {
        InetSocketAddress peer = inet(to);
        if (isActive()) {
          setPeer(peer);
          promise.trySuccess();
          return;
        }
        InetSocketAddress local = from == null ? new InetSocketAddress(0) : inet(from);
        bindOn(
            from == null && knownDevice() == null
                ? DefaultDevices.reaching(peer)
                : deviceFor(local),
            local,
            promise.unvoid(),
            () -> setPeer(peer));
      } catch (RuntimeException e) {
        promise.tryFailure(e);
      }
    }

    @SuppressWarnings("deprecation") // Nothing else forgets an earlier peer.
    private void setPeer(InetSocketAddress peer) {
      remote = peer;
      invalidateRemoteAddress();
    }

    @Override
    protected @Nullable Executor prepareToClose() {
      DatagramPort own = port;
      if (own == null || !isRegistered()) {
        return null;
      }
      open = false;
      return closeAfter(own.end(), DEFAULT_LINGER_SECONDS);
    }

    @Override
    public void closeNow() {
      RdmaDatagramChannel.this.closeNow();
    }

    @Override
    public void onReady() {
      DatagramPort own = requireNonNull(port);
      IOException failure = own.failure();
      if (failure != null) {
        pipeline().fireExceptionCaught(failure);
        closeNow();
        return;
      }
      if (own.peek() != null && wantsRead()) {
        read(own);
      }
      if (open && own.sends.hasRoom()) {
        flush0();
      }
    }

    @SuppressWarnings("deprecation") // Netty's own channels have no other handle.
    private void read(DatagramPort own) {
      RecvByteBufAllocator.Handle handle = recvBufAllocHandle();
      handle.reset(config);
      InetSocketAddress peer = remote == null ? null : DefaultDevices.destination(device(), remote);
      boolean more = true;
      for (var next = own.peek(); open && more && next != null; next = own.peek()) {
        if (peer != null && !peer.equals(next.sender())) {
          own.drop();
          continue;
        }
        ByteBuf content = alloc().ioBuffer(next.length()).writeBytes(next.payload());
        own.drop();
        handle.attemptedBytesRead(Math.max(1, next.length()));
        handle.lastBytesRead(Math.max(1, next.length()));
        handle.incMessagesRead(1);
        readPending = false;
        pipeline().fireChannelRead(new DatagramPacket(content, next.recipient(), next.sender()));
        more = handle.continueReading();
      }
      handle.readComplete();
      pipeline().fireChannelReadComplete();
      if (open && own.peek() != null && wantsRead()) {
        own.wake();
      }
    }
  }
}
