package io.verbena.sim;

import static io.verbena.verbs.SendRequest.Kind.BIND_WINDOW;
import static io.verbena.verbs.SendRequest.Kind.LOCAL_INVALIDATE;
import static io.verbena.verbs.SendRequest.Kind.MASKED_FETCH_AND_ADD;
import static io.verbena.verbs.SendRequest.Kind.READ;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.testing.NaiveAtomics;
import io.verbena.verbs.Access;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * One direction of a seeded reliable workload, and the model that it is checked against. Requests
 * run in order and exactly once, so a plain array, changed as they are posted, predicts every READ,
 * every atomic's old value, and the far end's memory.
 */
final class Traffic {
  static final int TARGET_BYTES = 24 * 1024;
  static final int MAX_DEPTH = 12;

  /** An end's region: the peer's target, then its own send slots, then two mailboxes' slots. */
  static final int REGION_BYTES = TARGET_BYTES + 3 * MAX_DEPTH * Lists.SLOT_BYTES;

  /** A posted request, with the bytes that its list must hold in the end. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Posted(SendRequest request, List<Slice> list, byte[] data, int target) {}

  /** The keys of windows on the far end's target, which the opposite traffic has bound for us. */
  private final ArrayDeque<Integer> borrowed = new ArrayDeque<>();

  private final ArrayDeque<Integer> toInvalidate = new ArrayDeque<>();
  private final SplittableRandom random;
  private final End from;
  private final End to;
  private final List<Mailbox> mailboxes;
  private final int depth;
  private final int longest;
  private final ByteBuffer model;
  private final ArrayDeque<Posted> outstanding = new ArrayDeque<>();
  private Traffic opposite;
  private long posted;

  Traffic(SplittableRandom random, End from, End to, List<Mailbox> mailboxes, int depth) {
    this.random = random;
    this.from = from;
    this.to = to;
    this.mailboxes = mailboxes;
    this.depth = depth;
    this.longest =
        Math.min(
            Lists.SLOT_BYTES - 4 * Lists.GAP, from.settings.mtu.bytes() * random.nextInt(2, 20));
    this.model = ByteBuffer.wrap(to.bytes(0, TARGET_BYTES)).order(ByteOrder.nativeOrder());
  }

  static void oppose(Traffic a, Traffic b) {
    a.opposite = b;
    b.opposite = a;
  }

  End from() {
    return from;
  }

  End to() {
    return to;
  }

  long posted() {
    return posted;
  }

  boolean isDrained() {
    return outstanding.isEmpty() && mailboxes.stream().allMatch(Mailbox::isDrained);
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
    mailboxes.forEach(
        box -> box.postReceives(random, to, all ? depth : random.nextInt(3), depth, longest));
  }

  private SendRequest next() {
    SendRequest.Kind kind = End.pick(random, SendRequest.Kind.values());
    kind = kind == LOCAL_INVALIDATE && toInvalidate.isEmpty() ? READ : kind;
    String name = kind.name();
    boolean atomic = name.contains("_AND_");
    boolean streams = name.startsWith("SEND") || name.startsWith("WRITE") || kind == READ;
    int length = streams ? length() : name.startsWith("MASKED") ? 1 << random.nextInt(4) : 8;
    // Atomics crowd on a few words, so that one that ran twice shows in the next.
    int target =
        streams ? random.nextInt(TARGET_BYTES - length) : length * random.nextInt(32 / length);
    Mailbox mailbox = mailboxes.get(random.nextInt(mailboxes.size()));
    SendRequest request = new SendRequest().id(posted).solicited(random.nextBoolean());
    become(request.remoteSharedQueue(mailbox.number), kind, target, length);
    byte[] data = End.noise(length, random.nextLong());
    List<Slice> list =
        Lists.pieces(random, from, TARGET_BYTES + posted++ % MAX_DEPTH * Lists.SLOT_BYTES, length);
    list.forEach(request::add);
    if (atomic || kind == READ) {
      model.get(target, data);
    } else {
      Lists.store(list, data);
      request.inline(length <= 512 && random.nextBoolean() ? MemorySegment.ofArray(data) : null);
    }
    Posted entry = new Posted(request, list, data, target);
    // A READ may see what later requests write, or lose its window, unless they are fenced.
    request.fenced(
        random.nextInt(10) == 0 || outstanding.stream().anyMatch(e -> overtakes(entry, e)));
    if (atomic || kind == SendRequest.Kind.ATOMIC_WRITE) {
      NaiveAtomics.apply(request, model.array(), target);
    } else if (name.startsWith("WRITE")) {
      model.put(target, data);
    }
    if (name.startsWith("SEND") || name.endsWith("IMMEDIATE")) {
      mailbox.expect(request, data);
    }
    outstanding.add(entry);
    return request;
  }

