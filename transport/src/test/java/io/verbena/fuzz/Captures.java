package io.verbena.fuzz;

import io.verbena.packet.crc.Icrc;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.DeviceOptions;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** Wraps packets in frames of each encapsulation, and frames in a pcap file, mostly rightly. */
final class Captures {
  private static final int ETHERNET = 1;
  private static final int ERF = 197;
  private static final short UDP_PORT = DeviceOptions.ROCE_V2_PORT;

  private Captures() {}

  static byte[] file(Input input, Supplier<byte[]> packets) {
    boolean erf = input.flag();
    ByteBuffer file = ByteBuffer.allocate(1 << 14);
    file.order(input.flag() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    file.putInt(input.oneOf(0xA1B2C3D4, 0xA1B23C4D)).putShort((short) 2).position(20);
    file.putInt(input.mostlyInt(erf ? ERF : ETHERNET));
    for (int count = 1 + input.below(3); count > 0; count--) {
      Encapsulation encapsulation = input.pick(List.of(Encapsulation.values()));
      byte[] frame = frame(input, encapsulation, packets.get());
      byte[] record = spoil(input, erf ? erf(encapsulation, frame) : frame);
      file.putInt(input.mostlyInt(0)).putInt(input.mostlyInt(0));
      file.putInt(input.mostlyInt(record.length)).putInt(input.mostlyInt(frame.length)).put(record);
    }
    return spoil(input, written(file));
  }

  private static byte[] spoil(Input input, byte[] bytes) {
    if (input.below(4) == 3) {
      input.damage(bytes, Math.min(bytes.length, 100));
    }
    return input.rarely() ? Arrays.copyOf(bytes, input.below(bytes.length + 1)) : bytes;
  }

  private static byte[] erf(Encapsulation encapsulation, byte[] frame) {
    boolean infiniband = encapsulation == Encapsulation.INFINIBAND;
    ByteBuffer record = ByteBuffer.allocate((infiniband ? 16 : 18) + frame.length);
    record.put(8, (byte) (infiniband ? 21 : 2)).putShort(14, (short) frame.length);
    return record.put(record.limit() - frame.length, frame).array();
  }

  private static byte[] frame(Input input, Encapsulation encapsulation, byte[] packet) {
    ByteBuffer frame = ByteBuffer.allocate(packet.length + 100);
    if (encapsulation != Encapsulation.INFINIBAND) {
      frame.position(12);
      for (int tags = input.below(3); tags > 0; tags--) {
        frame.putInt(0x8100_0001);
      }
    }
    int route = encapsulation == Encapsulation.INFINIBAND ? 0 : frame.position() + 2;
    int udpLength = 8 + packet.length;
    switch (encapsulation) {
      case INFINIBAND -> {
        boolean global = input.flag();
        int words = (Lrh.LENGTH + (global ? Grh.LENGTH : 0) + packet.length) / 4;
        frame.putInt((global ? Lrh.NEXT_GRH : Lrh.NEXT_BTH) << 16);
        frame.putInt(input.mostlyInt(words) << 16);
        if (global) {
          grh(frame, input.mostlyInt(packet.length), Grh.NEXT_BTH);
        }
      }
      case ROCE_V1 ->
          grh(frame.putShort((short) 0x8915), input.mostlyInt(packet.length), Grh.NEXT_BTH);
      case ROCE_V2_IPV4 -> {
        udpLength = input.mostlyInt(udpLength);
        int options = input.oneOf(0, 0, 1, 10);
        frame.putShort((short) 0x0800).put((byte) (0x45 + options)).put((byte) 0);
        frame.putShort((short) (20 + 4 * options + udpLength)).putInt(0x4000).putInt(0x4011_0000);
        udp(frame.position(route + 20 + 4 * options), udpLength);
      }
      case ROCE_V2_IPV6 -> {
        udpLength = input.mostlyInt(udpLength);
        grh(frame.putShort((short) 0x86DD), udpLength, 17);
        udp(frame, udpLength);
      }
    }
    frame.put(packet);
    if (packet.length >= Packet.MIN_LENGTH) {
      Icrc.seal(encapsulation, frame, route, frame.position() - route);
    }
    if (encapsulation == Encapsulation.INFINIBAND) {
      frame.putShort((short) 0);
      Vcrc.seal(frame, 0, frame.position());
    }
    return written(frame);
  }

  private static void grh(ByteBuffer frame, int length, int nextHeader) {
    frame.putInt(Grh.VERSION << 28).putShort((short) length).put((byte) nextHeader);
    frame.put(new byte[33]);
  }

  private static void udp(ByteBuffer frame, int length) {
    frame.putShort(UDP_PORT).putShort(UDP_PORT).putInt(length << 16);
  }

  private static byte[] written(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.position()];
    buffer.get(0, bytes);
    return bytes;
  }
}
