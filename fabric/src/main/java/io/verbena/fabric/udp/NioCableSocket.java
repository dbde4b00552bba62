package io.verbena.fabric.udp;

import io.netty.channel.IoRegistration;
import io.netty.channel.ManualIoEventLoop;
import io.verbena.fabric.cable.UdpCableTable;
import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.loop.NettyLoop;
import io.verbena.socket.UdpSocket;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Train;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import org.jspecify.annotations.Nullable;

/** Moves a fabric's datagrams one by one, on any platform. */
final class NioCableSocket extends CableSocket {
  private static final int DATAGRAMS_PER_RECEIVE = 64;

  private final DatagramChannel channel = DatagramChannel.open();
  private final InboundPacket inbound = new InboundPacket(PacketBuffer.allocate(1 << 16));
  private final int receiveBufferBytes;
  private @Nullable IoRegistration registration;

  NioCableSocket(InetSocketAddress address) throws IOException {
    try {
      channel.setOption(StandardSocketOptions.SO_RCVBUF, UdpSocket.BUFFER_BYTES);
      channel.setOption(StandardSocketOptions.SO_SNDBUF, UdpSocket.BUFFER_BYTES);
      channel.bind(address).configureBlocking(false);
      receiveBufferBytes = channel.getOption(StandardSocketOptions.SO_RCVBUF);
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  @Override
  boolean canSendTrains() {
    return false;
  }

  @Override
  void send(Train[] batch, int count) {
    for (int index = 0; index < count; index++) {
      Train train = batch[index];
      try {
        channel.send(
            buffer().bytes().slice(train.offset, train.length),
            new InetSocketAddress(train.address.toAddress(), train.udpPort));
      } catch (IOException _) {
        // The far end counts it as lost, or the link goes down.
      }
    }
  }

  @Override
  boolean receive(UdpCableTable cables) {
    ByteBuffer bytes = inbound.buffer().bytes();
    int count = 0;
    try {
      for (;
          count < DATAGRAMS_PER_RECEIVE
              && channel.receive(bytes.clear()) instanceof InetSocketAddress from;
          count++) {
        Gid source = Gid.of(from.getAddress());
        inbound.origin(0, source.high(), source.low(), from.getPort());
        cables.receive(inbound, 0, bytes.position());
      }
    } catch (IOException _) {
      // Some platforms report an earlier datagram's ICMP error here.
    }
    return count > 0;
  }

  @Override
  public int receiveBufferBytes() {
    return receiveBufferBytes;
  }

  @Override
  int udpPort() {
    return channel.socket().getLocalPort();
  }

  @Override
  void register(ManualIoEventLoop loop) {
    registration = NettyLoop.watch(channel, loop);
  }

  @Override
  void release() {
    if (registration != null) {
      registration.cancel();
    }
  }

  @Override
  void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