  private void become(SendRequest request, SendRequest.Kind kind, int target, int length) {
    long address = to.region.address() + target;
    int key = borrowed.isEmpty() || random.nextBoolean() ? to.region.rkey() : borrowed.getFirst();
    long present = model.getLong(Math.min(target, TARGET_BYTES - 8));
    switch (kind) {
      case SEND -> request.send();
      case SEND_WITH_IMMEDIATE -> request.sendWithImmediate(random.nextInt());
      case SEND_WITH_INVALIDATE ->
          request.sendWithInvalidate(borrowed.isEmpty() ? window(to).rkey() : borrowed.remove());
      case WRITE -> request.write(address, key);
      case WRITE_WITH_IMMEDIATE -> request.writeWithImmediate(address, key, random.nextInt());
      case READ -> request.read(address, key);
      case FETCH_AND_ADD -> request.fetchAndAdd(address, key, random.nextLong());
      case COMPARE_AND_SWAP ->
          request.compareAndSwap(address, key, present + random.nextInt(2), random.nextLong());
      case MASKED_COMPARE_AND_SWAP, MASKED_FETCH_AND_ADD ->
          NaiveAtomics.random(
              random, request, kind == MASKED_FETCH_AND_ADD, address, key, length, present);
      case ATOMIC_WRITE -> request.atomicWrite(address, key, random.nextLong());
      case FLUSH ->
          request.flush(address, to.region.rkey(), length, SendRequest.Placement.GLOBAL_VISIBILITY);
      case LOCAL_INVALIDATE -> request.localInvalidate(toInvalidate.remove());
      case BIND_WINDOW -> {
        MemoryWindow window = window(from);
        request.bind(
            window,
            window.nextKey(),
            from.region.slice(0, TARGET_BYTES),
            Access.REMOTE_READ,
            Access.REMOTE_WRITE,
            Access.REMOTE_ATOMIC);
      }
    }
  }

  private static MemoryWindow window(End end) {
    return end.device.defaultDomain().allocateWindow(MemoryWindow.Type.TYPE_2);
  }

  private static boolean overtakes(Posted later, Posted earlier) {
    SendRequest.Kind kind = later.request.kind();
    boolean overlap =
        later.target < earlier.target + earlier.data.length
            && earlier.target < later.target + later.data.length;
    return earlier.request.kind() == READ
        && (kind == SendRequest.Kind.SEND_WITH_INVALIDATE
            || (overlap && kind != READ && !kind.name().startsWith("SEND")));
  }

  private int length() {
    int mtu = from.settings.mtu.bytes();
    return switch (random.nextInt(4)) {
      case 0 -> random.nextInt(3);
      case 1 -> Math.min(longest, mtu * random.nextInt(1, 4) + random.nextInt(-1, 2));
      default -> random.nextInt(longest + 1);
    };
  }

  /** A completion also stands for the unsignalled requests before it. */
  void onSendCompletion(WorkCompletion completion) {
    Posted done;
    do {
      done = outstanding.remove();
      assertThat(Lists.holds(done.list, done.data))
          .as("the bytes of %s", done.request.kind())
          .isTrue();
      if (done.request.kind() == BIND_WINDOW) {
        (opposite != null && random.nextBoolean() ? opposite.borrowed : toInvalidate)
            .add(done.request.rkey());
      }
    } while (!done.request.signalled());
    assertThat(completion.id()).as("the order of completions").isEqualTo(done.request.id());
    assertThat(done.request.kind().name()).contains(completion.kind().name());
  }

  void onReceiveCompletion(WorkCompletion completion) {
    mailboxes.get((int) completion.id() & 1).onCompletion(completion);
  }

  void checkTarget() {
    assertThat(Arrays.mismatch(to.bytes(0, TARGET_BYTES), model.array()))
        .as("the first wrong byte of the far end's memory")
        .isEqualTo(-1);
  }
}
