package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DatagramPacket;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Device;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SendRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Datagrams on real devices. */
@Tag("slow")
@ExtendWith(Leaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class DatagramChannelTest {
  private record Arrival(String text, InetSocketAddress sender, InetSocketAddress recipient) {}

  private static final class Inbox extends SimpleChannelInboundHandler<DatagramPacket> {
    final BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();
    final BlockingQueue<Throwable> failures = new LinkedBlockingQueue<>();

    @Override
    protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
      arrivals.add(
          new Arrival(
              packet.content().toString(StandardCharsets.UTF_8),
              packet.sender(),
              packet.recipient()));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      failures.add(cause);
    }
  }

  private final List<Channel> channels = new ArrayList<>();

  private RdmaDatagramChannel bind(Device device, int port) throws InterruptedException {
    channels.add(
        new Bootstrap()
            .group(Ends.CLIENT_LOOPS)
            .channel(RdmaDatagramChannel.class)
            .option(RdmaChannelOption.DEVICE, device)
            .handler(new Inbox())
            .bind(Ends.addressOf(device), port)
            .sync()
            .channel());
    return (RdmaDatagramChannel) channels.getLast();
  }

  private static Inbox inbox(Channel channel) {
    return channel.pipeline().get(Inbox.class);
  }

  private static ChannelFuture send(Channel from, String text, InetSocketAddress to) {
    return from.writeAndFlush(
        new DatagramPacket(Unpooled.copiedBuffer(text, StandardCharsets.UTF_8), to));
  }

  @AfterEach
  void close() throws InterruptedException {
    for (Channel channel : channels) {
      channel.close().sync();
    }
  }

  @Test
  void aReplyFindsItsSenderAndACloseLosesNoDatagram() throws Exception {
    RdmaDatagramChannel server = bind(Ends.SERVER, 0);
    RdmaDatagramChannel client = bind(Ends.CLIENT, 0);
    for (int count = 0; count < 100; count++) {
      send(client, "ping " + count, server.localAddress());
    }
    for (int count = 0; count < 100; count++) {
      assertThat(inbox(server).arrivals.take())
          .isEqualTo(new Arrival("ping " + count, client.localAddress(), server.localAddress()));
    }
    send(server, "", client.localAddress()).addListener(ChannelFutureListener.CLOSE);

    assertThat(inbox(client).arrivals.take().text()).isEmpty();
  }

  @Test
  void onlyAConnectedChannelHearsThatNobodyIsThereAndALongDatagramFailsAlone() throws Exception {
    RdmaDatagramChannel client = bind(Ends.CLIENT, 0);
    RdmaDatagramChannel server = bind(Ends.SERVER, 0);
    assertThat(send(client, "x".repeat(4097), server.localAddress()).await().cause())
        .hasMessageContaining("above the port's MTU");
    send(client, "lost", new InetSocketAddress(Ends.ADDRESS, 8));
    send(client, "found", server.localAddress());
    assertThat(inbox(server).arrivals.take().text()).isEqualTo("found");
    assertThat(inbox(client).failures).isEmpty();

    client.connect(new InetSocketAddress(Ends.ADDRESS, 9)).sync();
    client.writeAndFlush(Unpooled.buffer().writeByte(1));
    assertThat(inbox(client).failures.take()).isInstanceOf(PortUnreachableException.class);
  }

  @Test
  void aGroupReachesItsMembersOnItsPortUntilTheyLeave() throws Exception {
    InetAddress group = InetAddress.ofLiteral("239.1.2.3");
    RdmaDatagramChannel member = bind(Ends.SERVER, 5000);
    RdmaDatagramChannel other = bind(Ends.SERVER, 5001);
    RdmaDatagramChannel sender = bind(Ends.CLIENT, 0);
    member.joinGroup(group).sync();
    other.joinGroup(group).sync();
    send(sender, "first", new InetSocketAddress(group, 5000));
    assertThat(inbox(member).arrivals.take())
        .isEqualTo(new Arrival("first", sender.localAddress(), new InetSocketAddress(group, 5000)));

    member.leaveGroup(group).sync();
    send(sender, "second", new InetSocketAddress(group, 5000));
    send(sender, "third", new InetSocketAddress(group, 5001));
    assertThat(inbox(other).arrivals.take().text()).isEqualTo("third");
    assertThat(inbox(member).arrivals).isEmpty();
  }

  /** A device that lists its open address handles, and whose joins wait for {@code joining}. */
  private static Device watched(Device device, List<AddressHandle> handles, Future<?> joining) {
    ProtectionDomain domain =
        WatchedDevice.intercept(
            ProtectionDomain.class,
            device.defaultDomain(),
            (method, _, proceed) ->
                switch (method) {
                  case "createAddressHandle" -> {
                    AddressHandle handle =
                        new ListedHandle((AddressHandle) proceed.call(), handles);
                    handles.add(handle);
                    yield handle;
                  }
                  case "createQueuePair" -> watched((QueuePair) proceed.call(), joining);
                  default -> proceed.call();
                });
    return WatchedDevice.intercept(
        Device.class,
        device,
        (method, _, proceed) -> method.equals("defaultDomain") ? domain : proceed.call());
  }

  private static QueuePair watched(QueuePair queuePair, Future<?> joining) {
    return WatchedDevice.intercept(
        QueuePair.class,
        queuePair,
        (method, arguments, proceed) -> {
          if (method.equals("attachMulticast")) {
            joining.get();
          } else if (method.equals("postSend")) {
            for (SendRequest request : (SendRequest[]) arguments[0]) {
              if (request != null && request.destination() instanceof ListedHandle listed) {
                assertThat(listed.open).contains(listed);
                request.to(listed.real, request.remoteNumber(), request.qkey());
              }
            }
          }
          return proceed.call();
        });
  }

  private static final class ListedHandle implements AddressHandle {
    final AddressHandle real;
    final List<AddressHandle> open;

    ListedHandle(AddressHandle real, List<AddressHandle> open) {
      this.real = real;
      this.open = open;
    }

    @Override
    public AddressVector path() {
      return real.path();
    }

    @Override
    public void close() {
      real.close();
      open.remove(this);
    }
  }

  @Test
  void addressHandlesCloseWhenTheirPeersAreForgottenAndWithTheChannel() throws Exception {
    List<AddressHandle> handles = new CopyOnWriteArrayList<>();
    RdmaDatagramChannel client =
        bind(watched(Ends.CLIENT, handles, CompletableFuture.completedFuture(null)), 0);
    RdmaDatagramChannel stays = bind(Ends.SERVER, 0);
    RdmaDatagramChannel leaves = bind(Ends.SERVER, 0);
    InetSocketAddress gone = leaves.localAddress();
    send(client, "one", stays.localAddress());
    send(client, "two", gone);
    inbox(stays).arrivals.take();
    inbox(leaves).arrivals.take();
    assertThat(handles).hasSize(2);

    leaves.close().sync();
    await().until(() -> send(client, "lost", gone).await().isSuccess() && handles.size() == 1);
    client.close().sync();
    await().until(handles::isEmpty);
  }

  @Test
  void aLeaveDoesNotOvertakeASlowJoin() throws Exception {
    InetAddress group = InetAddress.ofLiteral("239.1.2.4");
    CompletableFuture<?> joining = new CompletableFuture<>();
    RdmaDatagramChannel member = bind(watched(Ends.SERVER, List.of(), joining), 0);
    ChannelFuture join = member.joinGroup(group);
    ChannelFuture leave = member.leaveGroup(group);
    boolean overtook = leave.await(100);
    joining.complete(null);

    assertThat(overtook).isFalse();
    join.sync();
    leave.sync();
  }
}
