package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.RejectedException;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.TransferException;
import java.io.File;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteOrder;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.WritableByteChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The stream and its one-sided operations, on real devices. */
@Tag("slow")
@ExtendWith(Leaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class StreamTest {
  private static final Duration PATIENCE = Duration.ofSeconds(Ends.CARD.isEmpty() ? 20 : 200);

  private final Collector atServer = new Collector();
  private final Collector atClient = new Collector();
  private final BlockingQueue<Collector> later = new LinkedBlockingQueue<>();
  private Channel listener;
  private RdmaChannel client;
  private RdmaChannel server;

  @BeforeEach
  void connect() throws Exception {
    listener =
        Ends.server()
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childHandler(
                Ends.pipeline(
                    pipeline -> {
                      Collector collector = atServer.active.isDone() ? new Collector() : atServer;
                      if (!collector.equals(atServer)) {
                        later.add(collector);
                      }
                      pipeline.addLast(collector);
                    }))
            .bind(Ends.ADDRESS, 0)
            .sync()
            .channel();
    client =
        (RdmaChannel)
            Ends.client().handler(atClient).connect(listener.localAddress()).sync().channel();
    server = atServer.active.get();
  }

  @AfterEach
  void close() throws InterruptedException {
    for (Channel channel : List.of(client, server, listener)) {
      channel.close().sync();
    }
  }

  private static void awaitBytes(Collector collector, byte[] expected) {
    await().atMost(PATIENCE).until(() -> collector.size() >= expected.length);
    assertThat(Arrays.mismatch(collector.bytes(), expected)).isEqualTo(-1);
  }

  @Test
  void aBufferThatItsOwnerStillHoldsMayChangeOnceItsWriteHasSucceeded() throws Exception {
    byte[] data = Ends.random(4 << 20, 1);
    ByteBuf reused = client.registeredAlloc().directBuffer(1 << 16);
    for (int at = 0; at < data.length; at += 1 << 16) {
      reused.clear().writeBytes(data, at, 1 << 16);
      client
          .writeAndFlush(at % 3 == 0 ? Unpooled.unreleasableBuffer(reused) : reused.retain())
          .sync();
    }
    reused.release();

    awaitBytes(atServer, data);
  }

  @Test
  void afterItsOutputIsShutDownAChannelStillReadsAndItsPeerSeesOneEnd() throws Exception {
    client.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {1})).sync();
    client.shutdownOutput().sync();
    await().atMost(PATIENCE).until(() -> atServer.events.size() == 2);
    byte[] reply = Ends.random(3 << 20, 2);
    server.writeAndFlush(Unpooled.wrappedBuffer(reply));

    awaitBytes(atClient, reply);
    assertThat(atServer.bytes()).containsExactly(1);
    assertThat(atServer.events)
        .containsExactly(
            ChannelInputShutdownEvent.INSTANCE, ChannelInputShutdownReadComplete.INSTANCE);
    assertThat(
            List.of(
                client.isOutputShutdown(),
                client.isInputShutdown(),
                server.isOutputShutdown(),
                server.isInputShutdown()))
        .containsExactly(true, false, false, true);
    assertThat(client.writeAndFlush(Unpooled.buffer().writeByte(1)).await().cause())
        .isInstanceOf(ClosedChannelException.class);
    client.close().sync();
    assertThat(client.shutdownInput().await().cause()).isInstanceOf(ClosedChannelException.class);
    atServer.inactive.get();
    assertThat(atServer.failures).isEmpty();
  }

  @Test
  void aReadThatIsAskedForBeforeTheConnectionIsServedAfterIt() throws Exception {
    Collector early = new Collector();
    Channel channel =
        Ends.client()
            .option(ChannelOption.AUTO_READ, false)
            .handler(early)
            .register()
            .sync()
            .channel();
    channel.read().connect(listener.localAddress()).sync();
    later.take().active.get().writeAndFlush(Unpooled.wrappedBuffer(new byte[] {42}));

    awaitBytes(early, new byte[] {42});
    channel.close().sync();
  }

  @Test
  void aChannelMovesToAnotherLoopWhoseShutdownDeliversItsLastBytes() throws Exception {
    EventLoopGroup other = Ends.loops();
    client.deregister().sync();
    other.register(client).sync();
    byte[] data = Ends.random(500_000, 3);
    client.writeAndFlush(Unpooled.wrappedBuffer(data)).sync();
    other.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();

    assertThat(client.closeFuture().isDone()).isTrue();
    awaitBytes(atServer, data);
    await().atMost(PATIENCE).until(() -> !atServer.events.isEmpty());
    client = server;
  }

  @Test
  void aChannelThatIsNeverIdleDoesNotHoldUpItsLoopsShutdown() throws Exception {
    EventLoopGroup other = Ends.loops();
    client.deregister().sync();
    other.register(client).sync();
    AtomicInteger tries = new AtomicInteger();
    client.writeAndFlush(
        new DefaultFileRegion(new File("never opened"), 0, 1) {
          @Override
          public long transferTo(WritableByteChannel target, long position) {
            if (tries.incrementAndGet() == 10) {
              other.shutdownGracefully(0, 10, TimeUnit.SECONDS);
            }
            return 0;
          }
        });
    RdmaChannel closing = client;
    client = server;

    assertThat(other.terminationFuture().await(PATIENCE.toMillis())).isTrue();
    assertThat(closing.isOpen()).isFalse();
  }

  @Test
  void thePeerReadsWritesAndAddsInASharedBuffer() throws Exception {
    byte[] data = Ends.random(200_000, 4);
    ByteBuf table = server.registeredAlloc().directBuffer(8 + data.length).writeZero(8);
    SharedBuffer shared =
        server
            .share(table.retain(), Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC)
            .get();
    RemoteMemory word = shared.remote().slice(0, 8);
    RemoteMemory rest = shared.remote().slice(8, data.length);

    client.writeRemote(Unpooled.wrappedBuffer(data, 0, 1000), rest);
    client.writeRemote(
        client.registeredAlloc().directBuffer().writeBytes(data).skipBytes(1000),
        rest.slice(1000, data.length - 1000));
    for (int count = 0; count < 100; count++) {
      client.fetchAndAdd(word, 2);
    }
    assertThat(client.compareAndSwap(word, 200, 7).get()).isEqualTo(200);
    ByteBuf back = client.readRemote(rest).get();

    assertThat(ByteBufUtil.getBytes(back)).isEqualTo(data);
    assertThat(table.nioBuffer(0, 8).order(ByteOrder.nativeOrder()).getLong()).isEqualTo(7);
    assertThatThrownBy(() -> table.capacity(1 << 20)).hasMessageContaining("while it is shared");
    back.release();
    server.close().sync();
    await().atMost(PATIENCE).until(() -> table.refCnt() == 1);
    table.release();
  }

  @Test
  void aKeyOpensOnlyItsBufferAndOnlyUntilItIsTakenBack() throws Exception {
    SharedBuffer shared =
        server.share(server.registeredAlloc().directBuffer(64), Access.REMOTE_READ).get();
    client.readRemote(shared.remote()).get().release();
    shared.close().sync();

    assertThat(client.readRemote(shared.remote()).await().cause())
        .isInstanceOfSatisfying(
            TransferException.class,
            e -> assertThat(e.status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR));
    atClient.inactive.get();
  }

  @Test
  void aWrongArgumentFailsItsFutureAndTheChannelLives() throws Exception {
    RemoteMemory memory = new RemoteMemory(4, 8, 1);

    assertThat(client.share(Unpooled.buffer(8)).await().cause())
        .hasMessageContaining("registeredAlloc()");
    assertThat(client.fetchAndAdd(memory, 1).await().cause())
        .hasMessageContaining("a multiple of 8");
    assertThat(client.writeRemote(Unpooled.buffer().writeZero(9), memory).await().cause())
        .hasMessageContaining("9 bytes do not fit");
    assertThat(client.writeAndFlush("text").await().cause())
        .hasMessageContaining("ByteBuf or a FileRegion");
    assertThat(client.isActive()).isTrue();
  }

  static Stream<Arguments> wrongMessages() {
    int plain = StreamProtocol.NO_SLOTS;
    return Stream.of(
        Arguments.of("the header 0x80000001", List.of(1 << 31 | plain), 0),
        Arguments.of("the header 0x00000000", List.of(0), 0),
        Arguments.of("more than 16 slots", List.of(StreamProtocol.single(true)), 0),
        Arguments.of("more window than was used", List.of(StreamProtocol.header(plain, 1024)), 0),
        Arguments.of("more after its FIN", List.of(StreamProtocol.FIN | plain, plain), 1),
        Arguments.of("longer than its slot", List.of(plain), 2049),
        Arguments.of("with no slot", Collections.nCopies(200, plain), 0));
  }

  @ParameterizedTest
  @MethodSource("wrongMessages")
  void aPeerThatBreaksTheProtocolLosesOnlyItsOwnChannel(
      String reason, List<Integer> headers, int length) throws Exception {
    ConnectOptions hello = new ConnectOptions().privateData(StreamProtocol.hello());
    try (CompletionQueue queue = Ends.CLIENT.createCompletionQueue(2048);
        QueuePair peer =
            Ends.CLIENT
                .defaultDomain()
                .createQueuePair(QueuePairOptions.rc(queue, queue).sendDepth(1024));
        MemoryRegion memory = Ends.CLIENT.allocate(4096)) {
      Ends.CLIENT.connect(peer, (InetSocketAddress) listener.localAddress(), hello);
      Collector victim = later.take();
      victim.active.get().config().setAutoRead(false);
      for (int slot = 0; slot < 128; slot++) {
        peer.postReceive(new ReceiveRequest().add(memory.all()));
      }
      for (int header : headers) {
        peer.postSend(new SendRequest().sendWithImmediate(header).add(memory.slice(0, length)));
      }
      victim.inactive.get();

      assertThat(victim.failures).singleElement().isInstanceOf(ProtocolException.class);
      assertThat(victim.failures.getFirst().getMessage()).contains(reason);
    }
    client.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {1}));
    awaitBytes(atServer, new byte[] {1});
  }

  @Test
  void aPeerOfAnotherVersionOrProtocolIsRefusedWithTheReason() throws Exception {
    byte[] newer = StreamProtocol.hello();
    newer[4] = 2;
    assertThatThrownBy(
            () ->
                Ends.CLIENT.connect(
                    (InetSocketAddress) listener.localAddress(),
                    new ConnectOptions().privateData(newer)))
        .isInstanceOfSatisfying(
            RejectedException.class,
            e -> assertThat(e.privateData()).startsWith('V', 'B', 'N', 'S', 1));

    try (Listener plain = Ends.SERVER.listen(0)) {
      ChannelFuture first =
          Ends.client().handler(new Collector()).connect(Ends.ADDRESS, plain.port());
      plain.nextRequest(PATIENCE).orElseThrow().reject(newer);
      assertThat(first.await().cause()).hasMessageContaining("version 2 of the stream protocol");

      ChannelFuture second =
          Ends.client().handler(new Collector()).connect(Ends.ADDRESS, plain.port());
      try (Connection _ = plain.accept()) {
        assertThat(second.await().cause()).hasMessageContaining("not an RdmaChannel");
      }
    }
  }
}
