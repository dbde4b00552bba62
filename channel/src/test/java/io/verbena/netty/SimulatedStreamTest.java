package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.local.LocalIoHandler;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Ticker;
import io.verbena.netty.RegisteredPool.Block;
import io.verbena.sim.Faults;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.Access;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.RemoteMemory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams on the simulator, whose one event loop is run by hand on virtual time. */
@ExtendWith(Leaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class SimulatedStreamTest {
  private final Collector atServer = new Collector();
  private final Collector atClient = new Collector();
  private SimulatedNetwork network;
  private Device near;
  private Device far;
  private ManualIoEventLoop loop;
  private RdmaChannel client;
  private RdmaChannel server;

  private void connect(long seed) throws Exception {
    network = new SimulatedNetwork(seed);
    near = network.addDevice();
    far = network.addDevice();
    Ticker virtual =
        new Ticker() {
          @Override
          public long initialNanoTime() {
            return 0;
          }

          @Override
          public long nanoTime() {
            return network.now().toNanos();
          }

          @Override
          public void sleep(long delay, TimeUnit unit) throws InterruptedException {
            network.sleep(Duration.ofNanos(unit.toNanos(delay)));
          }
        };
    loop =
        new ManualIoEventLoop(null, Thread.currentThread(), LocalIoHandler.newFactory(), virtual);
    Channel listener =
        done(new ServerBootstrap()
                .group(loop)
                .channel(RdmaServerChannel.class)
                .option(RdmaChannelOption.DEVICE, far)
                .childHandler(atServer)
                .bind(Ends.addressOf(far), 80))
            .channel();
    client =
        (RdmaChannel)
            done(bootstrap().handler(atClient).connect(listener.localAddress())).channel();
    runUntil(atServer.active::isDone);
    server = atServer.active.get();
  }

  private Bootstrap bootstrap() {
    return new Bootstrap()
        .group(loop)
        .channel(RdmaChannel.class)
        .option(RdmaChannelOption.DEVICE, near);
  }

  private <F extends Future<?>> F done(F future) throws InterruptedException {
    runUntil(future::isDone);
    return future;
  }

  private void runUntil(BooleanSupplier condition) throws InterruptedException {
    Duration limit = network.now().plusMinutes(2);
    for (long pause = 1000; !condition.getAsBoolean(); ) {
      assertThat(network.now()).as("%s", network).isLessThan(limit);
      pause = loop.runNow() > 0 ? 1000 : Math.min(2 * pause, 10_000_000);
      network.sleep(Duration.ofNanos(pause));
    }
  }

  private void runFor(int seconds) throws InterruptedException {
    Duration end = network.now().plusSeconds(seconds);
    runUntil(() -> network.now().compareTo(end) >= 0);
  }

  @AfterEach
  void closeAndFindAllMemoryFree() throws InterruptedException {
    client.close();
    server.close();
    runUntil(
        () ->
            RdmaByteBufAllocator.of(near).usedBytes() + RdmaByteBufAllocator.of(far).usedBytes()
                == 0);
    assertThat(near.queuePairs()).isEmpty();
    network.close();
  }

  /** Writes pieces of any size and of every kind of buffer. */
  private static void writeInPieces(RdmaChannel channel, byte[] data, SplittableRandom random) {
    for (int at = 0; at < data.length; ) {
      int length = Math.min(data.length - at, random.nextInt(1 << random.nextInt(19)));
      ByteBufAllocator allocator =
          random.nextBoolean() ? channel.registeredAlloc() : channel.alloc();
      channel.write(
          (random.nextInt(4) == 0 ? allocator.heapBuffer() : allocator.directBuffer())
              .writeBytes(data, at, length));
      if (random.nextBoolean()) {
        channel.flush();
      }
      at += length;
    }
    channel.flush();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6})
  @Tag("slow")
  void everyByteArrivesInOrderBothWaysUnderFaultsAndACloseLosesNone(long seed) throws Exception {
    connect(seed);
    network.setFaults(
        new Faults().loss(0.03).duplication(0.02).reordering(0.05, Duration.ofNanos(200_000)));
    SplittableRandom random = new SplittableRandom(seed);
    byte[] up = Ends.random(2_500_000, seed);
    byte[] down = Ends.random(1_500_000, -seed);
    writeInPieces(client, up, random);
    writeInPieces(server, down, random);
    runUntil(
        () -> {
          server.config().setAutoRead(random.nextInt(8) == 0);
          return atClient.size() == down.length;
        });
    server.config().setAutoRead(true);
    client.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    runUntil(atServer.inactive::isDone);

    assertThat(Arrays.mismatch(atServer.bytes(), up)).isEqualTo(-1);
    assertThat(Arrays.mismatch(atClient.bytes(), down)).isEqualTo(-1);
    assertThat(atServer.failures).isEmpty();
  }

  @Test
  void aReaderThatPausesStopsItsWriterAtTheWindowAndCanStillWrite() throws Exception {
    connect(1);
    server.config().setAutoRead(false);
    ChannelFuture fits = client.writeAndFlush(Unpooled.wrappedBuffer(new byte[1 << 20]));
    ChannelFuture beyond = client.writeAndFlush(Unpooled.wrappedBuffer(new byte[100_000]));
    server.writeAndFlush(Unpooled.wrappedBuffer(new byte[3 << 20]));
    runFor(20);

    assertThat(List.of(fits.isSuccess(), beyond.isDone(), client.isWritable()))
        .containsExactly(true, false, false);
    assertThat(atClient.size()).isEqualTo(3 << 20);
    assertThat(near.counter(Counter.RNR_NAKS_SENT) + far.counter(Counter.RNR_NAKS_SENT)).isZero();
    server.config().setAutoRead(true);
    runUntil(() -> atServer.size() == (1 << 20) + 100_000);
    assertThat(client.isWritable()).isTrue();
  }

  @Test
  void aLargeRegisteredBufferIsSentFromItsOwnMemoryAndAnIdleStreamShrinksAgain() throws Exception {
    connect(1);
    long idle = server.registeredAlloc().usedBytes();
    client.writeAndFlush(Unpooled.wrappedBuffer(new byte[2 << 20]));
    runUntil(() -> atServer.size() == 2 << 20);
    assertThat(server.registeredAlloc().usedBytes()).isGreaterThan(1 << 19);
    Duration settled = network.now().plusMillis(10);
    runUntil(() -> network.now().compareTo(settled) > 0);
    ByteBuf large = client.registeredAlloc().directBuffer(1 << 16).writeZero(1 << 16);
    long before = client.registeredAlloc().usedBytes();

    assertThat(client.writeAndFlush(large).isSuccess()).isTrue();
    assertThat(large.refCnt()).isEqualTo(1);
    assertThat(client.registeredAlloc().usedBytes()).isEqualTo(before);
    runFor(3);
    assertThat(large.refCnt()).isZero();
    assertThat(server.registeredAlloc().usedBytes()).isEqualTo(idle).isEqualTo(32 << 10);
  }

  @Test
  void aWriterThatIgnoresTheWindowLosesItsChannel() throws Exception {
    connect(1);
    server.config().setAutoRead(false);
    client.writeAndFlush(Unpooled.wrappedBuffer(new byte[2 << 20]));
    runFor(1);
    client.usableStream().sender.onHeader(StreamProtocol.header(StreamProtocol.NO_SLOTS, 1024));
    client.flush();
    runUntil(atServer.inactive::isDone);

    assertThat(atServer.failures)
        .singleElement()
        .asString()
        .contains("1024 bytes into a window of 0");
  }

  @Test
  void aStreamOutlastsAnOutageOfThirtySeconds() throws Exception {
    connect(1);
    network.partition(near, far);
    client.writeAndFlush(Unpooled.wrappedBuffer(new byte[100_000]));
    runFor(30);
    network.heal();

    runUntil(() -> atServer.size() == 100_000 || !client.isActive());
    assertThat(atClient.failures).isEmpty();
    assertThat(atServer.size()).isEqualTo(100_000);
  }

  @Test
  void aQuietPeerIsKeptAndADeadOneEndsTheChannel() throws Exception {
    connect(1);
    runFor(60);
    assertThat(client.isActive()).isTrue();
    network.partition(near, far);
    runUntil(() -> atClient.inactive.isDone() && atServer.inactive.isDone());

    assertThat(network.now()).isLessThan(Duration.ofSeconds(60 + 55));
    assertThat(atClient.failures).singleElement().asString().contains("192.0.2.2");
  }

  @Test
  void aConnectTimesOutAndACloseDoesNotWaitLongForADeadPeer() throws Exception {
    connect(1);
    network.partition(near, far);
    ChannelFuture attempt =
        bootstrap()
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 7000)
            .handler(new Collector())
            .connect(client.remoteAddress());

    assertThat(done(attempt).cause()).isInstanceOf(ConnectTimeoutException.class);
    assertThat(network.now()).isBetween(Duration.ofSeconds(7), Duration.ofMillis(7100));
    done(client.close());
    assertThat(network.now()).isLessThan(Duration.ofMillis(8200));
  }

  private RemoteMemory shareZeros(int length) throws InterruptedException {
    ByteBuf zeros = server.registeredAlloc().directBuffer(length).writeZero(length);
    return done(server.share(zeros, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC))
        .getNow()
        .remote();
  }

  @Test
  void aReadDoesNotSeeALaterWriteEvenUnderLoss() throws Exception {
    connect(1);
    int length = 1 << 17;
    RemoteMemory table = shareZeros(length);
    network.setFaults(new Faults().loss(0.05));
    for (int round = 0; round < 8; round++) {
      RemoteMemory word = table.slice(length - 8, 8);
      Future<ByteBuf> before = client.readRemote(table);
      done(client.writeRemote(Unpooled.copyLong(round + 1), word));
      long seen = before.getNow().getLong(length - 8);
      before.getNow().release();
      assertThat(seen).isEqualTo(round);
    }
  }

  private void keepAdding(RemoteMemory word) {
    client
        .fetchAndAdd(word, 1)
        .addListener(
            added -> {
              if (added.isSuccess()) {
                keepAdding(word);
              }
            });
  }

  @Test
  void manyOneSidedOperationsDoNotStopTheStream() throws Exception {
    connect(1);
    RemoteMemory word = shareZeros(8);
    for (int count = 0; count < 100; count++) {
      keepAdding(word);
    }

    assertThat(client.writeAndFlush(Unpooled.copyLong(1)).isSuccess()).isTrue();
    server.writeAndFlush(Unpooled.wrappedBuffer(new byte[100_000]));
    runUntil(() -> atServer.size() == 8 && atClient.size() == 100_000);
  }

  @Test
  void aSlotThatGrewWithTheLastMessageShrinksAgain() throws Exception {
    connect(1);
    server.registeredAlloc().directBuffer(1 << 16).release(); // Now a large block is ready.
    long idle = server.registeredAlloc().usedBytes();
    for (int length : new int[] {1, 2048, 2048, 2048, 2048}) {
      client.writeAndFlush(Unpooled.wrappedBuffer(new byte[length]));
      int expected = atServer.size() + length;
      runUntil(() -> atServer.size() == expected);
    }
    assertThat(server.registeredAlloc().usedBytes()).isGreaterThan(idle);

    runFor(3);
    assertThat(server.registeredAlloc().usedBytes()).isEqualTo(idle);
  }

  /** Has the client take all the large slots that the server's device has left, and stop. */
  private Semaphore stallWithTheLastLargeSlots() throws Exception {
    connect(1);
    Semaphore budget = DeviceResources.of(far).largeSlots();
    budget.acquire(budget.availablePermits() - StreamProtocol.SLOTS);
    client.writeAndFlush(Unpooled.wrappedBuffer(new byte[2 << 20]));
    runUntil(() -> atServer.size() == 2 << 20);
    done(client.deregister());
    assertThat(budget.availablePermits()).isZero();
    return budget;
  }

  @Test
  void aStalledPeerLeavesTheLargeSlotsToOthersAndCanGoOn() throws Exception {
    Semaphore budget = stallWithTheLastLargeSlots();
    Semaphore stalled = DeviceResources.of(far).stalledSlots();
    int allStalled = stalled.availablePermits();
    runFor(11);
    assertThat(budget.availablePermits()).isEqualTo(StreamProtocol.SLOTS);

    done(client.eventLoop().register(client));
    client.writeAndFlush(Unpooled.wrappedBuffer(new byte[1 << 20]));
    runFor(3);
    assertThat(atServer.size()).isEqualTo(3 << 20);
    assertThat(budget.availablePermits()).isEqualTo(StreamProtocol.SLOTS);
    assertThat(stalled.availablePermits()).isEqualTo(allStalled);
  }

  @Test
  void oneStalledPeerTooManyLosesItsChannel() throws Exception {
    Semaphore budget = stallWithTheLastLargeSlots();
    DeviceResources.of(far).stalledSlots().drainPermits();
    runFor(11);

    assertThat(atServer.failures).singleElement().asString().contains("has stalled");
    assertThat(budget.availablePermits()).isEqualTo(StreamProtocol.SLOTS);
    done(client.eventLoop().register(client));
  }

  @Test
  void aChannelThatIsClosedWithNoLoopStillDeliversItsWrites() throws Exception {
    connect(1);
    network.partition(near, far);
    assertThat(client.writeAndFlush(Unpooled.copyLong(1)).isSuccess()).isTrue();
    done(client.deregister());
    done(client.close());
    network.heal();

    runUntil(atServer.inactive::isDone);
    assertThat(atServer.failures).isEmpty();
    assertThat(atServer.size()).isEqualTo(8);
  }

  @Test
  void aVeryLargeBlockGoesBackToTheSystem() throws Exception {
    connect(1);
    Block block = client.registeredAlloc().pool().take(64 << 20);
    block.free();

    runFor(1);
    assertThat(block.segment().scope().isAlive()).isFalse();
  }
}
