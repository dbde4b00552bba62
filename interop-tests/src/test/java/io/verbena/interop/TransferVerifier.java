package io.verbena.interop;

import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.PeerCompletion;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.QpPair;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest.Kind;
import io.verbena.verbs.WorkCompletion;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;

/** Runs operations on a connection, and checks their completions and every byte that they move. */
final class TransferVerifier {
  private static final List<Kind> MOVES =
      List.of(
          Kind.SEND, Kind.SEND_WITH_IMMEDIATE, Kind.WRITE, Kind.WRITE_WITH_IMMEDIATE, Kind.READ);

  /** The bytes on each side of a message that must stay zero. Odd, so that nothing is aligned. */
  private static final int MARGIN = 61;

  private final Random random = new Random(1);
  private final Qp requester;
  private final Qp responder;

  TransferVerifier(QpPair pair) {
    requester = pair.requester();
    responder = pair.responder();
  }

  /** SEND and WRITE, with and without immediate data, and on RC READ, at each size. */
  void moveEachWay(int... sizes) {
    for (int size : sizes) {
      for (Kind kind : MOVES) {
        if (kind == Kind.READ && !isReliable()) {
          continue;
        }
        try {
          move(kind, size);
        } catch (AssertionError e) {
          throw new AssertionError(kind + " of " + size + " bytes: " + e.getMessage(), e);
        }
      }
    }
  }

  void move(Kind kind, int size) {
    byte[] expected = new byte[MARGIN + size + MARGIN];
    for (int at = MARGIN; at < MARGIN + size; at++) {
      expected[at] = (byte) random.nextInt(1, 256);
    }
    PeerMemory local = requester.peer().register(expected.length);
    PeerMemory remote = responder.peer().register(expected.length);
    PeerMemory source = kind == Kind.READ ? remote : local;
    PeerMemory target = kind == Kind.READ ? local : remote;
    source.slice(MARGIN, size).store(Arrays.copyOfRange(expected, MARGIN, MARGIN + size));

    int immediate = random.nextInt();
    PeerRequest request =
        PeerRequest.of(kind, local.slice(MARGIN, size), remote.slice(MARGIN, size))
            .withImmediate(immediate);
    switch (kind) {
      case READ -> assertThat(run(request, WorkCompletion.Kind.READ).length()).isEqualTo(size);
      case WRITE -> {
        run(request, WorkCompletion.Kind.WRITE);
        if (!isReliable()) {
          // Nothing acknowledges the WRITE, but it is in place before a later SEND arrives.
          move(Kind.SEND, 0);
        }
      }
      case WRITE_WITH_IMMEDIATE -> {
        long receive = responder.postReceive(remote.slice(0, MARGIN));
        run(request, WorkCompletion.Kind.WRITE);
        assertThat(responder.expect(receive, SUCCESS))
            .returns(WorkCompletion.Kind.RECEIVE_WRITE_WITH_IMMEDIATE, PeerCompletion::kind)
            .returns(size, PeerCompletion::length)
            .returns(OptionalInt.of(immediate), PeerCompletion::immediate);
      }
      case SEND, SEND_WITH_IMMEDIATE -> {
        long receive = responder.postReceive(remote.slice(MARGIN, size + MARGIN));
        run(request, WorkCompletion.Kind.SEND);
        assertThat(responder.expect(receive, SUCCESS))
            .returns(WorkCompletion.Kind.RECEIVE, PeerCompletion::kind)
            .returns(size, PeerCompletion::length)
            .returns(
                kind == Kind.SEND ? OptionalInt.empty() : OptionalInt.of(immediate),
                PeerCompletion::immediate);
      }
      default -> throw new IllegalArgumentException(kind + " moves no message");
    }
    assertThat(Arrays.mismatch(target.fetch(), expected)).as("the first wrong byte").isEqualTo(-1);
  }

  /**
   * Each round adds, swaps, and fails to swap. An atomic that ran twice or not at all spoils the
   * old value that the next one returns.
   */
  void atomics(int rounds) {
    PeerMemory old = requester.peer().register(8);
    PeerMemory region = responder.peer().register(24);
    long value = random.nextLong();
    PeerMemory word = region.slice(8, 8).storeWord(value);
    PeerRequest add = PeerRequest.of(Kind.FETCH_AND_ADD, old, word);
    PeerRequest swap = PeerRequest.of(Kind.COMPARE_AND_SWAP, old, word);
    for (int round = 0; round < rounds; round++) {
      long operand = random.nextLong();
      run(add.withOperands(0, operand), WorkCompletion.Kind.FETCH_AND_ADD);
      assertThat(old.fetchWord()).as("the word before an add").isEqualTo(value);
      value += operand;

      run(swap.withOperands(value, operand), WorkCompletion.Kind.COMPARE_AND_SWAP);
      assertThat(old.fetchWord()).as("the word before a swap").isEqualTo(value);
      value = operand;

      run(swap.withOperands(value ^ 1L << round % 64, 0), WorkCompletion.Kind.COMPARE_AND_SWAP);
      assertThat(old.fetchWord()).as("the word after a swap").isEqualTo(value);
    }
    assertThat(word.fetchWord()).isEqualTo(value);
    assertThat(region.slice(0, 8).fetchWord()).isZero();
    assertThat(region.slice(16, 8).fetchWord()).isZero();
  }

  private boolean isReliable() {
    return requester.type() == QueuePairType.RC;
  }

  private PeerCompletion run(PeerRequest request, WorkCompletion.Kind kind) {
    PeerCompletion completion = requester.expect(requester.post(request), SUCCESS);
    assertThat(completion.kind()).isEqualTo(kind);
    return completion;
  }
}
