package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import io.verbena.verbs.WorkCompletion;
import java.util.ArrayDeque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * One receive queue of a seeded workload: the receives in it, and the messages that it must get.
 */
final class Mailbox {
  @SuppressWarnings("ArrayRecordComponent")
  private record Expected(SendRequest request, byte[] data) {}

  private record Receive(long id, List<Slice> list) {}

  /** What an XRC request names it by. */
  final int number;

  private final int index;
  private final Consumer<ReceiveRequest> queue;
  private final ArrayDeque<Expected> undelivered = new ArrayDeque<>();
  private final ArrayDeque<Receive> receives = new ArrayDeque<>();
  private long posted;

  /** Makes an end's mailbox number {@code index}, 0 or 1, which is the low bit of its IDs. */
  Mailbox(int index, int number, Consumer<ReceiveRequest> queue) {
    this.index = index;
    this.number = number;
    this.queue = queue;
  }

  void expect(SendRequest request, byte[] data) {
    undelivered.add(new Expected(request, data));
  }

  boolean isDrained() {
    return undelivered.isEmpty();
  }

  void postReceives(SplittableRandom random, End end, int more, int depth, int length) {
    for (int left = more; left > 0 && receives.size() < depth; left--) {
      long slot = (index + 1L) * Traffic.MAX_DEPTH + posted % Traffic.MAX_DEPTH;
      List<Slice> list =
          Lists.pieces(random, end, Traffic.TARGET_BYTES + slot * Lists.SLOT_BYTES, length);
      ReceiveRequest request = new ReceiveRequest().id(2 * posted++ + index);
      list.forEach(request::add);
      receives.add(new Receive(request.id(), list));
      queue.accept(request);
    }
  }

  void onCompletion(WorkCompletion completion) {
    assertThat(undelivered).as("a message that was sent to this queue").isNotEmpty();
    Expected message = undelivered.remove();
    Receive receive = receives.remove();
    SendRequest request = message.request;
    boolean send = request.kind().name().startsWith("SEND");
    boolean invalidates = request.kind() == SendRequest.Kind.SEND_WITH_INVALIDATE;
    assertThat(completion.id()).as("the order of receives").isEqualTo(receive.id);
    assertThat(completion.length()).as("the length").isEqualTo(message.data.length);
    assertThat(completion.kind() == WorkCompletion.Kind.RECEIVE).isEqualTo(send);
    assertThat(completion.hasImmediate()).isEqualTo(request.kind().name().endsWith("IMMEDIATE"));
    assertThat(completion.immediate()).isEqualTo(request.immediate());
    assertThat(completion.invalidatedKey()).isEqualTo(invalidates ? request.rkey() : 0);
    assertThat(completion.solicited()).isEqualTo(request.solicited());
    assertThat(!send || Lists.holds(receive.list, message.data)).as("the message").isTrue();
  }
}
