package io.verbena.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.mad.MadService;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.sim.ScriptedPeer;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.testing.End;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.VerbsException;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * One input's world: a device, the peer that the input plays, and a bystander on a second device.
 * Nothing outlives it, so an input fails or passes by itself.
 */
final class Scene implements AutoCloseable {
  static final AddressVector PEER = AddressVector.to(ScriptedPeer.ADDRESS);

  private static final Gid STRANGER = Gid.of(InetAddress.ofLiteral("192.0.2.98"));
  private static final List<Duration> PAUSES =
      LongStream.of(10, 100, 1_000, 20_000, 100_000, 600_000, 5_000_000, 11_000_000, 70_000_000)
          .mapToObj(micros -> Duration.ofNanos(1000 * micros))
          .toList();

  /** Far more than the steps of one input can rightly cause. */
  private static final int MAX_PACKETS = 200_000;

  private final ScriptedPeer peer = new ScriptedPeer();
  final Device device = peer.device;
  final Device other = peer.network.addDevice();

  private final Input input;
  private final End near = bystander(device);
  private final End far = bystander(other);
  private Consumer<Packet> listener = _ -> {};
  private int packets;
  private int blockedCalls;

  Scene(Input input) throws InterruptedException {
    this.input = input;
    ScriptedPeer.tap(
        peer.network,
        packet -> {
          check(++packets < MAX_PACKETS, "The device does not stop sending.");
          listener.accept(packet);
          return true;
        });
    End.connect(near, far);
    peer.settle();
  }

  private static End bystander(Device device) {
    return new End(
        device,
        64,
        device.createCompletionQueue(4),
        cq ->
            device
                .defaultDomain()
                .createQueuePair(QueuePairOptions.rc(cq, cq).sendDepth(1).receiveDepth(1)));
  }

  /** Cheaper than AssertJ, for what is checked on each packet. */
  static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }

  /** Shows {@code listener} what the device sends, until {@link #finish}. */
  void onPacket(Consumer<Packet> listener) {
    this.listener = listener;
  }

  void onMad(Consumer<Mad> listener) {
    onPacket(
        packet -> {
          if (packet.opcode().service() == TransportService.UD
              && packet.payloadLength() == Mad.LENGTH) {
            listener.accept(ScriptedPeer.madOf(packet));
          }
        });
  }

  /** Sends a packet with a right ICRC, though the input may spoil its headers, size or source. */
  void send(Packet packet) throws InterruptedException {
    byte[] bytes = packet.buffer().array();
    int fate = input.u8();
    if (fate >= 248) {
      input.damage(bytes, packet.payloadOffset());
    } else if (fate == 247) {
      bytes = Arrays.copyOf(bytes, Math.max(16, bytes.length + 4 * (input.below(17) - 8)));
    }
    peer.source = fate == 246 ? STRANGER : ScriptedPeer.ADDRESS;
    peer.inject(peer.seal(bytes));
    // Otherwise it arrives together with the next, or after the program's next call.
    if (fate % 4 != 3) {
      peer.settle();
    }
  }

  void send(Mad mad) throws InterruptedException {
    int own = MadService.queuePairOf(mad.get(Mad.MGMT_CLASS));
    Packet packet =
        ScriptedPeer.packet(TransportService.UD, Operation.SEND_ONLY, own, 0, new byte[Mad.LENGTH]);
    packet.deth().set(Mad.GSI_QKEY, own);
    mad.write(packet.buffer(), packet.payloadOffset());
    send(packet);
  }

  void pause() throws InterruptedException {
    peer.network.sleep(input.pick(PAUSES));
  }

  /** Makes a call of the program's. It may be refused, or fail, only in the documented ways. */
  static boolean attempt(SimulatedNetwork.Task call) {
    try {
      call.run();
      return true;
    } catch (VerbsException | IOException _) {
      return false;
    } catch (Exception e) {
      throw new AssertionError("A call threw what it does not document.", e);
    }
  }

  /** Starts a call that blocks. It must not read the input, and must return by {@link #finish}. */
  void start(SimulatedNetwork.Task call) throws InterruptedException {
    blockedCalls++;
    peer.network.fork(
        () -> {
          attempt(call);
          blockedCalls--;
        });
    peer.settle();
  }

  /** With the peer silent, every call returns, the device falls silent, and the bystander works. */
  void finish() throws InterruptedException {
    peer.network.sleep(Duration.ofDays(1));
    assertThat(blockedCalls).as("calls that never return").isZero();
    int before = packets;
    peer.network.sleep(Duration.ofDays(1));
    assertThat(packets).as("packets sent, a day after the peer's last").isEqualTo(before);

    listener = _ -> {};
    check(Arrays.equals(near.bytes(0, 64), new byte[64]), "The bystander's memory changed.");
    byte[] sent = far.fill(0, 64, 1);
    near.receiveInto(1, 0, 64);
    far.qp.postSend(far.request(0, 64));
    check(near.next().status() == CompletionStatus.SUCCESS, "The bystander's receive failed.");
    check(far.next().status() == CompletionStatus.SUCCESS, "The bystander's SEND failed.");
    check(Arrays.equals(near.bytes(0, 64), sent), "The bystander got the wrong bytes.");
  }

  /** The way from {@link #other} to {@link #device}. */
  AddressVector pathToDevice() {
    return near.path();
  }

  @Override
  public void close() {
    peer.close();
  }
}
