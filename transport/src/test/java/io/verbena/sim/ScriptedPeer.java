package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.VendorMad;
import io.verbena.testing.End;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A peer that is only the test: it sends hand-made packets to a device on a simulated network, and
 * keeps what the device sends back.
 */
public final class ScriptedPeer implements AutoCloseable {
  public static final Gid ADDRESS = Gid.of(InetAddress.ofLiteral("192.0.2.99"));
  public static final int QPN = 0x777;

  private static final int PORT = DeviceOptions.ROCE_V2_PORT;

  public final SimulatedNetwork network = new SimulatedNetwork(1);
  public final Device device = network.addDevice();

  /** Where the next packets claim to be from. */
  public Gid source = ADDRESS;

  public int trafficClass;

  /** The device's MADs about extensions, which {@link #take} leaves out. */
  public final List<Packet> questions = new ArrayList<>();

  private final List<Packet> seen = new ArrayList<>();

  public ScriptedPeer() {
    tap(network, packet -> isAboutExtensions(packet) ? questions.add(packet) : seen.add(packet));
  }

  /** Whether a packet is part of the exchange that every RC queue pair starts by itself. */
  public static boolean isAboutExtensions(Packet packet) {
    return packet.bth().destinationQp() == Mad.GSI_QP
        && packet.payloadLength() == Mad.LENGTH
        && madOf(packet).get(Mad.MGMT_CLASS) == VendorMad.VERBENA_CLASS;
  }

  public static Mad madOf(Packet packet) {
    return Mad.read(packet.buffer(), packet.payloadOffset());
  }

  /** Shows every packet of a network to {@code watcher}. */
  public static void watch(SimulatedNetwork network, Consumer<Packet> watcher) {
    tap(
        network,
        packet -> {
          watcher.accept(packet);
          return true;
        });
  }

  /** Shows every packet of a network to {@code keep}. One that it refuses is lost. */
  public static void tap(SimulatedNetwork network, Predicate<Packet> keep) {
    network.link().filter =
        datagram -> {
          Packet packet = new Packet();
          assertThat(packet.parse(ByteBuffer.wrap(datagram.bytes()), 0, datagram.bytes().length))
              .isNull();
          return keep.test(packet);
        };
  }

  /** A packet that asks for an ACK, with zeros in its extended headers. */
  public static Packet packet(
      TransportService service, Operation operation, int qpn, int psn, byte[] payload) {
    Opcode opcode = Opcode.of(service, operation);
    ByteBuffer bytes = ByteBuffer.allocate(Packet.length(opcode, payload.length));
    Packet packet =
        new Packet()
            .start(
                bytes,
                0,
                opcode,
                payload.length,
                Bth.ACK_REQUEST,
                Bth.DEFAULT_PKEY,
                qpn,
                psn & Psn.MASK);
    bytes.put(packet.payloadOffset(), payload);
    return packet;
  }

  public static byte[] payloadOf(Packet packet) {
    byte[] payload = new byte[packet.payloadLength()];
    packet.buffer().get(packet.payloadOffset(), payload);
    return payload;
  }

  /** Sends packets that arrive together. */
  public void send(Packet... packets) throws InterruptedException {
    for (Packet packet : packets) {
      inject(seal(packet.buffer().array()));
    }
    settle();
  }

  public void sendMad(Mad mad) throws InterruptedException {
    Packet packet =
        packet(TransportService.UD, Operation.SEND_ONLY, Mad.GSI_QP, 0, new byte[Mad.LENGTH]);
    packet.deth().set(Mad.GSI_QKEY, Mad.GSI_QP);
    mad.write(packet.buffer(), packet.payloadOffset());
    send(packet);
  }

  /** Gives bytes a right ICRC, whatever else is wrong with them. */
  public byte[] seal(byte[] bytes) {
    Gid to = End.gidOf(device);
    UdpIcrc icrc = new UdpIcrc();
    icrc.path(source.high(), source.low(), PORT, to.high(), to.low(), PORT);
    icrc.seal(ByteBuffer.wrap(bytes), 0, bytes.length, 0);
    return bytes;
  }

  public void inject(byte[] bytes) {
    network
        .link()
        .inject(
            new SimulatedLink.Datagram(
                source, End.gidOf(device), trafficClass, 64, bytes.clone(), null),
            End.gidOf(device),
            1);
  }

  /** Lets 50 µs pass: enough for answers, and too little for any timeout. */
  public void settle() throws InterruptedException {
    network.sleep(Duration.ofNanos(50_000));
  }

  /** What the device has sent since the last call. */
  public List<Packet> take() {
    List<Packet> taken = List.copyOf(seen);
    seen.clear();
    return taken;
  }

  /** The same, each as "OPERATION psn", or for an acknowledgement as "ACK psn" and so on. */
  public List<String> heard() {
    return take().stream().map(ScriptedPeer::describe).toList();
  }

  private static String describe(Packet packet) {
    String name = packet.operation().name();
    if (packet.operation() == Operation.ACKNOWLEDGE) {
      int syndrome = packet.aeth().syndrome();
      name =
          switch (syndrome >> 5) {
            case 0 -> "ACK";
            case 1 -> "RNR";
            default ->
                List.of("NAK_SEQUENCE", "NAK_INVALID", "NAK_ACCESS", "NAK_OPERATIONAL")
                    .get(syndrome & 0x1F);
          };
    }
    return name + " " + packet.bth().psn();
  }

  @Override
  public void close() {
    network.close();
  }
}
