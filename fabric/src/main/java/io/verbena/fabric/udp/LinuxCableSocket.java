package io.verbena.fabric.udp;

import io.netty.channel.ManualIoEventLoop;
import io.verbena.fabric.cable.UdpCableTable;
import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.loop.EpollHandle;
import io.verbena.socket.IpFamily;
import io.verbena.socket.MmsghdrArray;
import io.verbena.socket.UdpSyscalls;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Train;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;

/** Moves a fabric's datagrams in whole trains, by UDP GSO and GRO. */
final class LinuxCableSocket extends CableSocket {
  private static final int SLOTS = 4;
  private static final int SLOT_BYTES = 1 << 16;

  private final UdpSyscalls libc;
  private final UdpSyscalls napping = new UdpSyscalls();
  private final int fd;
  private final int udpPort;
  private final EpollHandle handle;
  private final MmsghdrArray incoming = new MmsghdrArray(SLOTS);
  private final MmsghdrArray outgoing = new MmsghdrArray(MAX_TRAINS);
  private final InboundPacket arrival =
      new InboundPacket(PacketBuffer.allocate(SLOTS * SLOT_BYTES));
  private boolean trains;

  static LinuxCableSocket open(InetSocketAddress address) throws IOException {
    UdpSyscalls libc = new UdpSyscalls();
    Gid gid = Gid.of(address.getAddress());
    int fd = libc.socket(IpFamily.of(gid).domain());
    if (fd < 0) {
      throw new SocketException(UdpSyscalls.explain(-fd));
    }
    try {
      return new LinuxCableSocket(libc, fd, gid, address.getPort());
    } catch (IOException e) {
      libc.close(fd);
      throw e;
    }
  }

  private LinuxCableSocket(UdpSyscalls libc, int fd, Gid address, int port) throws IOException {
    this.libc = libc;
    this.fd = fd;
    libc.setOption(fd, UdpSyscalls.SOL_SOCKET, UdpSyscalls.SO_RCVBUF, UdpSyscalls.BUFFER_BYTES);
    libc.setOption(fd, UdpSyscalls.SOL_SOCKET, UdpSyscalls.SO_SNDBUF, UdpSyscalls.BUFFER_BYTES);
    libc.setOption(fd, MmsghdrArray.SOL_UDP, MmsghdrArray.UDP_GRO, 1);
    trains = libc.setOption(fd, MmsghdrArray.SOL_UDP, MmsghdrArray.UDP_SEGMENT, 0) == 0;
    incoming.setName(0, address, port, 0);
    int result = libc.bind(fd, incoming.nameAddress(0), incoming.nameLength(0));
    if (result < 0) {
      throw new SocketException(
          result == -UdpSyscalls.EADDRINUSE ? "it is in use" : UdpSyscalls.explain(-result));
    }
    libc.getsockname(fd, incoming.nameAddress(0), incoming.nameLength(0));
    udpPort = incoming.port(0);
    for (int slot = 0; slot < SLOTS; slot++) {
      incoming.setBuffer(slot, arrival.buffer().address() + (long) slot * SLOT_BYTES, SLOT_BYTES);
      incoming.prepareToReceive(slot);
    }
    handle = new EpollHandle(fd);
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
        outgoing.addControl(
            index,
            MmsghdrArray.SOL_UDP,
            MmsghdrArray.UDP_SEGMENT,
            train.datagramLength,
            Short.BYTES);
      }
    }
    for (int index = 0; index < count; ) {
      int sent = libc.sendmmsg(fd, outgoing.address(index), count - index);
      // The interface lacks checksum offload, or needs fragments. Single datagrams get through.
      boolean refusesTrains =
          sent == -UdpSyscalls.EIO || sent == -UdpSyscalls.EINVAL || sent == -UdpSyscalls.EMSGSIZE;
      trains &= !(refusesTrains && batch[index].length > batch[index].datagramLength);
      index += sent == -UdpSyscalls.EINTR ? 0 : Math.max(1, sent);
    }
  }

  @Override
  boolean receive(UdpCableTable cables) {
    int count = libc.recvmmsg(fd, incoming.address(0), SLOTS);
    for (int slot = 0; slot < count; slot++) {
      int length = incoming.receivedLength(slot);
      int each = incoming.control(slot, MmsghdrArray.SOL_UDP, MmsghdrArray.UDP_GRO, length);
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
    return libc.getOption(fd, UdpSyscalls.SOL_SOCKET, UdpSyscalls.SO_RCVBUF);
  }

  @Override
  boolean awaitPacket(long nanos) {
    napping.awaitReadable(fd, nanos);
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
    libc.close(fd);
  }
}
