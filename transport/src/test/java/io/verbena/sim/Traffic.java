package io.verbena.sim;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * One direction of a seeded workload, and the model that it is checked against. Requests run in
 * order and exactly once, so a plain array, changed as they are posted, predicts every READ, every
 * atomic's old value, and the far end's memory.
 */
final class Traffic {
  static final int TARGET_BYTES = 24 * 1024;
  static final int SLOT_BYTES = 16 * 1024;
  static final int MAX_DEPTH = 12;

  /** An end's region: the peer's target, then its own send slots, then its receive slots. */
  static final int REGION_BYTES = TARGET_BYTES + 2 * MAX_DEPTH * SLOT_BYTES;

  private static final int GAP = 16;

  /** A posted request, with the bytes that its list must hold in the end. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Posted(SendRequest request, List<Slice> list, byte[] data, int target) {}

  private record Receive(long id, List<Slice> list) {}

  private final SplittableRandom random;
  private final End from;
  private final End to;
  private final int depth;
  private final int longest;
  private final ByteBuffer model = ByteBuffer.allocate(TARGET_BYTES).order(ByteOrder.nativeOrder());
  private final ArrayDeque<Posted> outstanding = new ArrayDeque<>();
  private final ArrayDeque<Posted> undelivered = new ArrayDeque<>();
  private final ArrayDeque<Receive> receives = new ArrayDeque<>();
  private long posted;
  private long receivesPosted;

  Traffic(SplittableRandom random, End from, End to, int depth, int mtu) {
    this.random = random;
    this.from = from;
    this.to = to;
    this.depth = depth;
    this.longest = Math.min(SLOT_BYTES - 4 * GAP, mtu * random.nextInt(2, 20));
  }

  long posted() {
    return posted;
  }

  boolean isDrained() {
    return outstanding.isEmpty() && undelivered.isEmpty();
  }

  /** Posts a list of requests. Its last is signalled, so that all are known to end. */
  void postSome() {
    SendRequest[] requests = new SendRequest[random.nextInt(depth - outstanding.size() + 1)];
    for (int index = 0; index < requests.length; index++) {
      requests[index] = next().signalled(index == requests.length - 1 || random.nextBoolean());
    }
    from.qp.postSend(requests, requests.length);
  }

  void postReceives(boolean all) {
    for (int more = all ? depth : random.nextInt(3); more > 0 && receives.size() < depth; more--) {
      int slot = MAX_DEPTH + (int) (receivesPosted % MAX_DEPTH);
      Receive receive = new Receive(receivesPosted++, pieces(to, slot, longest));
      ReceiveRequest request = new ReceiveRequest().id(receive.id);
      receive.list.forEach(request::add);
      receives.add(receive);
      to.qp.postReceive(request);
    }
  }

  private SendRequest next() {
    SendRequest.Kind kind = End.pick(random, Arrays.copyOf(SendRequest.Kind.values(), 7));
    boolean atomic =
        kind == SendRequest.Kind.COMPARE_AND_SWAP || kind == SendRequest.Kind.FETCH_AND_ADD;
    int length = atomic ? 8 : length();
    // Atomics crowd on a few words, so that one that ran twice shows in the next.
    int target = atomic ? 8 * random.nextInt(4) : random.nextInt(TARGET_BYTES - length);
    long address = to.region.address() + target;
    int key = to.region.rkey();
    byte[] data = End.noise(length, random.nextLong());
    SendRequest request = new SendRequest().id(posted).solicited(random.nextBoolean());
    switch (kind) {
      case SEND -> request.send();
      case SEND_WITH_IMMEDIATE -> request.sendWithImmediate(random.nextInt());
      case WRITE -> request.write(address, key);
      case WRITE_WITH_IMMEDIATE -> request.writeWithImmediate(address, key, random.nextInt());
      case READ -> request.read(address, key);
      case FETCH_AND_ADD -> request.fetchAndAdd(address, key, random.nextLong());
      case COMPARE_AND_SWAP ->
          request.compareAndSwap(
              address, key, model.getLong(target) + random.nextInt(2), random.nextLong());
      default -> throw new AssertionError();
    }
    List<Slice> list = pieces(from, (int) (posted++ % MAX_DEPTH), length);
    Posted entry = new Posted(request, list, data, target);
    if (atomic || kind == SendRequest.Kind.READ) {
      model.get(target, data);
      list.forEach(request::add);
    } else if (length <= 512 && random.nextBoolean()) {
      request.inline(MemorySegment.ofArray(data));
      store(list, data);
    } else {
      list.forEach(request::add);
      store(list, data);
    }
    applyToModel(entry);
    outstanding.add(entry);
    return request;
  }

