package io.verbena.netty;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.ScheduledFuture;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.TransferException;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A channel's queue pair, with a completion queue of its own, so that it can be made before its
 * event loop is known and can move to another. It outlives its channel until the last sends have
 * completed. It is made and destroyed off the loop, since a card takes milliseconds for either.
 */
abstract class PolledQueuePair implements AutoCloseable {
  /** The ID of every receive. A send has 0. */
  static final long RECEIVE = 1;

  /** How long a closed channel's last sends may take. A dead peer fails them sooner. */
  private static final long LINGER_SECONDS = 60;

  /** The channel. */
  interface Owner {
    /** There may be something to read, or room to write. The pipeline may run. */
    void onReady();

    void closeNow();
  }

  final DeviceResources resources;
  final QueuePair queuePair;
  final PostedSends sends;

  // These three belong to the poller.
  boolean isPolled;
  boolean hasWork;
  long lastWork;

  /** When the queue was last polled, on the device's clock. */
  long lastPoll;

  /** Whether the queue has called back since then. */
  volatile boolean notified;

  private final CompletionQueue completions;
  private final CompletableFuture<Void> destroyed = new CompletableFuture<>();
  private final AtomicBoolean destroying = new AtomicBoolean();
  private @Nullable CompletableFuture<?> queuesClosed;
  private final ArrayDeque<PostedSends.Callback> succeeded = new ArrayDeque<>(1);
  private volatile @Nullable CompletionPoller poller;
  private @Nullable Owner owner;
  private @Nullable ScheduledFuture<?> timer;
  private @Nullable IOException failure;
  private boolean lingering;

  /** Makes the queues, with the queue pair in RESET. */
  PolledQueuePair(Device device, QueuePairType type, int receiveDepth) {
    resources = DeviceResources.of(device);
    completions = device.createCompletionQueue(PostedSends.DEPTH + receiveDepth);
    QueuePairOptions options =
        type == QueuePairType.UD
            ? QueuePairOptions.ud(completions, completions)
            : QueuePairOptions.rc(completions, completions).outlastPauses(true);
    try {
      queuePair =
          device
              .defaultDomain()
              .createQueuePair(options.sendDepth(PostedSends.DEPTH).receiveDepth(receiveDepth));
    } catch (VerbsException e) {
      completions.close();
      throw e;
    }
    sends = new PostedSends(queuePair, resources.pool(), this::wakeFromAnyThread);
  }

  /** Takes a successful receive. It must not run the pipeline. */
  abstract void onReceive(WorkCompletion completion) throws IOException;

  /** Posts what is due, after the channel has had its turn. */
  abstract void afterTurn();

  /** Frees the memory, once the queue pair is closed. */
  abstract void release();

  /** The exception for a completion that failed. */
  IOException explain(WorkCompletion failed) {
    return new TransferException(failed.status(), failed.explanation());
  }

  boolean hasUnsent() {
    return sends.size() > 0;
  }

  /** Why the queue pair carries nothing more, if that is so. */
  final @Nullable IOException failure() {
    return failure;
  }

  final void fail(IOException cause) {
    if (failure == null) {
      failure = cause;
      wake();
    }
  }

  final void fail(VerbsException cause) {
    fail(new IOException(cause.getMessage(), cause));
  }

  /** Called in the loop, like all that follows but {@link #close}. */
  void attach(EventLoop loop, @Nullable Owner channel) {
    owner = channel;
    poller = resources.pollerOf(loop);
    poller.attach(this);
  }

  /** Leaves the loop, unless the last sends still need it. */
  final void deregister() {
    if (!lingering) {
      detach();
    }
  }

  private void detach() {
    if (timer != null) {
      timer.cancel(false);
    }
    if (poller != null) {
      poller.detach(this);
    }
    poller = null;
    owner = null;
  }

  /** How many queue pairs the loop has of this device. */
  final int neighbours() {
    return poller == null ? 0 : poller.size();
  }

