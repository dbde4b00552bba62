package io.verbena.qp;

import static io.verbena.verbs.Attribute.MAX_RD_ATOMIC;
import static io.verbena.verbs.Attribute.PATH_MTU;
import static io.verbena.verbs.Attribute.RETRY_COUNT;
import static io.verbena.verbs.Attribute.RNR_RETRY;
import static io.verbena.verbs.Attribute.SQ_PSN;
import static io.verbena.verbs.Attribute.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sim.ScriptedPeer;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.testing.End;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Two Verbenas that are asked for a path MTU which their routes may not carry. */
class PathMtuAgreementTest {
  private static final int SEEDS = 100;
  private static final int SIZE = 9000;
  private static final int TARGET = SIZE;

  /** One fewer than a question has tries. */
  private static final int MOST_LOST_MADS = 7;

  private static final Duration[] PAUSES = {
    Duration.ZERO,
    Duration.ZERO,
    Duration.ofNanos(7000),
    Duration.ofMillis(300),
    Duration.ofMinutes(1)
  };

  private static End end(
      SimulatedNetwork network, int host, QueuePairType type, int carried, int asked) {
    InetAddress address = InetAddress.ofLiteral("192.0.2." + host);
    End end =
        new End(
            network.addDevice(address, Mtu.ofBytes(carried)), type, 2 * SIZE, options -> options);
    end.settings.mtu = Mtu.ofBytes(asked);
    return end;
  }

  @ParameterizedTest
  @CsvSource({
    // What each end carries and asks for, and what they agree on.
    "4096, 4096, 4096, 4096, 4096",
    "1024, 4096, 1024, 4096, 1024",
    "4096, 4096, 1024, 4096, 1024",
    "2048, 4096, 4096, 4096, 2048",
    "4096, 2048, 4096, 2048, 2048",
    "4096, 4096, 512, 4096, 512",
    "512, 1024, 256, 1024, 256",
    "4096, 4096, 2048, 2048, 2048"
  })
  void bothEndsAgreeWhateverTheOrderOfTheirStepsAndWhicheverMadsAreLost(
      int nearCarries, int nearAsks, int farCarries, int farAsks, int agreed) {
    for (QueuePairType type : List.of(QueuePairType.RC, QueuePairType.UC)) {
      for (long seed = 0; seed < SEEDS; seed++) {
        try (SimulatedNetwork network = new SimulatedNetwork(seed)) {
          End near = end(network, 1, type, nearCarries, nearAsks);
          End far = end(network, 2, type, farCarries, farAsks);
          new Scenario(network, seed).run(near, far, agreed);
        } catch (InterruptedException | RuntimeException | AssertionError e) {
          throw new AssertionError("%s, seed %d: %s".formatted(type, seed, e), e);
        }
      }
    }
  }

  private static final class Scenario {
    private final SimulatedNetwork network;
    private final SplittableRandom random;
    private final List<SendRequest.Kind> kinds =
        new ArrayList<>(List.of(SendRequest.Kind.SEND, SendRequest.Kind.WRITE));
    private int madsToLose;
    private int largestPayload;

    Scenario(SimulatedNetwork network, long seed) {
      this.network = network;
      random = new SplittableRandom(seed);
      madsToLose = random.nextInt(MOST_LOST_MADS + 1);
      ScriptedPeer.tap(
          network,
          packet -> {
            largestPayload = Math.max(largestPayload, packet.payloadLength());
            return !ScriptedPeer.isAboutExtensions(packet)
                || random.nextInt(4) == 0
                || madsToLose-- <= 0;
          });
    }

