package io.verbena.bench.scale;

import static io.verbena.verbs.Access.REMOTE_ATOMIC;
import static io.verbena.verbs.Access.REMOTE_READ;
import static io.verbena.verbs.Access.REMOTE_WRITE;
import static io.verbena.verbs.Attribute.ACCESS_FLAGS;
import static io.verbena.verbs.Attribute.PKEY_INDEX;
import static io.verbena.verbs.Attribute.PORT;

import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Device;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;

/** One host's queue pairs, which share a region and a completion queue. */
final class ConnectedQueuePairs {
  private static final int DEPTH = 16;
  private static final int WRITE_BYTES = 64 << 10;
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** The call that connects a queue pair, or accepts a connection on it. */
  interface Handshake {
    Endpoint run(QueuePair queuePair, ConnectOptions options) throws IOException;
  }

  /** A connection, and the region at its far end. */
  record Connected(QueuePair queuePair, Endpoint endpoint, RemoteMemory remote) {}

  private final Device device;
  private final MemoryRegion region;
  private final CompletionQueue completions;
  private final WorkCompletion[] polled = WorkCompletion.array(2 * DEPTH);

  ConnectedQueuePairs(Device device) {
    this.device = device;
    region = device.allocate(WRITE_BYTES, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC);
    completions = device.createCompletionQueue(2 * DEPTH);
  }

  /**
   * Connects a queue pair and uses everything that a queue pair allocates on first use: each entry
   * of both queues and, since the peer does the same, each slot for a READ or atomic. The receive
   * queue is left full.
   */
  Connected join(Handshake handshake) throws IOException, InterruptedException {
    QueuePair queuePair =
        device
            .defaultDomain()
            .createQueuePair(
                QueuePairOptions.rc(completions, completions)
                    .sendDepth(DEPTH)
                    .receiveDepth(DEPTH)
                    .signalAll(true));
    queuePair.modify(
        QueuePairState.INIT,
        PKEY_INDEX.is(0),
        PORT.is(1),
        ACCESS_FLAGS.is(Set.of(REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC)));
    fillReceiveQueue(queuePair);
    Endpoint endpoint =
        handshake.run(queuePair, new ConnectOptions().privateData(region.remote().toBytes()));
    RemoteMemory remote = RemoteMemory.from(endpoint.privateData());

    SendRequest request = new SendRequest().add(region.slice(0, Long.BYTES));
    fillSendQueue(queuePair, request.send());
    complete(2 * DEPTH);
    fillSendQueue(queuePair, request.read(remote.address(), remote.rkey()));
    complete(DEPTH);
    fillSendQueue(queuePair, request.fetchAndAdd(remote.address(), remote.rkey(), 1));
    complete(DEPTH);
    fillReceiveQueue(queuePair);
    return new Connected(queuePair, endpoint, remote);
  }

  /** Keeps the send queue full of WRITEs for a time, and returns the payload's Gbit/s. */
  double write(Connected member, Duration time) throws IOException, InterruptedException {
    SendRequest request =
        new SendRequest().write(member.remote.address(), member.remote.rkey()).add(region.all());
    long start = System.nanoTime();
    fillSendQueue(member.queuePair, request);
    long posted = DEPTH;
    while (System.nanoTime() - start < time.toNanos()) {
      for (int free = takeCompletions(); free > 0; free--, posted++) {
        member.queuePair.postSend(request);
      }
    }
    complete(DEPTH);
    return 8.0 * WRITE_BYTES * posted / (System.nanoTime() - start);
  }

  private void fillReceiveQueue(QueuePair queuePair) {
    ReceiveRequest request = new ReceiveRequest().add(region.slice(0, Long.BYTES));
    for (int i = 0; i < DEPTH; i++) {
      queuePair.postReceive(request);
    }
  }

  private static void fillSendQueue(QueuePair queuePair, SendRequest request) {
    for (int i = 0; i < DEPTH; i++) {
      queuePair.postSend(request);
    }
  }

  private void complete(int count) throws IOException, InterruptedException {
    for (int left = count; left > 0; ) {
      left -= takeCompletions();
    }
  }

  private int takeCompletions() throws IOException, InterruptedException {
    if (!completions.await(PATIENCE)) {
      throw new IOException("Nothing completed in " + PATIENCE.toSeconds() + " s.");
    }
    int count = completions.poll(polled);
    for (int i = 0; i < count; i++) {
      if (polled[i].status() != CompletionStatus.SUCCESS) {
        throw new IOException(polled[i].explanation());
      }
    }
    return count;
  }
}
