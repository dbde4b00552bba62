package io.verbena.netty;

import io.verbena.netty.RegisteredPool.Block;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The requests of one send queue, in order, from when they are added until they complete. Those
 * that the queue has no room for wait here.
 */
final class PostedSends {
  static final int DEPTH = 32;

  /** Told of a request's end, after which the device leaves its memory alone. */
  interface Callback {
    void done(@Nullable IOException failure);
  }

  private record Entry(SendRequest request, Callback callback) {}

  /** The memory that a request waits for. */
  private record Awaited(CompletableFuture<Block> block, int length) {}

  private final QueuePair queuePair;
  private final RegisteredPool pool;
  private final Runnable onMemory;
  private final IdentityHashMap<SendRequest, Awaited> awaited = new IdentityHashMap<>(1);
  private final ArrayDeque<Entry> waiting = new ArrayDeque<>(1);
  private final ArrayDeque<Callback> posted = new ArrayDeque<>(1);
  private final SendRequest[] list = new SendRequest[DEPTH];
  private int oneSided;
  private boolean afterRead;

  /** Any thread may run {@code onMemory}, which has to lead to a {@link #post}. */
  PostedSends(QueuePair queuePair, RegisteredPool pool, Runnable onMemory) {
    this.queuePair = queuePair;
    this.pool = pool;
    this.onMemory = onMemory;
  }

  /** Gives a request that is about to be added a block's first bytes. The callback frees them. */
  Callback attach(SendRequest request, Block block, int length) {
    if (!block.isRegistered()) {
      return attachCopy(request, block, length);
    }
    request.add(block.address(), length, block.lkey());
    return _ -> block.free();
  }

  private Callback attachCopy(SendRequest request, Block ordinary, int length) {
    CompletableFuture<Block> copy =
        supply(
            request,
            length,
            to -> MemorySegment.copy(ordinary.segment(), 0, to.segment(), 0, length));
    var _ = copy.whenComplete((_, _) -> ordinary.free());
    return _ -> {
      var _ = copy.thenAccept(Block::free);
    };
  }

  /**
   * Gives a request that is about to be added a new block, which the caller has to free. If the
   * pool has to grow first, {@code fill} runs on another thread, and this request and later ones
   * wait. A one-sided request that gets no block does nothing, and succeeds.
   */
  CompletableFuture<Block> supply(SendRequest request, int length, Consumer<Block> fill) {
    CompletableFuture<Block> block =
        pool.takeAsync(length)
            .thenApply(
                taken -> {
                  try {
                    fill.accept(taken);
                    return taken;
                  } catch (RuntimeException e) {
                    taken.free();
                    throw e;
                  }
                });
    awaited.put(request, new Awaited(block, length));
    if (!block.isDone()) {
      var _ = block.whenComplete((_, _) -> onMemory.run());
    }
    return block;
  }

  /** How many of the first requests have their memory, up to {@code most}. */
  private int withMemory(int most) throws IOException {
    Iterator<Entry> entries = waiting.iterator();
    for (int count = 0; count < most; count++) {
      SendRequest request = entries.next().request();
      Awaited memory = awaited.get(request);
      if (memory == null) {
        continue;
      }
      if (!memory.block().isDone()) {
        return count;
      }
      awaited.remove(request);
      if (!memory.block().isCompletedExceptionally()) {
        Block block = memory.block().resultNow();
        request.add(block.address(), memory.length(), block.lkey());
      } else if (request.kind() == SendRequest.Kind.SEND
          || request.kind() == SendRequest.Kind.SEND_WITH_IMMEDIATE) {
        Throwable cause = memory.block().exceptionNow();
        throw new IOException(cause.getMessage(), cause);
      } else {
        request.write(0, 0);
      }
    }
    return most;
  }

  void add(SendRequest request, Callback callback) {
    // With no fence, a READ may return what a later request wrote or led the peer to write.
    boolean read = request.kind() == SendRequest.Kind.READ;
    waiting.add(new Entry(request.signalled(true).fenced(afterRead && !read), callback));
    afterRead = read;
  }

  /** Adds a program's own request. It takes no room, or enough of them would stop the stream. */
  void addOneSided(SendRequest request, Callback callback) {
    oneSided++;
    add(
        request,
        failure -> {
          oneSided--;
          callback.done(failure);
        });
  }

  /** How many requests have not completed. */
  int size() {
    return waiting.size() + posted.size();
  }

  /** False once so many wait that a peer which acknowledges nothing could use up the heap. */
  boolean hasRoom() {
    return size() - oneSided < 2 * DEPTH;
  }

  int unposted() {
    return waiting.size();
  }

  /** Posts what fits, as one list. Returns whether there was anything. */
  boolean post() throws IOException {
    int count = Math.min(waiting.size(), DEPTH - posted.size());
    if (!awaited.isEmpty()) {
      count = withMemory(count);
    }
    for (int index = 0; index < count; index++) {
      Entry entry = waiting.remove();
      list[index] = entry.request();
      posted.add(entry.callback());
    }
    if (count > 0) {
      queuePair.postSend(list, count);
      Arrays.fill(list, 0, count, null);
    }
    return count > 0;
  }

  /** Takes the oldest request, which has completed. */
  Callback retire() {
    return posted.remove();
  }

  /** Fails all requests, once the queue pair is closed. */
  void failAll(IOException cause) {
    posted.forEach(callback -> callback.done(cause));
    waiting.forEach(entry -> entry.callback().done(cause));
    posted.clear();
    waiting.clear();
  }
}
