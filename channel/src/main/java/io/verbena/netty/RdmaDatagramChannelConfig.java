package io.verbena.netty;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.DatagramChannelConfig;
import io.verbena.verbs.Mtu;
import java.net.InetAddress;
import java.net.NetworkInterface;
import org.jspecify.annotations.Nullable;

/** The options of an {@link RdmaDatagramChannel}. */
final class RdmaDatagramChannelConfig extends SocketOptionsConfig implements DatagramChannelConfig {
  RdmaDatagramChannelConfig(AbstractRdmaChannel channel) {
    super(channel, new FixedRecvByteBufAllocator(Mtu.MTU_4096.bytes()));
    declare(ChannelOption.SO_SNDBUF, StreamProtocol.WINDOW_BYTES);
    declare(ChannelOption.SO_RCVBUF, StreamProtocol.WINDOW_BYTES);
    declare(ChannelOption.IP_TOS, 0);
    declare(ChannelOption.SO_REUSEADDR, false);
    declare(ChannelOption.SO_BROADCAST, false);
    declare(ChannelOption.IP_MULTICAST_LOOP_DISABLED, false);
    declare(ChannelOption.IP_MULTICAST_TTL, 1);
    declare(ChannelOption.IP_MULTICAST_ADDR, null);
    declare(ChannelOption.IP_MULTICAST_IF, null);
  }

  @Override
  public int getSendBufferSize() {
    return valueOf(ChannelOption.SO_SNDBUF);
  }

  @Override
  public DatagramChannelConfig setSendBufferSize(int value) {
    setOption(ChannelOption.SO_SNDBUF, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return valueOf(ChannelOption.SO_RCVBUF);
  }

  @Override
  public DatagramChannelConfig setReceiveBufferSize(int value) {
    setOption(ChannelOption.SO_RCVBUF, value);
    return this;
  }

  @Override
  public int getTrafficClass() {
    return valueOf(ChannelOption.IP_TOS);
  }

  @Override
  public DatagramChannelConfig setTrafficClass(int value) {
    setOption(ChannelOption.IP_TOS, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return valueOf(ChannelOption.SO_REUSEADDR);
  }

  @Override
  public DatagramChannelConfig setReuseAddress(boolean value) {
    setOption(ChannelOption.SO_REUSEADDR, value);
    return this;
  }

  @Override
  public boolean isBroadcast() {
    return valueOf(ChannelOption.SO_BROADCAST);
  }

  @Override
  public DatagramChannelConfig setBroadcast(boolean value) {
    setOption(ChannelOption.SO_BROADCAST, value);
    return this;
  }

  @Override
  public boolean isLoopbackModeDisabled() {
    return valueOf(ChannelOption.IP_MULTICAST_LOOP_DISABLED);
  }

  @Override
  public DatagramChannelConfig setLoopbackModeDisabled(boolean value) {
    setOption(ChannelOption.IP_MULTICAST_LOOP_DISABLED, value);
    return this;
  }

  @Override
  public int getTimeToLive() {
    return valueOf(ChannelOption.IP_MULTICAST_TTL);
  }

  @Override
  public DatagramChannelConfig setTimeToLive(int value) {
    setOption(ChannelOption.IP_MULTICAST_TTL, value);
    return this;
  }

  @Override
  public @Nullable InetAddress getInterface() {
    return getOption(ChannelOption.IP_MULTICAST_ADDR);
  }

  @Override
  public DatagramChannelConfig setInterface(InetAddress value) {
    setOption(ChannelOption.IP_MULTICAST_ADDR, value);
    return this;
  }

  @Override
  public @Nullable NetworkInterface getNetworkInterface() {
    return getOption(ChannelOption.IP_MULTICAST_IF);
  }

  @Override
  public DatagramChannelConfig setNetworkInterface(NetworkInterface value) {
    setOption(ChannelOption.IP_MULTICAST_IF, value);
    return this;
  }

  @Override
  public DatagramChannelConfig setConnectTimeoutMillis(int value) {
    super.setConnectTimeoutMillis(value);
    return this;
  }

  @Override
  @Deprecated
  public DatagramChannelConfig setMaxMessagesPerRead(int value) {
    super.setMaxMessagesPerRead(value);
    return this;
  }

  @Override
  public DatagramChannelConfig setWriteSpinCount(int value) {
    super.setWriteSpinCount(value);
    return this;
  }

  @Override
  public DatagramChannelConfig setAllocator(ByteBufAllocator value) {
    super.setAllocator(value);
    return this;
  }

  @Override
  public DatagramChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
    super.setRecvByteBufAllocator(value);
    return this;
  }

  @Override
  public DatagramChannelConfig setAutoRead(boolean value) {
    super.setAutoRead(value);
    return this;
  }

  @Override
  public DatagramChannelConfig setMessageSizeEstimator(MessageSizeEstimator value) {
    super.setMessageSizeEstimator(value);
    return this;
  }

  @Override
  public DatagramChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
    super.setWriteBufferWaterMark(value);
    return this;
  }

  @Override
  public DatagramChannelConfig setAutoClose(boolean value) {
    super.setAutoClose(value);
    return this;
  }
}
