package io.verbena.netty;

import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.EventLoop;
import io.verbena.verbs.Device;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the three channels have in common: any event loop, a device, and reads on demand. */
abstract class AbstractRdmaChannel extends AbstractChannel {
  /** How long a close waits for the last sends by default. They go on afterwards. */
  static final int DEFAULT_LINGER_SECONDS = 1;

  /** What to do in the loop with the outcome of work that was done off it. */
  interface Continuation<T> {
    void accept(T result) throws IOException;
  }

  volatile boolean open = true;

  /** Whether the pipeline has asked for a read and not had one. */
  boolean readPending;

  private volatile @Nullable Device device;

  AbstractRdmaChannel(@Nullable Channel parent, @Nullable Device device) {
    super(parent);
    this.device = device;
  }

  @Override
  public abstract ChannelConfig config();

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public InetSocketAddress localAddress() {
    return (InetSocketAddress) super.localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return (InetSocketAddress) super.remoteAddress();
  }

  /**
   * The channel's device.
   *
   * @throws IllegalStateException if it was given none, and is not yet bound or connected
   */
  public Device device() {
    Device known = knownDevice();
    if (known == null) {
      throw new IllegalStateException("The channel has no device until it is bound or connected.");
    }
    return known;
  }

  final @Nullable Device knownDevice() {
    return device != null ? device : config().getOption(RdmaChannelOption.DEVICE);
  }

  final void use(Device chosen) {
    device = chosen;
  }

  /** The device for a local address. */
  final CompletableFuture<Device> deviceFor(InetSocketAddress local) {
    Device known = knownDevice();
    return known == null
        ? DefaultDevices.owning(local.getAddress())
        : CompletableFuture.completedFuture(known);
  }

  static void checkServes(Device device, InetSocketAddress local) throws BindException {
    if (!DefaultDevices.serves(device, local.getAddress())) {
      throw new BindException(
          "Cannot bind to %s: the channel's device has only %s."
              .formatted(
                  local,
                  device.port().gids().stream()
                      .map(gid -> gid.address().getHostAddress())
                      .toList()));
    }
  }

  static InetSocketAddress inet(SocketAddress address) {
    if (!(address instanceof InetSocketAddress inet)) {
      throw new UnsupportedAddressTypeException();
    }
    if (inet.isUnresolved()) {
      throw new UnresolvedAddressException();
    }
    return inet;
  }

  /**
   * Goes on in the event loop when some work ends. If the channel has closed by then, so is the
   * result.
   */
  final <T> void then(
      CompletableFuture<T> work, Continuation<T> next, Consumer<Throwable> onFailure) {
    var _ =
        work.whenComplete(
            (result, cause) -> {
              try {
                eventLoop().execute(() -> goOn(result, cause, next, onFailure));
              } catch (RejectedExecutionException e) {
                discard(result);
                onFailure.accept(e);
              }
            });
  }

  private <T> void goOn(
      T result, @Nullable Throwable cause, Continuation<T> next, Consumer<Throwable> onFailure) {
    try {
      if (cause != null) {
        onFailure.accept(cause);
      } else if (open) {
        next.accept(result);
      } else {
        discard(result);
        onFailure.accept(new ClosedChannelException());
      }
    } catch (IOException | RuntimeException e) {
      onFailure.accept(e);
    }
  }

  private static void discard(@Nullable Object result) {
    if (result instanceof PolledQueuePair queuePair) {
      queuePair.close();
    } else if (result instanceof StreamAcceptor acceptor) {
      acceptor.close();
    }
  }

  /**
   * Has a close finish when {@code ended} completes, or after some seconds. Null finishes it at
   * once.
   */
  final @Nullable Executor closeAfter(CompletableFuture<?> ended, int seconds) {
    if (seconds == 0 || eventLoop().isShuttingDown()) {
      return null;
    }
    return finish -> {
      AtomicBoolean finished = new AtomicBoolean();
      Runnable once =
          () -> {
            if (!finished.getAndSet(true)) {
              finish.run();
            }
          };
      // A shutdown cancels the timer, which has to finish the close too.
      var timer = eventLoop().schedule(once, seconds, TimeUnit.SECONDS);
      var _ = timer.addListener(_ -> once.run());
      var _ = ended.whenComplete((_, _) -> timer.cancel(false));
    };
  }

  /** The user has turned {@code autoRead} off. */
  final void cancelRead() {
    if (!isRegistered() || eventLoop().inEventLoop()) {
      readPending = false;
    } else {
      eventLoop().execute(() -> readPending = false);
    }
  }

  final boolean wantsRead() {
    return readPending || config().isAutoRead();
  }

  final void closeNow() {
    unsafe().close(unsafe().voidPromise());
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return true;
  }
}
