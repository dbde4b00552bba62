package io.verbena.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.GidEntry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * The devices and event loops of the tests: two software devices on loopback, or for both ends the
 * card that the property {@code verbena.test.card} names.
 */
final class Ends {
  static final String CARD = System.getProperty("verbena.test.card", "");
  static final Device SERVER = open();
  static final Device CLIENT = CARD.isEmpty() ? open() : SERVER;
  static final EventLoopGroup SERVER_LOOPS = loops();
  static final EventLoopGroup CLIENT_LOOPS = loops();
  static final InetAddress ADDRESS = addressOf(SERVER);

  private Ends() {}

  static Device open() {
    try {
      return Device.open(
          CARD.isEmpty()
              ? new DeviceOptions()
                  .loopback()
                  .trains(!Boolean.getBoolean("verbena.test.singlePackets"))
              : new DeviceOptions().device(CARD));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static InetAddress addressOf(Device device) {
    return device.port().gids().stream()
        .map(GidEntry::address)
        .filter(Inet4Address.class::isInstance)
        .findFirst()
        .orElseThrow();
  }

  static EventLoopGroup loops() {
    return new MultiThreadIoEventLoopGroup(
        1, new DefaultThreadFactory("test", true), NioIoHandler.newFactory());
  }

  static ServerBootstrap server() {
    return new ServerBootstrap()
        .group(SERVER_LOOPS)
        .channel(RdmaServerChannel.class)
        .option(RdmaChannelOption.DEVICE, SERVER);
  }

  static Bootstrap client() {
    return new Bootstrap()
        .group(CLIENT_LOOPS)
        .channel(RdmaChannel.class)
        .option(RdmaChannelOption.DEVICE, CLIENT);
  }

  static ChannelHandler pipeline(Consumer<ChannelPipeline> build) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        build.accept(channel.pipeline());
      }
    };
  }

  static byte[] random(int length, long seed) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }
}
