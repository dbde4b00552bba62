package io.verbena.netty;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.FileRegion;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.util.concurrent.Future;
import io.verbena.verbs.Access;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream over RDMA, in place of {@code NioSocketChannel}, on any event loop. Its peer is an
 * {@link RdmaServerChannel}.
 *
 * <pre>{@code
 * new Bootstrap().group(group).channel(RdmaChannel.class).handler(handler).connect("db1", 8080);
 * }</pre>
 *
 * <p>The one-sided operations bypass the pipeline, so TLS does not cover them. They run in order
 * with each other and with writes whose futures have succeeded, and later writes arrive after them.
 * One that the peer refuses, as for a wrong key, ends the connection.
 */
public final class RdmaChannel extends AbstractRdmaChannel implements SocketChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

  /** With no timeout of the user's, a connection attempt lasts as long as TCP's does on Linux. */
  private static final Duration LONGEST_CONNECT = Duration.ofSeconds(127);

  private final RdmaChannelConfig config = new RdmaChannelConfig(this);
  private final RemoteOperations operations = new RemoteOperations(this);
  private volatile @Nullable RdmaStream stream;
  private volatile @Nullable InetSocketAddress local;
  private volatile @Nullable InetSocketAddress remote;
  private volatile boolean inputShutdown;
  private volatile boolean outputShutdown;
  private @Nullable StreamWriter writer;
  private @Nullable ChannelPromise connectPromise;
  private boolean inputEndReported;
  private boolean awaitsRoom;

  public RdmaChannel() {
    super(null, null);
  }

  RdmaChannel(RdmaServerChannel parent, RdmaStream accepted) {
    super(parent, accepted.resources.device());
    adopt(accepted, accepted.endpoint().remoteAddress());
  }

  private void adopt(RdmaStream connected, InetSocketAddress peer) {
    local = connected.endpoint().localAddress();
    remote = peer;
    writer = new StreamWriter(connected);
    config.suggestAllocator(connected.resources.defaultAllocator());
    stream = connected;
  }

  /**
   * The allocator of the device's registered memory.
   *
   * @throws IllegalStateException if the channel has no {@link #device()} yet
   */
  public RdmaByteBufAllocator registeredAlloc() {
    return RdmaByteBufAllocator.of(device());
  }

  /**
   * Opens all of a buffer's capacity to the peer, with remote rights such as {@link
   * Access#REMOTE_READ}. Like a write, this takes over one reference to the buffer: retain it to go
   * on using it.
   *
   * @param buffer a direct buffer from {@link #registeredAlloc()}, or a slice of one
   */
  public Future<SharedBuffer> share(ByteBuf buffer, Access... access) {
    return operations.share(buffer, access);
  }

  /** READs the peer's memory, up to 1 GiB, into a new buffer that the caller has to release. */
  public Future<ByteBuf> readRemote(RemoteMemory from) {
    return operations.read(from);
  }

  /** WRITEs a buffer's readable bytes to the start of the peer's memory, and then releases it. */
  public ChannelFuture writeRemote(ByteBuf from, RemoteMemory to) {
    return operations.write(from, to);
  }

  /**
   * Adds to an aligned 8-byte word, which is in the peer's native byte order. Gives its old value.
   */
  public Future<Long> fetchAndAdd(RemoteMemory word, long add) {
    return operations.atomic(word, new SendRequest().fetchAndAdd(word.address(), word.rkey(), add));
  }

  /** Replaces an aligned 8-byte word if it equals {@code expected}. Gives its old value. */
  public Future<Long> compareAndSwap(RemoteMemory word, long expected, long replacement) {
    return operations.atomic(
        word, new SendRequest().compareAndSwap(word.address(), word.rkey(), expected, replacement));
  }

  /** The stream, if it can take a request. */
  RdmaStream usableStream() throws IOException {
    RdmaStream own = connectedStream();
    IOException failure = own.failure();
    if (failure != null) {
      throw failure;
    }
    return own;
  }

  private RdmaStream connectedStream() throws ClosedChannelException {
    RdmaStream own = stream;
    if (!open) {
      throw new ClosedChannelException();
    }
    if (own == null) {
      throw new NotYetConnectedException();
    }
    return own;
  }

  @Override
  public SocketChannelConfig config() {
    return config;
  }

  @Override
  public ServerSocketChannel parent() {
    return (ServerSocketChannel) super.parent();
  }

  @Override
  public ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public boolean isActive() {
    return open && stream != null;
  }

  @Override
  public boolean isInputShutdown() {
    return inputShutdown || !isActive();
  }

  @Override
  public boolean isOutputShutdown() {
    return outputShutdown || !isActive();
  }

  @Override
  public boolean isShutdown() {
    return isInputShutdown() && isOutputShutdown();
  }

  @Override
  public ChannelFuture shutdownInput() {
    return shutdownInput(newPromise());
  }

  @Override
  public ChannelFuture shutdownInput(ChannelPromise promise) {
    return shutDown(true, false, promise);
  }

  @Override
  public ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  @Override
  public ChannelFuture shutdownOutput(ChannelPromise promise) {
    return shutDown(false, true, promise);
  }

  @Override
  public ChannelFuture shutdown() {
    return shutdown(newPromise());
  }

  @Override
  public ChannelFuture shutdown(ChannelPromise promise) {
    return shutDown(true, true, promise);
  }

  private ChannelFuture shutDown(boolean input, boolean output, ChannelPromise promise) {
    if (!eventLoop().inEventLoop()) {
      eventLoop()
          .execute(
              () -> {
                var _ = shutDown(input, output, promise);
              });
      return promise;
    }
    try {
      RdmaStream own = connectedStream();
      if (input) {
        inputShutdown = true;
        own.receiver.discard();
        own.wake();
      }
      if (output && !(input && outputShutdown)) {
        ((StreamUnsafe) unsafe()).shutdownOutput(promise);
      } else {
        promise.trySuccess();
      }
    } catch (ClosedChannelException | NotYetConnectedException e) {
      promise.tryFailure(e);
    }
    return promise;
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new StreamUnsafe();
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return local;
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    return remote;
  }

  @Override
  protected void doRegister(ChannelPromise promise) {
    RdmaStream own = stream;
    if (own != null) {
      own.attach(eventLoop(), (StreamUnsafe) unsafe());
    }
    promise.trySuccess();
  }

  @Override
  protected void doDeregister() {
    RdmaStream own = stream;
    if (own != null) {
      own.deregister();
    }
  }

  /** The address chooses the device. The connection manager chooses the port. */
  @Override
  protected void doBind(SocketAddress address) {
    if (local != null) {
      throw new AlreadyBoundException();
    }
    local = inet(address);
  }

  @Override
  protected void doDisconnect() {
    doClose();
  }

  @Override
  protected void doClose() {
    open = false;
    if (connectPromise != null) {
      connectPromise.tryFailure(new ClosedChannelException());
    }
    RdmaStream own = stream;
    if (own != null) {
      var _ = own.end(config.getSoLinger() != 0);
    }
  }

  @Override
  protected void doShutdownOutput() throws IOException {
    RdmaStream own = connectedStream();
    outputShutdown = true;
    if (own.failure() == null) {
      own.sender.finish();
      own.flush();
    }
  }

  @Override
  protected void doBeginRead() {
    readPending = true;
    RdmaStream own = stream;
    if (own != null && own.receiver.hasUnread()) {
      own.wake();
    }
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    if (message instanceof ByteBuf || message instanceof FileRegion) {
      return message;
    }
    throw new UnsupportedOperationException(
        "An RdmaChannel writes a ByteBuf or a FileRegion, not a " + message.getClass().getName());
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer out) throws IOException {
    RdmaStream own = connectedStream();
    if (own.isStale()) {
      own.poll();
    }
    var _ = usableStream();
    boolean wrote = false;
    try {
      // A listener may close the channel, or its output.
      while (open
          && !outputShutdown
          && own.failure() == null
          && out.current() != null
          && requireNonNull(writer).writeSome(out)) {
        wrote = true;
      }
    } catch (VerbsException e) {
      own.fail(e);
    } finally {
      awaitsRoom = !out.isEmpty();
      if (wrote && open && own.failure() == null) {
        own.flush();
      }
    }
  }

  private final class StreamUnsafe extends AbstractUnsafe implements PolledQueuePair.Owner {
    @Override
    public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
      if (promise.isDone() || !ensureOpen(promise)) {
        return;
      }
      try {
        if (stream != null) {
          throw new AlreadyConnectedException();
        }
        if (connectPromise != null) {
          throw new ConnectionPendingException();
        }
        if (from != null) {
          doBind(from);
        }
        startConnect(inet(to), promise.unvoid());
      } catch (RuntimeException e) {
        promise.tryFailure(e);
      }
    }

    private void startConnect(InetSocketAddress peer, ChannelPromise promise) {
      connectPromise = promise;
      int millis = config.getConnectTimeoutMillis();
      if (millis > 0) {
        var timer =
            eventLoop()
                .schedule(
                    () -> {
                      promise.tryFailure(
                          new ConnectTimeoutException(
                              "connection timed out after %d ms: %s".formatted(millis, peer)));
                    },
                    millis,
                    TimeUnit.MILLISECONDS);
        var _ = promise.addListener(_ -> timer.cancel(false));
      }
      Runnable unwatch = LoopShutdown.watch(eventLoop(), this::closeNow);
      var _ =
          promise.addListener(
              done -> {
                unwatch.run();
                if (!done.isSuccess()) {
                  closeNow();
                }
              });
      // Netty's timer is to end the attempt, so the connection manager's is a little longer.
      ConnectOptions options =
          new ConnectOptions()
              .timeout(millis > 0 ? Duration.ofMillis(millis).plusSeconds(1) : LONGEST_CONNECT)
              .trafficClass(config.getTrafficClass());
      Consumer<Throwable> onFailure =
          cause -> promise.tryFailure(annotateConnectException(cause, peer));
      InetSocketAddress bound = local;
      boolean anywhere = bound == null || bound.getAddress().isAnyLocalAddress();
      then(
          anywhere && knownDevice() == null
              ? DefaultDevices.reaching(peer)
              : deviceFor(bound == null ? peer : bound),
          device -> {
            if (bound != null && !DefaultDevices.isThisHost(bound.getAddress())) {
              checkServes(device, bound);
            }
            use(device);
            InetSocketAddress destination = DefaultDevices.destination(device, peer);
            CompletableFuture<RdmaStream> opening =
                device.callAsync(
                    () ->
                        RdmaStream.open(
                            device,
                            options,
                            (queuePair, how) -> device.connect(queuePair, destination, how)));
            var _ = promise.addListener(_ -> opening.cancel(true));
            then(opening, opened -> finishConnect(opened, peer, promise), onFailure);
          },
          onFailure);
    }

    @SuppressWarnings("deprecation") // Nothing else forgets the address that was bound.
    private void finishConnect(RdmaStream opened, InetSocketAddress peer, ChannelPromise promise) {
      adopt(opened, peer);
      invalidateLocalAddress();
      opened.attach(eventLoop(), this);
      connectPromise = null;
      boolean wanted = promise.trySuccess();
      pipeline().fireChannelActive();
      if (!wanted) {
        closeNow();
      }
    }

    @Override
    protected @Nullable Executor prepareToClose() {
      RdmaStream own = stream;
      if (own == null) {
        return null;
      }
      if (!isRegistered()) {
        own.attach(eventLoop(), null); // The last sends need a loop.
      }
      open = false;
      int linger = config.getSoLinger();
      return closeAfter(own.end(linger != 0), linger < 0 ? DEFAULT_LINGER_SECONDS : linger);
    }

    @Override
    public void closeNow() {
      RdmaChannel.this.closeNow();
    }

    @Override
    public void onReady() {
      RdmaStream own = requireNonNull(stream);
      if (own.failure() instanceof ProtocolException) {
        own.receiver.discard();
      }
      if (own.receiver.hasUnread() && wantsRead()) {
        read(own);
      }
      if (open && !own.receiver.hasUnread()) {
        reportEnd(own);
      }
      if (open && awaitsRoom) {
        awaitsRoom = false;
        flush0();
      }
    }

    @SuppressWarnings("deprecation") // Netty's own channels have no other handle.
    private void read(RdmaStream own) {
      RecvByteBufAllocator.Handle handle = recvBufAllocHandle();
      handle.reset(config);
      Throwable trouble = null;
      try {
        do {
          ByteBuf buffer = nextBuffer(own.receiver, handle);
          handle.incMessagesRead(1);
          readPending = false;
          pipeline().fireChannelRead(buffer);
        } while (open && own.receiver.hasUnread() && handle.continueReading());
      } catch (RuntimeException | OutOfMemoryError e) {
        trouble = e;
      }
      handle.readComplete();
      pipeline().fireChannelReadComplete();
      if (trouble != null) {
        pipeline().fireExceptionCaught(trouble);
        closeNow();
      } else if (own.receiver.hasUnread() && wantsRead()) {
        own.wake();
      }
    }

    @SuppressWarnings("deprecation")
    private ByteBuf nextBuffer(StreamReceiver receiver, RecvByteBufAllocator.Handle handle) {
      ByteBuf buffer = receiver.takeWhole(handle.guess());
      if (buffer == null) {
        buffer = handle.allocate(config.getAllocator());
        int room = buffer.writableBytes();
        int copied = receiver.copyTo(buffer);
        handle.attemptedBytesRead(receiver.hasUnread() ? copied : room);
        handle.lastBytesRead(copied);
      } else {
        handle.attemptedBytesRead(buffer.readableBytes());
        handle.lastBytesRead(buffer.readableBytes());
      }
      return buffer;
    }

    /** Tells the pipeline of a FIN or a failure, once it has read all that came before. */
    private void reportEnd(RdmaStream own) {
      IOException failure = own.failure();
      if (failure != null && (!own.receiver.isFinished() || failure instanceof ProtocolException)) {
        pipeline().fireExceptionCaught(failure);
        close(voidPromise(), failure, new ClosedChannelException());
        return;
      }
      if (!inputEndReported && (own.receiver.isFinished() || inputShutdown)) {
        inputEndReported = true;
        if (!inputShutdown && !config.isAllowHalfClosure()) {
          closeNow();
          return;
        }
        if (!inputShutdown) {
          inputShutdown = true;
          pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        }
        pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
      }
      if (failure != null) {
        close(voidPromise(), failure, new ClosedChannelException());
      }
    }
  }
}
