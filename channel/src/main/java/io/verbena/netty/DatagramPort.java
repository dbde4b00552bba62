package io.verbena.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.socket.DatagramChannelConfig;
import io.verbena.netty.RegisteredPool.Block;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.ServiceListener;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A UD queue pair behind a port number. Peers find it by a look-up (SIDR). A datagram's immediate
 * has the source port in its high half and the destination port in its low half.
 */
final class DatagramPort extends PolledQueuePair {
  private static final int RECEIVES = 256;

  /** Each receive starts with the room for a GRH. */
  private static final int HEADER_BYTES = 40;

  /** A datagram that has come. Its block is posted again when the channel has taken it. */
  record Received(Block block, int length, InetSocketAddress sender, InetSocketAddress recipient) {
    ByteBuffer payload() {
      return block.bytes().clear().position(HEADER_BYTES).limit(HEADER_BYTES + length);
    }
  }

  final DatagramPeers peers;

  private final InetSocketAddress local;
  private final ServiceListener listener;
  private final DatagramChannelConfig config;
  private final int mtu;
  private final ReceiveRequest request = new ReceiveRequest().id(RECEIVE);
  private final ArrayDeque<Block> posted = new ArrayDeque<>();
  private final ArrayDeque<Received> unread = new ArrayDeque<>();

  private DatagramPort(
      Device device, InetAddress address, ServiceListener listener, DatagramChannelConfig config) {
    super(device, QueuePairType.UD, RECEIVES);
    this.local = new InetSocketAddress(address, listener.port());
    this.listener = listener;
    this.config = config;
    mtu = device.port().activeMtu().bytes();
    peers = new DatagramPeers(this, config);
  }

  static DatagramPort open(Device device, InetSocketAddress local, DatagramChannelConfig config)
      throws IOException {
    ServiceListener listener = device.listenForLookups(local.getPort());
    DatagramPort port = null;
    try {
      port = new DatagramPort(device, local.getAddress(), listener, config);
      port.start();
      return port;
    } catch (RuntimeException | Error e) {
      listener.close();
      if (port != null) {
        port.close();
      }
      throw e;
    }
  }

  private void start() {
    queuePair.modify(
        QueuePairState.INIT,
        Attribute.PKEY_INDEX.is(0),
        Attribute.PORT.is(1),
        Attribute.QKEY.is(DatagramService.RDMA_CM_QKEY));
    for (int count = 0; count < RECEIVES; count++) {
      post(resources.pool().take(HEADER_BYTES + mtu));
    }
    queuePair.modify(QueuePairState.RTR);
    queuePair.modify(QueuePairState.RTS, Attribute.SQ_PSN.is(0));
    // This ends with an exception when the listener closes.
    var _ =
        resources
            .device()
            .callAsync(
                () -> {
                  while (true) {
                    listener
                        .nextRequest(ChronoUnit.FOREVER.getDuration())
                        .ifPresent(lookUp -> lookUp.accept(queuePair, new byte[0]));
                  }
                });
  }

  private void post(Block block) {
    posted.add(block);
    queuePair.postReceive(
        request.clearEntries().add(block.address(), HEADER_BYTES + mtu, block.lkey()));
  }

  InetSocketAddress localAddress() {
    return local;
  }

  @Override
  void onReceive(WorkCompletion completion) {
    Block block = posted.remove();
    int ports = completion.hasImmediate() ? completion.immediate() : local.getPort();
    InetSocketAddress sender =
        new InetSocketAddress(completion.replyPath().destination().toAddress(), ports >>> 16);
    InetAddress destination = destinationOf(block, sender.getAddress());
    boolean own =
        completion.sourceQueuePairNumber() == queuePair.number()
            && DefaultDevices.owns(resources.device(), sender.getAddress());
    if ((ports & 0xFFFF) != local.getPort()
        || !DefaultDevices.admits(resources.device(), local.getAddress(), sender.getAddress())
        || (own && destination.isMulticastAddress() && config.isLoopbackModeDisabled())) {
      post(block);
    } else {
      int length = (int) completion.length() - HEADER_BYTES;
      unread.add(
          new Received(block, length, sender, new InetSocketAddress(destination, local.getPort())));
    }
  }

  /** An IPv6 header, a GRH and a right-aligned IPv4 header all end with the destination. */
  private static InetAddress destinationOf(Block block, InetAddress sender) {
    ByteBuffer header = block.bytes().clear();
    Gid gid =
        sender instanceof Inet4Address
            ? Gid.ofIpv4(header.getInt(HEADER_BYTES - Integer.BYTES))
            : new Gid(
                header.getLong(HEADER_BYTES - 2 * Long.BYTES),
                header.getLong(HEADER_BYTES - Long.BYTES));
    return gid.toAddress();
  }

  @Nullable Received peek() {
    return unread.peek();
  }

  /** Gives the oldest datagram's block back to the device. */
  void drop() {
    Block block = unread.remove().block();
    try {
      post(block);
    } catch (VerbsException e) {
      fail(e);
    }
  }

  /** Copies a datagram, and sends it as soon as its recipient has been found. */
  void send(ByteBuf data, InetSocketAddress recipient) throws IOException {
    int length = data.readableBytes();
    if (length > mtu) {
      throw new SocketException(
          "A datagram of %d bytes is above the port's MTU, %d.".formatted(length, mtu));
    }
    Block block = resources.pool().takeOrOrdinary(length);
    data.getBytes(data.readerIndex(), block.bytes().clear().limit(length));
    SendRequest send =
        new SendRequest().sendWithImmediate(local.getPort() << 16 | recipient.getPort());
    peers.send(recipient, new DatagramPeers.Datagram(send, block, length));
  }

  @Override
  void afterTurn() {
    peers.takeAnswers();
    post();
  }

  @Override
  boolean hasUnsent() {
    return super.hasUnsent() || peers.hasWaiting();
  }

  /** Frees the port number at once, and the rest when the last datagrams have left. */
  CompletableFuture<Void> end() {
    listener.close();
    return linger();
  }

  @Override
  void release() {
    listener.close();
    peers.release();
    posted.forEach(Block::free);
    unread.forEach(datagram -> datagram.block().free());
  }
}
