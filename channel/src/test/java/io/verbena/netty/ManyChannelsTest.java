package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.FixedLengthFrameDecoder;
import java.lang.management.ManagementFactory;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The memory of many channels. interop-tests/netty-long runs it with 10,000. */
@Tag("slow")
@ExtendWith(Leaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class ManyChannelsTest {
  private static final int CHANNELS = Integer.getInteger("verbena.test.channels", 2_000);
  private static final int AT_ONCE = 250;

  private static long heap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static long registered() {
    return Stream.of(Ends.SERVER, Ends.CLIENT)
        .distinct()
        .mapToLong(device -> RdmaByteBufAllocator.of(device).usedBytes())
        .sum();
  }

  /** Opens the channels, each with an echo of 3,000 bytes. */
  private static List<Channel> open(SocketAddress address, int count) throws InterruptedException {
    List<Channel> channels = new ArrayList<>();
    Semaphore echoed = new Semaphore(0);
    Bootstrap bootstrap =
        Ends.client()
            .handler(
                Ends.pipeline(
                    pipeline ->
                        pipeline.addLast(
                            new FixedLengthFrameDecoder(3000),
                            new SimpleChannelInboundHandler<ByteBuf>() {
                              @Override
                              public void channelActive(ChannelHandlerContext context) {
                                context.writeAndFlush(
                                    context.alloc().buffer().writeZero(2996).writeInt(hashCode()));
                              }

                              @Override
                              protected void channelRead0(
                                  ChannelHandlerContext context, ByteBuf echo) {
                                echoed.release(echo.getInt(2996) == hashCode() ? 1 : 0);
                              }
                            })));
    while (channels.size() < count) {
      int batch = Math.min(AT_ONCE, count - channels.size());
      for (int index = 0; index < batch; index++) {
        channels.add(bootstrap.connect(address).channel());
      }
      assertThat(echoed.tryAcquire(batch, 2, TimeUnit.MINUTES)).isTrue();
    }
    return channels;
  }

  private static void close(List<Channel> channels, long registeredBefore) {
    channels.forEach(Channel::close);
    channels.clear();
    await().atMost(Duration.ofMinutes(2)).until(() -> registered() <= registeredBefore);
  }

  @Test
  void theyTakeUnder64KibEachAndLeaveNothing() throws InterruptedException {
    Channel listener =
        Ends.server().childHandler(new Echo()).bind(Ends.ADDRESS, 0).sync().channel();
    long registeredBefore = registered();
    close(open(listener.localAddress(), Math.min(AT_ONCE, CHANNELS)), registeredBefore);
    long heapBefore = heap();

    List<Channel> channels = open(listener.localAddress(), CHANNELS);
    long each = (heap() - heapBefore + registered() - registeredBefore) / (2L * CHANNELS);
    assertThat(channels).allMatch(Channel::isActive);
    close(channels, registeredBefore);

    System.out.printf("Each end of %d idle channels took %d bytes.%n", CHANNELS, each);
    assertThat(each).isLessThan(64 << 10);
    // The connection manager remembers an ended connection for 5 s.
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(() -> assertThat(heap() - heapBefore).isLessThan(8 << 20));
    listener.close().sync();
  }
}
