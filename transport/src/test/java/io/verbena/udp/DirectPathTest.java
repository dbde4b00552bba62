package io.verbena.udp;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.QueuePairStatus;
import io.verbena.verbs.WorkCompletion;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Two queue pairs of one device show a program the same, whether their data meets a socket, another
 * event loop, or neither.
 */
class DirectPathTest extends Loopback {
  private static final int BYTES = 12_000;

  interface Work {
    void post(End sender, End target) throws InterruptedException;
  }

  static Stream<Named<Work>> works() {
    return Stream.of(
        Named.of(
            "WRITE",
            (a, b) ->
                a.qp.postSend(
                    a.request(3, BYTES - 7).write(b.region.address() + 5, b.region.rkey()))),
        Named.of(
            "READ",
            (a, b) ->
                a.qp.postSend(
                    a.request(3, BYTES - 7).read(b.region.address() + 5, b.region.rkey()))),
        Named.of(
            "atomic",
            (a, b) ->
                a.qp.postSend(a.request(8, 8).fetchAndAdd(b.region.address(), b.region.rkey(), 3))),
        Named.of("SEND", (a, b) -> send(a, b, BYTES)),
        Named.of("SEND that does not fit", (a, b) -> send(a, b, 5000)),
        Named.of("SEND with no receive", (a, _) -> a.qp.postSend(a.request(0, BYTES))),
        Named.of(
            "WRITE past the end",
            (a, b) ->
                a.qp.postSend(a.request(0, BYTES).write(b.region.address() + 1, b.region.rkey()))),
        Named.of(
            "READ with a wrong key",
            (a, b) ->
                a.qp.postSend(a.request(0, BYTES).read(b.region.address(), ~b.region.rkey()))),
        Named.of(
            "WRITE past its own region",
            (a, b) ->
                a.qp.postSend(
                    a.request(0, 8)
                        .add(a.region.address() + 1, BYTES, a.region.lkey())
                        .write(b.region.address(), b.region.rkey()))));
  }

  private static void send(End sender, End target, int room) {
    target.receiveInto(1, 0, room);
    sender.qp.postSend(sender.request(0, BYTES));
  }

  @ParameterizedTest
  @MethodSource("works")
  void completionsStatesCountsAndMemoryAreTheSameOnBothPaths(Work work) throws Exception {
    assertThat(List.of(outcome(work, true, 1), outcome(work, true, 2)))
        .containsOnly(outcome(work, false, 1));
  }

  private List<Object> outcome(Work work, boolean direct, int loops) throws Exception {
    Device device = open(anyPort(IoMode.EPOLL).directPath(direct).eventLoops(loops));
    End sender = new End(device, BYTES);
    End target = new End(device, BYTES);
    sender.settings.rnrRetry = 0;
    End.connect(sender, target);
    assertThat(sender.qp.congestion().orElseThrow().reason().contains("memory to memory"))
        .isEqualTo(direct);
    sender.fill(0, BYTES, 1);
    target.fill(0, BYTES, 2);

    work.post(sender, target);

    WorkCompletion sent = sender.next();
    List<Object> seen = new ArrayList<>(List.of(sent.status(), sent.length()));
    for (End end : List.of(sender, target)) {
      QueuePairStatus status =
          device.queuePairs().stream()
              .filter(one -> one.number() == end.qp.number())
              .findAny()
              .orElseThrow();
      seen.addAll(List.of(status.state(), Arrays.hashCode(end.bytes(0, BYTES))));
      if (sent.status() == CompletionStatus.SUCCESS) {
        seen.addAll(List.of(status.bytesSent(), status.bytesReceived()));
      }
    }
    WorkCompletion received = WorkCompletion.create();
    while (target.cq.poll(received)) {
      seen.addAll(List.of(received.status(), received.length()));
    }
    Stream.of(Counter.RNR_NAKS_SENT, Counter.ERROR_NAKS_SENT)
        .map(device::counter)
        .forEach(seen::add);
    return seen;
  }
}
