package io.verbena.fuzz;

import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.link.RoceFraming;
import io.verbena.packet.capture.CaptureException;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.FrameDecoder;
import io.verbena.packet.capture.PcapReader;
import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Fuzzes the packet parser, the framing of trains, and the reader and decoder of captures. */
public final class PacketTarget {
  private static final int PORT = DeviceOptions.ROCE_V2_PORT;
  private static final List<Gid> ADDRESSES =
      Stream.of("192.0.2.1", "2001:db8::1").map(InetAddress::ofLiteral).map(Gid::of).toList();

  /** Shared to save a direct buffer for each input, which writes all that it reads of it. */
  private static final PacketBuffer TRAIN = PacketBuffer.allocate(1 << 15);

  private PacketTarget() {}

  public static void fuzzerTestOneInput(byte[] bytes) throws IOException {
    Input input = new Input(bytes);
    switch (input.below(4)) {
      case 0 -> parse(packet(input));
      case 1 -> split(input);
      case 2 -> read(Captures.file(input, () -> packet(input)));
      default -> read(input.bytes(Math.max(0, bytes.length - 1)));
    }
  }

  /** Headers from the input, and mostly a length that suits the opcode. */
  private static byte[] packet(Input input) {
    int code = input.u8();
    Opcode opcode = Opcode.of(code);
    int headers = opcode == null ? Bth.LENGTH : opcode.headerLength();
    int payload = input.oneOf(0, 4, 256, Packet.MAX_PAYLOAD);
    int length = Math.clamp(input.mostly(headers + payload + Packet.ICRC_LENGTH), 0, 4200);
    byte[] bytes = input.bytes(headers);
    bytes[0] = (byte) code;
    bytes[1] &= (byte) (input.rarely() ? 0xFF : 0xF0);
    return Arrays.copyOf(bytes, length);
  }

  private static void parse(byte[] bytes) {
    Packet packet = new Packet();
    if (packet.parse(ByteBuffer.wrap(bytes), 0, bytes.length) == null) {
      Scene.check(packet.length() == bytes.length, "A packet's parts do not add up to it.");
      checkRebuilds(packet);
    }
  }

  /** The builder puts the same fields in the same places, and all lie within the buffer. */
  private static void checkRebuilds(Packet packet) {
    Scene.check(
        packet.offset() + packet.length() <= packet.buffer().limit(),
        "A packet passes its buffer.");
    Bth bth = packet.bth();
    ByteBuffer copy = ByteBuffer.allocate(packet.length());
    new Packet()
        .start(
            copy,
            0,
            packet.opcode(),
            packet.payloadLength(),
            bth.flags(),
            bth.pkey(),
            bth.destinationQp(),
            bth.psn());
    Packet again = new Packet();
    Scene.check(
        again.parse(copy, 0, copy.limit()) == null
            && again.opcode().equals(packet.opcode())
            && again.payloadLength() == packet.payloadLength()
            && again.bth().flags() == bth.flags()
            && again.bth().pkey() == bth.pkey()
            && again.bth().destinationQp() == bth.destinationQp()
            && again.bth().psn() == bth.psn(),
        "A packet that is built again parses differently.");
  }

  /** Counts what becomes of a train's packets. */
  private static final class Tally implements RoceFraming.Sink {
    long delivered;
    long dropped;
    long received;

    @Override
    public void receive(InboundPacket arrival) {
      checkRebuilds(arrival.packet());
      delivered++;
    }

    @Override
    public void endOfTrain() {
      Scene.check(delivered + dropped > 0, "A datagram left no trace.");
    }

    @Override
    public void count(Counter counter, long amount) {
      dropped += counter.name().startsWith("DROPPED") ? amount : 0;
      received += counter == Counter.PACKETS_RECEIVED ? amount : 0;
    }
  }

  private static void split(Input input) {
    Gid address = input.pick(ADDRESSES);
    UdpIcrc icrc = new UdpIcrc();
    icrc.path(address.high(), address.low(), PORT, address.high(), address.low(), PORT);
    byte[] bytes = packet(input);
    int count = 1 + input.below(4);
    int firstId = input.mostlyInt(0);
    int sound = 0;
    for (int index = 0; index < count; index++) {
      if (bytes.length >= Packet.MIN_LENGTH && bytes.length <= Packet.MAX_LENGTH) {
        icrc.seal(ByteBuffer.wrap(bytes), 0, bytes.length, (firstId + index) & 0xFFFF);
      }
      if (input.rarely()) {
        input.damage(bytes, bytes.length);
      } else if (new Packet().parse(ByteBuffer.wrap(bytes), 0, bytes.length) == null) {
        sound++;
      }
      TRAIN.bytes().put(index * bytes.length, bytes);
    }
    int whole = count * bytes.length;
    int length = Math.clamp(input.mostly(whole), 0, whole);
    int size = Math.clamp(input.mostly(bytes.length), 1, 1 << 16);
    InboundPacket arrival = new InboundPacket(TRAIN);
    arrival.origin(0, address.high(), address.low(), PORT);
    Tally tally = new Tally();
    new RoceFraming(address, PORT, null).split(arrival, 0, length, size, tally);
    Scene.check(tally.received == Math.max(1, Math.ceilDiv(length, size)), "Packets miscounted.");
    Scene.check(tally.delivered + tally.dropped == tally.received, "A drop was not counted.");
    Scene.check(
        length != whole || size != bytes.length || tally.delivered >= sound,
        "A sound packet was dropped.");
  }

  private static void read(byte[] file) throws IOException {
    try (PcapReader reader = new PcapReader(new ByteArrayInputStream(file), "input")) {
      for (CapturedFrame frame = reader.next(); frame != null; frame = reader.next()) {
        Scene.check(frame.number() <= file.length, "The reader does not advance.");
        if (FrameDecoder.decode(frame) instanceof DecodedFrame.Transport transport) {
          checkRebuilds(transport.packet());
        }
      }
    } catch (CaptureException e) {
      Scene.check(e.offset() >= 0 && e.offset() <= file.length, "An error points past the file.");
    }
  }
}
