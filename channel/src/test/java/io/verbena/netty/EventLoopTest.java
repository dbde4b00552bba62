package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.concurrent.Future;
import io.verbena.verbs.Access;
import io.verbena.verbs.Device;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.VerbsException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** No event loop binds or registers memory. Each test starts with empty pools. */
@Tag("slow")
@ExtendWith(Leaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class EventLoopTest {
  private static final int REFUSED_BYTES = 8 << 20;

  private final List<String> slowCalls = new CopyOnWriteArrayList<>();
  private final Device far = WatchedDevice.notingSlowCalls(Ends.SERVER, slowCalls);
  private final Device near =
      WatchedDevice.intercept(
          Device.class,
          WatchedDevice.notingSlowCalls(Ends.CLIENT, slowCalls),
          (method, arguments, proceed) -> {
            if (method.equals("allocate") && (long) arguments[0] == REFUSED_BYTES) {
              throw new VerbsException(VerbsException.Reason.UNSUPPORTED, "No more can be pinned.");
            }
            return proceed.call();
          });

  @AfterEach
  void findNoSlowCallAndAllMemoryFree() {
    await()
        .until(
            () ->
                RdmaByteBufAllocator.of(near).usedBytes() + RdmaByteBufAllocator.of(far).usedBytes()
                    == 0);
    assertThat(slowCalls).isEmpty();
  }

  @Test
  void aStreamAndItsOneSidedOperationsGoOnWhileThePoolGrows() throws Exception {
    Collector atServer = new Collector();
    Channel listener =
        Ends.server()
            .option(RdmaChannelOption.DEVICE, far)
            .childHandler(atServer)
            .bind(Ends.ADDRESS, 0)
            .sync()
            .channel();
    assertThat(Ends.server().childHandler(atServer).bind(listener.localAddress()).await().cause())
        .isInstanceOf(BindException.class);
    RdmaChannel client =
        (RdmaChannel)
            Ends.client()
                .option(RdmaChannelOption.DEVICE, near)
                .handler(new Collector())
                .connect(listener.localAddress())
                .sync()
                .channel();
    RdmaChannel server = atServer.active.get();
    byte[] data = Ends.random(3 << 20, 1);
    client
        .eventLoop()
        .execute(() -> client.writeAndFlush(client.alloc().directBuffer(1 << 17).writeBytes(data)));
    await().until(() -> atServer.size() == data.length);
    assertThat(Arrays.mismatch(atServer.bytes(), data)).isEqualTo(-1);

    ByteBuf table = server.registeredAlloc().directBuffer(REFUSED_BYTES);
    RemoteMemory remote =
        server.share(table, Access.REMOTE_READ, Access.REMOTE_WRITE).get().remote();
    client.writeRemote(Unpooled.wrappedBuffer(data, 0, 300_000), remote);
    Future<ByteBuf> refused = client.readRemote(remote);
    ByteBuf read = client.readRemote(remote.slice(0, 100)).get();
    assertThat(read).isEqualTo(Unpooled.wrappedBuffer(data, 0, 100));
    read.release();
    assertThat(refused.await().cause()).hasMessage("No more can be pinned.");
    for (Channel channel : List.of(client, server, listener)) {
      channel.close().sync();
    }
  }

  @Test
  void aHandlersBindIsOffTheLoopTooAndLaterOperationsWaitForIt() throws Exception {
    Channel channel =
        new Bootstrap()
            .group(Ends.CLIENT_LOOPS)
            .channel(RdmaDatagramChannel.class)
            .option(RdmaChannelOption.DEVICE, near)
            .handler(new ChannelInboundHandlerAdapter())
            .register()
            .sync()
            .channel();
    InetSocketAddress local = new InetSocketAddress(Ends.addressOf(near), 5002);
    channel.pipeline().firstContext().bind(local);
    ChannelFuture again = channel.bind(local);
    channel.connect(local);
    channel.writeAndFlush(Unpooled.copyLong(1)).sync();

    assertThat(again.cause()).isInstanceOf(AlreadyBoundException.class);
    assertThat(channel.localAddress()).isEqualTo(local);
    channel.close().sync();
  }
}
