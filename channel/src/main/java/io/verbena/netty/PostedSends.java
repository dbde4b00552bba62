package io.verbena.netty;

import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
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

  private final QueuePair queuePair;
  private final ArrayDeque<Entry> waiting = new ArrayDeque<>(1);
  private final ArrayDeque<Callback> posted = new ArrayDeque<>(1);
  private final SendRequest[] list = new SendRequest[DEPTH];
  private int oneSided;
  private boolean afterRead;

  PostedSends(QueuePair queuePair) {
    this.queuePair = queuePair;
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
  boolean post() {
    int count = Math.min(waiting.size(), DEPTH - posted.size());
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
