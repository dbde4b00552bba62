package io.verbena.fabric.udp;

import io.netty.channel.ManualIoEventLoop;
import io.verbena.fabric.cable.DatagramSink;
import io.verbena.fabric.cable.UdpCableTable;
import io.verbena.link.OutboundBatch;
import io.verbena.link.PacketBuffer;
import io.verbena.loop.LoopReceiver;
import io.verbena.verbs.Gid;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.stream.Stream;

/**
 * The socket of a process's cables. Datagrams gather in trains, as {@link OutboundBatch}'s packets
 * do, until they are flushed. One that the kernel has no room for is lost, which credits get over.
 */
abstract class CableSocket implements DatagramSink {
  static final int MAX_TRAINS = OutboundBatch.MAX_TRAINS;
  private static final int CAPACITY = 272 * 1024;

  /** Datagrams to one address, equal in size but for a shorter last one. */
  static final class Train {
    Gid address = Gid.ZERO;
    int udpPort;
    int offset;
    int length;
    int datagramLength;
  }

  private final PacketBuffer buffer = PacketBuffer.allocate(CAPACITY);
  private final Train[] trains =
      Stream.generate(Train::new).limit(MAX_TRAINS).toArray(Train[]::new);
  private int count;
  private int position;

  static CableSocket open(InetSocketAddress address, IoMode io) throws IOException {
    try {
      return io == IoMode.NIO ? new NioCableSocket(address) : new LinuxCableSocket(address);
    } catch (IOException e) {
      throw new BindException(
          "Cannot open UDP port %d on %s for the fabric's cables: %s."
              .formatted(address.getPort(), address.getAddress().getHostAddress(), e.getMessage()));
    }
  }

  @Override
  public PacketBuffer buffer() {
    return buffer;
  }

  @Override
  public int add(Gid address, int udpPort, int length) {
    if (position + length > CAPACITY || count == MAX_TRAINS) {
      flush();
    }
    if (count == 0 || !extendsTrain(trains[count - 1], address, udpPort, length)) {
      Train train = trains[count++];
      train.address = address;
      train.udpPort = udpPort;
      train.offset = position;
      train.length = 0;
      train.datagramLength = length;
    }
    trains[count - 1].length += length;
    position += length;
    return position - length;
  }

  private boolean extendsTrain(Train train, Gid address, int udpPort, int length) {
    return canSendTrains()
        && length <= train.datagramLength
        && train.length % train.datagramLength == 0
        && train.length + length
            <= Math.min(
                OutboundBatch.MAX_TRAIN_BYTES,
                OutboundBatch.MAX_PACKETS_PER_TRAIN * train.datagramLength)
        && udpPort == train.udpPort
        && address.equals(train.address);
  }

  boolean hasUnsent() {
    return count > 0;
  }

  void flush() {
    if (count > 0) {
      send(trains, count);
      count = 0;
      position = 0;
    }
  }

  abstract boolean canSendTrains();

  abstract void send(Train[] trains, int count);

  /** Hands on what has arrived, up to a bound, without blocking. Returns whether anything had. */
  abstract boolean receive(UdpCableTable cables);

  /** As {@link LoopReceiver#awaitPacket}. */
  boolean awaitPacket(long nanos) {
    return false;
  }

  abstract int udpPort();

  /** Joins Netty's loop, on the loop's own thread. */
  abstract void register(ManualIoEventLoop loop);

  abstract void release();

  abstract void close();
}
