package io.verbena.connection;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sim.Faults;
import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.TransferException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Futures and callbacks, on a simulated network. */
class AsyncTest extends Simulated {
  private static final Duration SECOND = Duration.ofSeconds(1);

  private final MemoryRegion local = near.allocate(8192);
  private final MemoryRegion remote = far.allocate(8192, End.ALL);
  private Listener listener;
  private Connection client;
  private Connection server;

  @BeforeEach
  void connect() throws Exception {
    listener = far.listen(1);
    CompletableFuture<Connection> accepted = listener.acceptAsync(new ConnectOptions());
    client = outcome(near.connectAsync(End.addressOf(far, 1), new ConnectOptions()));
    server = outcome(accepted);
  }

  private <T> T outcome(CompletableFuture<T> future) throws Exception {
    assertThat(network.runUntil(future::isDone, Duration.ofMinutes(1))).isTrue();
    return future.get();
  }

  @Test
  void moreOperationsThanSlotsRunAndCompleteInOrderUnderLoss() throws Exception {
    network.setFaults(new Faults().loss(0.05));
    RemoteMemory word = remote.remote().slice(0, 8);
    List<Long> seen = new ArrayList<>();
    for (int index = 0; index < 300; index++) {
      var _ =
          client
              .fetchAndAddAsync(index % 50 == 0 ? word.slice(0, 4) : word, 1)
              .thenAccept(seen::add);
    }

    assertThat(outcome(client.swapAsync(word, 7))).isEqualTo(300);
    assertThat(seen).isEqualTo(LongStream.range(0, 300).boxed().toList());
    assertThat(outcome(client.compareAndSwapAsync(word, 7, 8))).isEqualTo(7);
  }

  @Test
  void aReadSeesTheWriteThatWasStartedBeforeIt() throws Exception {
    byte[] data = End.fill(local.slice(0, 4096), 1);
    CompletableFuture<Void> write =
        client.writeAsync(local.slice(0, 4096), remote.remote().slice(0, 4096));

    assertThat(write.cancel(true)).isFalse();
    outcome(client.readAsync(remote.remote().slice(0, 4096), local.slice(4096, 4096)));
    assertThat(local.slice(4096, 4096).segment().toArray(JAVA_BYTE)).isEqualTo(data);
  }

  @Test
  void messagesReachManyReceivesInOrder() throws Exception {
    List<CompletableFuture<Long>> lengths = new ArrayList<>();
    for (int index = 0; index < 100; index++) {
      lengths.add(server.receiveAsync(remote.all()));
      var _ = client.sendAsync(local.slice(0, index));
    }
    for (int index = 0; index < 100; index++) {
      assertThat(outcome(lengths.get(index))).isEqualTo(index);
    }
  }

  @Test
  void aReceiveThatTimesOutLosesNoMessageAndLeavesItsMemoryAlone() throws Exception {
    assertThatThrownBy(() -> server.receive(remote.slice(0, 100), SECOND))
        .isInstanceOf(SocketTimeoutException.class);
    byte[] data = End.fill(local.slice(0, 3000), 2);
    client.send(local.slice(0, 3000));

    assertThat(server.receive(remote.slice(4096, 4096))).isEqualTo(3000);
    assertThat(remote.slice(4096, 3000).segment().toArray(JAVA_BYTE)).isEqualTo(data);
    assertThat(remote.slice(0, 100).segment().toArray(JAVA_BYTE)).containsOnly(0);
  }

  @Test
  void aReceiveWithNoTimeTakesAWaitingMessageAndSeesTheEnd() throws Exception {
    assertThatThrownBy(() -> server.receive(remote.all(), Duration.ZERO))
        .isInstanceOf(SocketTimeoutException.class);
    client.send(local.slice(0, 5));
    settle();
    assertThat(server.receive(remote.all(), Duration.ZERO)).isEqualTo(5);

    client.close();
    settle();
    assertThat(server.receive(remote.all(), Duration.ZERO)).isEqualTo(-1);
  }

  @Test
  void theMessageOfACancelledReceiveGoesToTheNext() throws Exception {
    CompletableFuture<Long> first = server.receiveAsync(remote.slice(0, 100));
    CompletableFuture<Long> second = server.receiveAsync(remote.slice(100, 100));
    settle();
    assertThat(first.cancel(false)).isTrue();
    client.send(local.slice(0, 5));

    assertThat(outcome(second)).isEqualTo(5);
    client.close();
    assertThat(server.receive(remote.all(), SECOND)).isEqualTo(-1);
  }

  @Test
  void aMessageThatDoesNotFitFailsItsReceive() throws Exception {
    CompletableFuture<Long> received = server.receiveAsync(remote.slice(0, 4));
    var _ = client.sendAsync(local.slice(0, 5));

    assertThatThrownBy(() -> outcome(received))
        .hasMessageContaining("5 bytes does not fit a receive of 4");
  }

  @Test
  void aDeadPeerFailsEveryFuture() {
    network.partition(near, far);
    CompletableFuture<Long> received = server.receiveAsync(remote.all());
    List<CompletableFuture<Void>> sent =
        Stream.generate(() -> client.sendAsync(local.all())).limit(100).toList();

    assertThatThrownBy(() -> outcome(received)).hasCauseInstanceOf(TransferException.class);
    for (CompletableFuture<Void> one : sent) {
      assertThatThrownBy(() -> outcome(one)).hasCauseInstanceOf(TransferException.class);
    }
  }

  @Test
  void aCancelledAcceptTakesNoConnectionAndACancelledConnectLeavesNoQueuePair() throws Exception {
    CompletableFuture<Connection> accepted = listener.acceptAsync(new ConnectOptions());
    settle();
    accepted.cancel(true);
    CompletableFuture<Connection> connected =
        near.connectAsync(End.addressOf(far, 1), new ConnectOptions());
    network.sleep(SECOND);
    assertThat(connected).isNotDone();
    connected.cancel(true);
    network.join();

    assertThat(near.queuePairs()).hasSize(1);
    assertThat(network.now()).isLessThan(Duration.ofSeconds(2));
  }

  @Test
  void aHandlerGetsEachCompletionInItsExecutorUntilTheQueueCloses() throws Exception {
    CompletionQueue queue = near.createCompletionQueue(256);
    QueuePair queuePair = near.defaultDomain().createQueuePair(QueuePairOptions.rc(queue, queue));
    var _ = listener.acceptAsync(new ConnectOptions());
    outcome(near.connectAsync(queuePair, End.addressOf(far, 1), new ConnectOptions()));
    ArrayDeque<Runnable> tasks = new ArrayDeque<>();
    List<Long> ids = new ArrayList<>();
    CompletableFuture<Void> ended = queue.onCompletion(tasks::add, done -> ids.add(done.id()));
    for (int id = 0; id < 100; id++) {
      queuePair.postSend(new SendRequest().id(id).write(0, 0).signalled(true));
    }
    while (network.runUntil(() -> !tasks.isEmpty(), SECOND)) {
      tasks.remove().run();
    }
    assertThat(ids).isEqualTo(LongStream.range(0, 100).boxed().toList());

    queuePair.close();
    queue.close();
    tasks.remove().run();
    assertThat(ended.exceptionNow()).hasMessageContaining("closed");
  }
}