  /** Sets the one timer, in place of an earlier one. */
  final void after(long seconds, Runnable action) {
    if (timer != null) {
      timer.cancel(false);
    }
    if (poller != null && !poller.loop().isShuttingDown()) {
      timer = poller.loop().schedule(action, seconds, TimeUnit.SECONDS);
    }
  }

  final void wake() {
    if (poller != null) {
      poller.wake(this);
    }
  }

  final void wakeFromAnyThread() {
    notified = true;
    CompletionPoller own = poller;
    if (own != null) {
      own.wakeFromAnyThread(this);
    }
  }

  final void askForCallback() {
    if (failure == null) {
      completions.notifyOnce(this::wakeFromAnyThread);
    }
  }

  /**
   * Takes the completions that there are, and runs no handler or listener. Returns whether there
   * were any.
   */
  final boolean poll() {
    if (poller == null || failure != null) {
      return false;
    }
    WorkCompletion[] batch = poller.completions();
    if (notified) {
      notified = false;
    }
    try {
      int count = completions.poll(batch);
      lastPoll = resources.device().clockNanos();
      for (int index = 0; index < count && failure == null; index++) {
        WorkCompletion completion = batch[index];
        if (completion.status() != CompletionStatus.SUCCESS) {
          fail(explain(completion));
        } else if (completion.id() == RECEIVE) {
          onReceive(completion);
        } else {
          succeeded.add(sends.retire());
        }
      }
      if (count > 0) {
        wake();
      }
      return count > 0;
    } catch (IOException e) {
      fail(e);
    } catch (RuntimeException | OutOfMemoryError e) {
      // The rest of the batch is lost, so nothing later may be delivered.
      fail(new IOException(e.getMessage(), e));
    }
    return true;
  }

  /** Posts the requests that wait. Returns whether there were any. */
  final boolean post() {
    try {
      return failure == null && sends.post();
    } catch (IOException e) {
      fail(e);
      return false;
    } catch (VerbsException e) {
      fail(e);
      return false;
    }
  }

  /** Takes one turn. Returns whether there was anything to do. */
  final boolean serve() {
    poll();
    if (!hasWork) {
      return false;
    }
    hasWork = false;
    while (!succeeded.isEmpty()) {
      succeeded.remove().done(null);
    }
    if (owner != null) {
      owner.onReady();
    }
    if (poller == null) {
      return true;
    }
    if (failure == null) {
      afterTurn();
    } else {
      // The channel may go on reading for long, and neither the peer nor a future is to wait for
      // that.
      var _ = closeQueues();
    }
    if (lingering && (failure != null || !hasUnsent())) {
      destroy();
    }
    return true;
  }

  final void closeOwner() {
    if (owner != null) {
      owner.closeNow();
    }
  }

  /** Lets the last sends complete, and then destroys the queue pair. The future says when. */
  final CompletableFuture<Void> linger() {
    if (poller == null) {
      close();
    } else if (!lingering) {
      lingering = true;
      owner = null;
      after(LINGER_SECONDS, this::destroy);
      wake();
    }
    return destroyed;
  }

  final void destroy() {
    detach();
    close();
  }

  /** Destroys a queue pair that no loop has. Any thread may call it. */
  @Override
  public final void close() {
    if (!destroying.getAndSet(true)) {
      var _ = closeQueues().whenComplete((_, _) -> finish());
    }
  }

  /** From here on the loop leaves the requests alone: it has failed them, or has let go. */
  private CompletableFuture<?> closeQueues() {
    if (queuesClosed == null) {
      IOException cause = failure == null ? new ClosedChannelException() : failure;
      queuesClosed =
          resources
              .device()
              .callAsync(
                  Executors.callable(
                      () -> {
                        queuePair.close();
                        completions.close();
                        sends.failAll(cause);
                      }));
    }
    return queuesClosed;
  }

  /** This may run in a loop, and deregistering is slow. */
  private void finish() {
    succeeded.forEach(callback -> callback.done(null));
    var _ =
        resources
            .device()
            .callAsync(Executors.callable(this::release))
            .whenComplete((_, _) -> destroyed.complete(null));
  }
}
