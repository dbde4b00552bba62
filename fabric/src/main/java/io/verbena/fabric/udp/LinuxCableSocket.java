package io.verbena.fabric.udp;

import static io.verbena.socket.MmsghdrArray.SLOT_BYTES;
import static io.verbena.socket.MmsghdrArray.SOL_UDP;
import static io.verbena.socket.MmsghdrArray.UDP_GRO;
import static io.verbena.socket.MmsghdrArray.UDP_SEGMENT;

import io.netty.channel.ManualIoEventLoop;
import io.verbena.fabric.cable.UdpCableTable;
import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.linux.Errno;
import io.verbena.loop.EpollHandle;
import io.verbena.socket.IpFamily;
import io.verbena.socket.MmsghdrArray;
import io.verbena.socket.UdpSocket;
import io.verbena.verbs.Gid;
import java.net.InetSocketAddress;
import java.net.SocketException;

/** Moves a fabric's datagrams in whole trains, by UDP GSO and GRO. */
final class LinuxCableSocket extends CableSocket {
  private static final int SLOTS = 4;

  private final UdpSocket socket;
  private final int udpPort;
  private final EpollHandle handle;
  private final MmsghdrArray outgoing = new MmsghdrArray(MAX_TRAINS);
  private final InboundPacket arrival =
      new InboundPacket(PacketBuffer.allocate(SLOTS * SLOT_BYTES));
  private final MmsghdrArray incoming = MmsghdrArray.receivingInto(arrival.buffer(), SLOTS);
  private boolean trains;

  LinuxCableSocket(InetSocketAddress address) throws SocketException {
    Gid gid = Gid.of(address.getAddress());
    socket = new UdpSocket(IpFamily.of(gid));
    socket.setOption(SOL_UDP, UDP_GRO, 1);
    trains = socket.setOption(SOL_UDP, UDP_SEGMENT, 0) == 0;
    udpPort = socket.bind(gid, address.getPort(), 0);
    if (udpPort < 0) {
      socket.close();
      throw new SocketException(
          udpPort == -Errno.EADDRINUSE ? "it is in use" : UdpSocket.explain(-udpPort));
    }
    handle = new EpollHandle(socket.descriptor());
  }

  @Override
  boolean canSendTrains() {
    return trains;
  }

  @Override
  void send(Train[] batch, int count) {
    for (int index = 0; index < count; index++) {
      Train train = batch[index];
      outgoing.setBuffer(index, buffer().address() + train.offset, train.length);
      outgoing.setName(index, train.address, train.udpPort, 0);
      if (train.length > train.datagramLength) {
        outgoing.addControl(index, SOL_UDP, UDP_SEGMENT, train.datagramLength, Short.BYTES);
      }
    }
    for (int index = 0; index < count; ) {
      int sent = socket.send(outgoing, index, count - index);
      // The interface lacks checksum offload, or needs fragments. Single datagrams get through.
      boolean refusesTrains =
          sent == -Errno.EIO || sent == -Errno.EINVAL || sent == -Errno.EMSGSIZE;
      trains &= !(refusesTrains && batch[index].length > batch[index].datagramLength);
      index += sent == -Errno.EINTR ? 0 : Math.max(1, sent);
    }
  }

  @Override
  boolean receive(UdpCableTable cables) {
    int count = socket.receive(incoming, SLOTS);
    for (int slot = 0; slot < count; slot++) {
      int length = incoming.receivedLength(slot);
      int each = incoming.control(slot, SOL_UDP, UDP_GRO, length);
      incoming.readOrigin(slot, 0, arrival);
      incoming.prepareToReceive(slot);
      for (int at = 0; at < length; at += each) {
        cables.receive(arrival, slot * SLOT_BYTES + at, Math.min(each, length - at));
      }
    }
    return count > 0;
  }

  @Override
  public int receiveBufferBytes() {
    return socket.receiveBufferBytes();
  }

  @Override
  boolean awaitPacket(long nanos) {
    socket.awaitReadable(nanos);
    return true;
  }

  @Override
  int udpPort() {
    return udpPort;
  }

  @Override
  void register(ManualIoEventLoop loop) {
    handle.register(loop);
  }

  @Override
  void release() {
    handle.release();
  }

  @Override
  void close() {
    socket.close();
  }
}
