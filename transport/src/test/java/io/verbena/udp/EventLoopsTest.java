package io.verbena.udp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.engine.Engine;
import io.verbena.testing.End;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.Slice;
import io.verbena.verbs.WorkCompletion;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Devices with several event loops. */
class EventLoopsTest extends Loopback {
  private static final int BYTES = 100_000;

  @ParameterizedTest
  @MethodSource("modes")
  void connectionsOnEveryLoopMoveTheirBytesAtOnce(IoMode io) throws Exception {
    Device client = open(anyPort(io).eventLoops(3));
    Device server = open(anyPort(io).eventLoops(4));
    MemoryRegion counter = server.allocate(8, Access.REMOTE_ATOMIC);
    Listener listener = server.listen(0);
    Callable<Void> echo =
        () -> {
          try (Connection peer = listener.accept();
              MemoryRegion buffer = server.allocate(BYTES)) {
            for (long length; (length = peer.receive(buffer.all())) >= 0; ) {
              peer.send(buffer.slice(0, length));
            }
          }
          return null;
        };
    Callable<Void> call =
        () -> {
          try (Connection peer = connect(client, server, listener);
              MemoryRegion buffer = client.allocate(2 * BYTES)) {
            for (int round = 0; round < 50; round++) {
              byte[] data =
                  End.fill(
                      buffer.slice(0, round * 2000L),
                      peer.fetchAndAdd(counter.remote().slice(0, 4), 1));
              peer.send(buffer.slice(0, data.length));
              long length = peer.receive(buffer.slice(BYTES, BYTES));
              assertThat(buffer.slice(BYTES, length).segment().toArray(JAVA_BYTE)).isEqualTo(data);
              peer.fetchAndAdd(counter.remote().slice(4, 4), 1);
            }
          }
          return null;
        };
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Callable<Void>> all =
          Stream.of(echo, call).flatMap(task -> Collections.nCopies(12, task).stream()).toList();
      for (Future<Void> task : threads.invokeAll(all)) {
        task.get();
      }
    }
    assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(600L << 32 | 600);
  }

  @Test
  void queuePairsOfDifferentLoopsShareTrainsAndQueues() throws Exception {
    Device client = open(IoMode.EPOLL);
    Device server = open(anyPort(IoMode.EPOLL).eventLoops(4));
    CompletionQueue cq = server.createCompletionQueue(8000);
    SharedReceiveQueue shared = server.defaultDomain().createSharedReceiveQueue(8000, 1);
    IntStream.range(0, 8000).forEach(id -> shared.postReceive(new ReceiveRequest().id(id)));
    List<End> senders = new ArrayList<>();
    Map<Integer, Integer> received = new HashMap<>();
    for (int pair = 0; pair < 8; pair++) {
      End from = new End(client, 0, options -> options.sendDepth(1000));
      End to = new End(server, 0, _ -> QueuePairOptions.rc(cq, cq).sharedReceives(shared));
      from.settings.logWindow = 3;
      End.connect(from, to);
      senders.add(from);
      received.put(to.qp.number(), 0);
    }
    for (int message = 0; message < 8000; message++) {
      senders.get(message % 8).qp.postSend(new SendRequest().sendWithImmediate(message / 8));
    }
    Set<Long> ids = new HashSet<>();
    while (ids.size() < 8000) {
      WorkCompletion done = End.next(cq);
      assertThat(ids.add(done.id())).isTrue();
      assertThat(received.merge(done.queuePairNumber(), 1, Integer::sum))
          .isEqualTo(done.immediate() + 1);
    }
    assertThat(received.keySet().stream().map(number -> Engine.ownerOf(number, 4)).distinct())
        .hasSize(4);
  }

  @Test
  void aDisconnectDoesNotOvertakeTheAckBeforeIt() throws Exception {
    Device client = open(anyPort(IoMode.EPOLL).eventLoops(4));
    Device server = open(IoMode.EPOLL);
    Listener listener = server.listen(0);
    Slice message = client.allocate(8).all();
    Slice buffer = server.allocate(8).all();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      for (int round = 0; round < 100; round++) {
        Future<Long> received =
            threads.submit(
                () -> {
                  try (Connection peer = listener.accept()) {
                    return peer.receive(buffer);
                  }
                });
        try (Connection peer = connect(client, server, listener)) {
          peer.send(message);
        }
        assertThat(received.get()).isEqualTo(8);
      }
    }
  }

  @Test
  void theQueuePairsOfAThreadDomainShareALoop() throws Exception {
    Device device = open(anyPort(IoMode.EPOLL).eventLoops(3));
    CompletionQueue cq = device.createCompletionQueue(1);
    Function<ProtectionDomain, Long> loopsUsed =
        domain ->
            Stream.generate(() -> domain.createQueuePair(QueuePairOptions.rc(cq, cq)))
                .limit(6)
                .map(queuePair -> Engine.ownerOf(queuePair.number(), 3))
                .distinct()
                .count();
    ProtectionDomain plain = device.defaultDomain();
    assertThat(loopsUsed.apply(plain)).isEqualTo(3);
    assertThat(loopsUsed.apply(plain.allocateParentDomain(device.allocateThreadDomain())))
        .isEqualTo(1);
  }
}
