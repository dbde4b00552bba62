package io.verbena.bench.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.verbena.netty.RdmaChannel;
import io.verbena.netty.RdmaServerChannel;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/**
 * One end of a Netty benchmark, whose handlers are the same on RDMA and on TCP. The arguments are
 * {@code rdma} or {@code epoll}; {@code bandwidth}, {@code rate} or {@code echo}; and for the
 * client the server's address and the seconds of warm-up and of measurement.
 */
public final class ChannelBench {
  private static final int PORT = 7471;
  private static final int SMALL = 64;
  private static final int LARGE = 64 << 10;

  /** The writes of one task, after which the loop gets a turn. */
  private static final int BURST = 1024;

  private ChannelBench() {}

  public static void main(String[] arguments) throws InterruptedException {
    boolean rdma = arguments[0].equals("rdma");
    boolean echo = arguments[1].equals("echo");
    int size = arguments[1].equals("bandwidth") ? LARGE : SMALL;
    EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    if (arguments.length == 2) {
      var _ =
          new ServerBootstrap()
              .group(group)
              .channel(rdma ? RdmaServerChannel.class : EpollServerSocketChannel.class)
              .childHandler(new Sink(echo))
              .bind(PORT)
              .sync();
      System.out.println("listening");
      return;
    }
    Driver driver = echo ? new Pinger() : new Streamer(size);
    Channel channel =
        new Bootstrap()
            .group(group)
            .channel(rdma ? RdmaChannel.class : EpollSocketChannel.class)
            .handler(driver)
            .connect(arguments[2], PORT)
            .sync()
            .channel();
    TimeUnit.SECONDS.sleep(Long.parseLong(arguments[3]));
    var _ = channel.eventLoop().submit(driver::reset).sync();
    TimeUnit.SECONDS.sleep(Long.parseLong(arguments[4]));
    System.out.println(channel.eventLoop().submit(driver::report).sync().getNow());
    System.exit(channel.isActive() ? 0 : 1);
  }

  /** The server's handler, which echoes or discards. */
  private static final class Sink extends ChannelInboundHandlerAdapter {
    private final boolean echo;

    Sink(boolean echo) {
      this.echo = echo;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (echo) {
        var _ = context.writeAndFlush(message, context.voidPromise());
      } else {
        ((ByteBuf) message).release();
      }
    }
  }

  /** The client's handler. */
  private abstract static class Driver extends ChannelInboundHandlerAdapter {
    abstract void reset();

    abstract String report();

    /**
     * Each write has a new buffer from the channel's own allocator, whose bytes are left as they
     * are.
     */
    static void writeAndFlush(ChannelHandlerContext context, int size) {
      var _ =
          context.writeAndFlush(
              context.alloc().directBuffer(size).writerIndex(size), context.voidPromise());
    }
  }

  /**
   * Writes while the channel is writable. What buffers hold is the same at both ends of the run.
   */
  private static final class Streamer extends Driver {
    private final int size;
    private long writes;
    private long start;
    private boolean scheduled;

    Streamer(int size) {
      this.size = size;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      channelWritabilityChanged(context);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      if (!scheduled && context.channel().isWritable()) {
        scheduled = true;
        var _ = context.executor().schedule(() -> burst(context), 0, TimeUnit.NANOSECONDS);
      }
    }

    private void burst(ChannelHandlerContext context) {
      for (int count = 0; count < BURST && context.channel().isWritable(); count++) {
        writeAndFlush(context, size);
        writes++;
      }
      scheduled = false;
      channelWritabilityChanged(context);
    }

    @Override
    void reset() {
      writes = 0;
      start = System.nanoTime();
    }

    @Override
    String report() {
      double perNano = (double) writes / (System.nanoTime() - start);
      return String.format(
          Locale.ROOT,
          "{\"gbit_per_s\":%.3f,\"million_per_s\":%.4f}",
          perNano * size * Byte.SIZE,
          perNano * 1000);
    }
  }

  /** Writes again when the echo has come. */
  private static final class Pinger extends Driver {
    private final int[] nanos = new int[1 << 22];
    private int count;
    private int missing;
    private long sent;

    @Override
    public void channelActive(ChannelHandlerContext context) {
      missing = SMALL;
      sent = System.nanoTime();
      writeAndFlush(context, SMALL);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      missing -= ((ByteBuf) message).readableBytes();
      ((ByteBuf) message).release();
      if (missing == 0) {
        if (count < nanos.length) {
          nanos[count++] = (int) (System.nanoTime() - sent);
        }
        channelActive(context);
      }
    }

    @Override
    void reset() {
      count = 0;
    }

    @Override
    String report() {
      Arrays.sort(nanos, 0, count);
      return String.format(Locale.ROOT, "{\"p50_us\":%.3f}", nanos[count / 2] / 1000.0);
    }
  }
}
