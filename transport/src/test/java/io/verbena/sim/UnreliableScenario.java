package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * One seed's history of UC, UD or multicast. Under faults a message may be lost or repeated, but
 * whatever completes is one whole message that was sent. On a healed network all arrive, in order.
 */
final class UnreliableScenario {
  private static final int MESSAGES = 60;
  private static final int LONGEST = 4096;
  private static final int SLOT = 40 + LONGEST;
  private static final int DEPTH = 8;

  private final World world;
  private final SplittableRandom random;
  private final QueuePairType type;
  private final Gid group;
  private final Mtu mtu;
  private final List<byte[]> sent = new ArrayList<>();
  private End from;
  private End to;

  UnreliableScenario(World world) {
    this.world = world;
    random = world.random;
    type = random.nextBoolean() ? QueuePairType.UC : QueuePairType.UD;
    boolean multicast = type == QueuePairType.UD && random.nextBoolean();
    group = multicast ? Gid.of(InetAddress.ofLiteral(world.ipv6 ? "ff0e::1" : "239.1.1.1")) : null;
    mtu = End.pick(random, Mtu.values());
  }

  void run() throws Exception {
    connect();
    world.unleash(0.2, 500_000);
    while (sent.size() < MESSAGES - 20) {
      post();
      if (random.nextInt(40) == 0) {
        world.interrupt(to);
        to.qp.close();
        connect();
      }
      world.passAWhile();
      collect();
    }
    world.network.heal();
    world.network.sleep(Duration.ofMillis(1));
    collect();
    while (sent.size() < MESSAGES) {
      boolean completes = post();
      int number = sent.size() - 1;
      world.network.sleep(world.delay.multipliedBy(2));
      assertThat(collect()).isEqualTo(completes ? List.of(number) : List.of());
      assertThat(completes || holds(target(number), number)).as("a WRITE").isTrue();
    }
  }

  private void connect() {
    from = new End(world.near, type, LONGEST, options -> options);
    to = new End(world.far, type, (long) (DEPTH + MESSAGES) * SLOT, options -> options);
    from.settings.psn = world.firstPsn();
    from.settings.mtu = mtu;
    to.settings.mtu = mtu;
    End.connect(from, to);
    IntStream.range(0, DEPTH).forEach(slot -> to.receiveInto(slot, (long) slot * SLOT, SLOT));
    if (group != null) {
      to.qp.attachMulticast(group);
    }
  }

  private static long target(int number) {
    return (long) (DEPTH + number) * SLOT;
  }

  /** Posts a message whose first byte is its number. Returns whether it uses a receive. */
  private boolean post() throws InterruptedException {
    int number = sent.size();
    byte[] data = End.noise(random.nextInt(1, random.nextBoolean() ? 256 : LONGEST + 1), number);
    data[0] = (byte) number;
    sent.add(data);
    Lists.store(List.of(from.region.slice(0, data.length)), data);
    SendRequest request = from.request(0, data.length);
    long address = to.region.address() + target(number);
    switch (random.nextInt(type == QueuePairType.UC ? 4 : 2)) {
      case 0 -> request.send();
      case 1 -> request.sendWithImmediate(number);
      case 2 -> request.writeWithImmediate(address, to.region.rkey(), number);
      default -> request.write(address, to.region.rkey());
    }
    if (type == QueuePairType.UD) {
      AddressHandle path =
          from.device
              .defaultDomain()
              .createAddressHandle(group == null ? to.path() : AddressVector.to(group));
      request.to(path, group == null ? to.qp.number() : QueuePair.MULTICAST, to.settings.qkey);
    }
    from.qp.postSend(request);
    from.nextSuccess();
    return request.kind() != SendRequest.Kind.WRITE;
  }

  /** Checks what has completed, and returns the numbers of its messages. */
  private List<Integer> collect() {
    List<Integer> numbers = new ArrayList<>();
    int header = type == QueuePairType.UD ? 40 : 0;
    for (WorkCompletion done = WorkCompletion.create(); to.cq.poll(done); ) {
      assertThat(done.status()).isEqualTo(CompletionStatus.SUCCESS);
      boolean send = done.kind() == WorkCompletion.Kind.RECEIVE;
      long at = send ? done.id() * SLOT + header : target(done.immediate());
      int number = done.hasImmediate() ? done.immediate() : to.bytes(at, 1)[0];
      assertThat(done.length()).isEqualTo(header + sent.get(number).length);
      assertThat(holds(at, number)).as("message %d, whole", number).isTrue();
      numbers.add(number);
      to.receiveInto(done.id(), done.id() * SLOT, SLOT);
    }
    return numbers;
  }

  private boolean holds(long at, int number) {
    return Arrays.equals(to.bytes(at, sent.get(number).length), sent.get(number));
  }
}