  private void applyToModel(Posted entry) {
    SendRequest request = entry.request;
    int target = entry.target;
    // A READ may see what later requests write, unless they are fenced.
    request.fenced(
        random.nextInt(10) == 0 || outstanding.stream().anyMatch(e -> overtakes(entry, e)));
    switch (request.kind()) {
      case WRITE, WRITE_WITH_IMMEDIATE -> model.put(target, entry.data);
      case FETCH_AND_ADD -> model.putLong(target, model.getLong(target) + request.swapOrAdd());
      case COMPARE_AND_SWAP -> {
        if (model.getLong(target) == request.compare()) {
          model.putLong(target, request.swapOrAdd());
        }
      }
      default -> {}
    }
    if (isSend(request) || request.kind() == SendRequest.Kind.WRITE_WITH_IMMEDIATE) {
      undelivered.add(entry);
    }
  }

  private static boolean overtakes(Posted later, Posted earlier) {
    return earlier.request.kind() == SendRequest.Kind.READ
        && later.request.kind() != SendRequest.Kind.READ
        && !isSend(later.request)
        && later.target < earlier.target + earlier.data.length
        && earlier.target < later.target + later.data.length;
  }

  private static boolean isSend(SendRequest request) {
    return request.kind() == SendRequest.Kind.SEND
        || request.kind() == SendRequest.Kind.SEND_WITH_IMMEDIATE;
  }

  private int length() {
    int mtu = from.settings.mtu.bytes();
    return switch (random.nextInt(4)) {
      case 0 -> random.nextInt(3);
      case 1 -> Math.min(longest, mtu * random.nextInt(1, 4) + random.nextInt(-1, 2));
      default -> random.nextInt(longest + 1);
    };
  }

  /** Up to four pieces of a slot, with gaps between them, of {@code length} bytes in all. */
  private List<Slice> pieces(End end, int slot, int length) {
    List<Slice> list = new ArrayList<>();
    long at = TARGET_BYTES + (long) slot * SLOT_BYTES;
    int left = length;
    for (int count = random.nextInt(1, 5); count > 0; count--) {
      int piece = count == 1 ? left : random.nextInt(left + 1);
      list.add(end.region.slice(at, piece));
      at += piece + random.nextInt(GAP);
      left -= piece;
    }
    return list;
  }

  private static void store(List<Slice> list, byte[] data) {
    int at = 0;
    for (Slice piece : list) {
      MemorySegment.copy(data, at, piece.segment(), JAVA_BYTE, 0, (int) piece.length());
      at += (int) piece.length();
    }
  }

  private static boolean holds(List<Slice> list, byte[] data) {
    ByteBuffer all = ByteBuffer.allocate(SLOT_BYTES);
    list.forEach(piece -> all.put(piece.segment().asByteBuffer()));
    return Arrays.equals(all.array(), 0, data.length, data, 0, data.length);
  }

  /** A completion also stands for the unsignalled requests before it. */
  void onSendCompletion(WorkCompletion completion) {
    Posted done;
    do {
      done = outstanding.remove();
      assertThat(holds(done.list, done.data)).as("the bytes of %s", done.request.kind()).isTrue();
    } while (!done.request.signalled());
    assertThat(completion.id()).as("the order of completions").isEqualTo(done.request.id());
    assertThat(done.request.kind().name()).startsWith(completion.kind().name());
  }

  void onReceiveCompletion(WorkCompletion completion) {
    assertThat(undelivered).as("a message that was sent").isNotEmpty();
    Posted message = undelivered.remove();
    Receive receive = receives.remove();
    SendRequest request = message.request;
    assertThat(completion.id()).as("the order of receives").isEqualTo(receive.id);
    assertThat(completion.length()).as("the length").isEqualTo(message.data.length);
    assertThat(completion.kind() == WorkCompletion.Kind.RECEIVE).isEqualTo(isSend(request));
    assertThat(completion.hasImmediate()).isEqualTo(request.kind() != SendRequest.Kind.SEND);
    assertThat(completion.immediate()).isEqualTo(request.immediate());
    assertThat(completion.solicited()).isEqualTo(request.solicited());
    assertThat(!isSend(request) || holds(receive.list, message.data)).as("the message").isTrue();
  }

  void checkTarget() {
    assertThat(Arrays.mismatch(to.bytes(0, TARGET_BYTES), model.array()))
        .as("the first wrong byte of the far end's memory")
        .isEqualTo(-1);
  }
}