    /** The far end may stay in RTR. Either sends only once its peer is in RTR, as it must. */
    void run(End near, End far, int agreed) throws InterruptedException {
      if (near.qp.type() == QueuePairType.RC) {
        kinds.add(SendRequest.Kind.READ);
      }
      SendRequest.Kind kind = kinds.get(random.nextInt(kinds.size()));
      boolean bothSend = random.nextBoolean();
      byte[] nearData = near.fill(0, SIZE, 1);
      byte[] farData = far.fill(0, SIZE, 2);
      List<End> ends = List.of(near, far);
      List<Queue<Runnable>> steps =
          List.of(stepsOf(near, far, kind, true), stepsOf(far, near, kind, bothSend));
      while (!steps.stream().allMatch(Queue::isEmpty)) {
        int turn = random.nextInt(2);
        boolean wouldSendTooSoon =
            ends.get(turn).qp.state() == QueuePairState.RTS
                && ends.get(1 - turn).qp.state() == QueuePairState.INIT;
        if (!steps.get(turn).isEmpty() && !wouldSendTooSoon) {
          steps.get(turn).remove().run();
          network.sleep(End.pick(random, PAUSES));
        }
      }
      network.sleep(Duration.ofSeconds(3));

      assertArrived(near, far, kind, nearData, farData);
      if (bothSend) {
        assertArrived(far, near, kind, farData, nearData);
      }
      assertThat(largestPayload).isEqualTo(agreed);
      assertThat(ends)
          .allSatisfy(end -> assertThat(end.qp.query(PATH_MTU)).contains(Mtu.ofBytes(agreed)));
    }

    private static Queue<Runnable> stepsOf(
        End end, End peer, SendRequest.Kind kind, boolean sends) {
      end.toInit();
      end.receiveInto(0, TARGET, SIZE);
      Queue<Runnable> steps = new ArrayDeque<>();
      steps.add(() -> end.toRtr(peer.path(), peer.qp.number(), peer.settings.psn));
      if (sends) {
        steps.add(() -> toRts(end));
        steps.add(() -> end.qp.postSend(request(end, peer, kind)));
      }
      return steps;
    }

    private static void toRts(End end) {
      if (end.qp.type() == QueuePairType.UC) {
        end.qp.modify(QueuePairState.RTS, SQ_PSN.is(end.settings.psn));
      } else {
        end.qp.modify(
            QueuePairState.RTS,
            SQ_PSN.is(end.settings.psn),
            TIMEOUT.is(14),
            RETRY_COUNT.is(0),
            RNR_RETRY.is(0),
            MAX_RD_ATOMIC.is(4));
      }
    }

    private static SendRequest request(End end, End peer, SendRequest.Kind kind) {
      return switch (kind) {
        case READ -> end.request(TARGET, SIZE).read(peer.region.address(), peer.region.rkey());
        case WRITE ->
            end.request(0, SIZE).write(peer.region.address() + TARGET, peer.region.rkey());
        default -> end.request(0, SIZE);
      };
    }

    private static void assertArrived(
        End end, End peer, SendRequest.Kind kind, byte[] own, byte[] peers)
        throws InterruptedException {
      end.nextSuccess();
      assertThat(end.qp.failure()).isEmpty();
      if (kind == SendRequest.Kind.READ) {
        assertThat(end.bytes(TARGET, SIZE)).isEqualTo(peers);
      } else {
        assertThat(peer.bytes(TARGET, SIZE)).isEqualTo(own);
      }
    }
  }

  @Test
  void anEndDoesNotGoBelowAPeerThatSendsWithoutWaiting() throws Exception {
    try (SimulatedNetwork network = new SimulatedNetwork(1)) {
      End narrow = end(network, 1, QueuePairType.RC, 512, 1024);
      End usual = end(network, 2, QueuePairType.RC, 1024, 1024);
      End.connect(narrow, usual);
      narrow.qp.postSend(narrow.request(0, 513));

      assertThat(narrow.next().explanation()).contains("Use path_mtu 512 at both ends");
      assertThat(narrow.qp.query(PATH_MTU)).isEqualTo(usual.qp.query(PATH_MTU));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"RC", "UC"})
  void aSilentPeerGetsOnlyWhatTheRouteCarries(QueuePairType type) throws Exception {
    try (ScriptedPeer peer = new ScriptedPeer()) {
      End end = new End(peer.device, type, SIZE, options -> options);
      end.settings.mtu = Mtu.MTU_4096;
      end.connectTo(AddressVector.to(ScriptedPeer.ADDRESS), ScriptedPeer.QPN, 0);
      end.qp.postSend(end.request(0, 1025));
      WorkCompletion failed = end.next();

      assertThat(failed.status()).isEqualTo(CompletionStatus.LOCAL_LENGTH_ERROR);
      assertThat(failed.explanation())
          .contains("a SEND of 1025 bytes", "path_mtu is 4096, the route carries 1024", "to 4192");
      assertThat(peer.heard()).isEmpty();
    }
  }
}
