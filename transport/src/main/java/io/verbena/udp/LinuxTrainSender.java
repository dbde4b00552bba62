package io.verbena.udp;

import static io.verbena.socket.MmsghdrArray.SOL_UDP;
import static io.verbena.socket.MmsghdrArray.UDP_SEGMENT;

import io.verbena.engine.EngineCounters;
import io.verbena.host.NeighbourTable;
import io.verbena.link.OutboundBatch;
import io.verbena.link.RoceFraming;
import io.verbena.link.RocePort;
import io.verbena.link.Route;
import io.verbena.linux.Errno;
import io.verbena.loop.NativeTrainKernel;
import io.verbena.socket.IpFamily;
import io.verbena.socket.MmsghdrArray;
import io.verbena.socket.UdpSocket;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/** Sends many trains in one system call. */
final class LinuxTrainSender implements TrainSender {
  /** A socket that only sends needs room for a few ICMP errors, and for no packets. */
  private static final int ERROR_QUEUE_BYTES = 8192;

  private final MmsghdrArray messages = new MmsghdrArray(OutboundBatch.MAX_TRAINS);
  private final UdpSocket socket;
  private final IpFamily family;
  private final int scope;
  private final RoceFraming framing;
  private final Gid source;
  private final RocePort owner;
  private final int udpPort;

  LinuxTrainSender(UdpSocket socket, Gid source, RocePort port, int scope) {
    this.socket = socket;
    this.family = IpFamily.of(source);
    this.scope = scope;
    this.source = source;
    this.owner = port;
    this.udpPort = port.udpPort();
    this.framing = new RoceFraming(source, udpPort, NativeTrainKernel.INSTANCE);
  }

  @Override
  public @Nullable UdpSocket openSource(int port) {
    UdpSocket opened;
    try {
      opened = new UdpSocket(family);
    } catch (SocketException _) {
      return null;
    }
    LinuxRoceSocket.configureSending(opened, family, scope);
    opened.setOption(family.level(), family.receiveErrors(), 1);
    opened.setReceiveBufferBytes(ERROR_QUEUE_BYTES);
    if (opened.bind(source, port, scope) < 0) {
      opened.close();
      return null;
    }
    return opened;
  }

  @Override
  public boolean isUnresolved(Gid neighbour) {
    return NeighbourTable.isUnresolved(scope, neighbour);
  }

  /** A socket with no room drops its train, since waiting would hold up every other peer's. */
  @Override
  public int send(
      OutboundBatch out, int first, int end, @Nullable SourceSocket from, EngineCounters counters) {
    UdpSocket via = from == null ? socket : from.socket();
    int port = from == null ? udpPort : from.port();
    for (int train = first; train < end; train++) {
      framing.seal(out, train, port);
      prepare(train - first, out, out.route(train), out.offset(train), out.length(train));
      if (out.length(train) > out.packetLength(train)) {
        messages.addControl(
            train - first, SOL_UDP, UDP_SEGMENT, out.packetLength(train), Short.BYTES);
      }
    }
    int train = first;
    while (train < end) {
      int sent = via.send(messages, train - first, end - train);
      if ((sent == -Errno.EIO || sent == -Errno.EINVAL) && out.packets(train) > 1) {
        if (sendSingly(via, port, train - first, out, train, counters)) {
          onTrainRefused(out, train, -sent);
        }
        train++;
      } else if (sent < 0 && sent != -Errno.EINTR) {
        out.route(train).sendFailed(UdpSocket.explain(-sent));
        counters.add(Counter.SEND_ERRORS, out.packets(train++));
      }
      for (; sent > 0; sent--) {
        TrainSender.countSent(out, train++, counters);
      }
    }
    return train - first;
  }

  private void prepare(int message, OutboundBatch out, Route route, int offset, int length) {
    messages.setBuffer(message, out.buffer().address() + offset, length);
    messages.setName(message, route.destination(), route.udpPort(), scope);
    if (route.trafficClass() != RoceSocket.USUAL_TRAFFIC_CLASS) {
      messages.addControl(message, family.level(), family.trafficClass(), route.trafficClass(), 4);
    }
    if (route.interfaceIndex() != 0) {
      messages.addInterface(message, source, route.interfaceIndex());
    }
    if (route.hopLimit() != IpFamily.DEFAULT_HOP_LIMIT) {
      messages.addControl(message, family.level(), family.hops(), route.hopLimit(), 4);
    }
  }

  /**
   * Older kernels refuse any train on an interface with no checksum offload, or through IPsec, with
   * EIO. Those before 5.16 refuse one of 64 packets with EINVAL.
   */
  private void onTrainRefused(OutboundBatch out, int train, int errno) {
    if (errno == Errno.EINVAL && out.packets(train) >= OutboundBatch.MAX_PACKETS_PER_TRAIN) {
      out.limitTrains(out.packets(train) - 1);
      owner.addCaveat(
          "This kernel refuses the longest trains of packets, so they are made shorter.");
    } else {
      owner.stopTrainsTo(
          out.route(train).destination(), "this kernel refuses trains on their route");
    }
  }

  /** Returns whether the kernel took every packet. */
  private boolean sendSingly(
      UdpSocket via, int port, int message, OutboundBatch out, int train, EngineCounters counters) {
    boolean all = true;
    Route route = out.route(train);
    int end = out.offset(train) + out.length(train);
    for (int at = out.offset(train); at < end; at += out.packetLength(train)) {
      int length = Math.min(out.packetLength(train), end - at);
      framing.seal(out, route, port, at, length, length);
      prepare(message, out, route, at, length);
      int sent = via.send(messages, message, 1);
      if (sent < 0) {
        all = false;
        route.sendFailed(UdpSocket.explain(-sent));
      }
      counters.increment(sent > 0 ? Counter.PACKETS_SENT : Counter.SEND_ERRORS);
      counters.add(Counter.BYTES_SENT, sent > 0 ? length : 0);
    }
    return all;
  }
}
