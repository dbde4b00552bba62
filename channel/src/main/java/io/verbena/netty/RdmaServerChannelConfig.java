package io.verbena.netty;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ServerSocketChannelConfig;

/** The options of an {@link RdmaServerChannel}. */
final class RdmaServerChannelConfig extends SocketOptionsConfig
    implements ServerSocketChannelConfig {
  RdmaServerChannelConfig(AbstractRdmaChannel channel) {
    super(channel, new ServerChannelRecvByteBufAllocator());
    declare(ChannelOption.SO_BACKLOG, 4096);
    declare(ChannelOption.SO_REUSEADDR, false);
    declare(ChannelOption.SO_RCVBUF, StreamProtocol.WINDOW_BYTES);
  }

  @Override
  public int getBacklog() {
    return valueOf(ChannelOption.SO_BACKLOG);
  }

  @Override
  public ServerSocketChannelConfig setBacklog(int value) {
    setOption(ChannelOption.SO_BACKLOG, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return valueOf(ChannelOption.SO_REUSEADDR);
  }

  @Override
  public ServerSocketChannelConfig setReuseAddress(boolean value) {
    setOption(ChannelOption.SO_REUSEADDR, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return valueOf(ChannelOption.SO_RCVBUF);
  }

  @Override
  public ServerSocketChannelConfig setReceiveBufferSize(int value) {
    setOption(ChannelOption.SO_RCVBUF, value);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setPerformancePreferences(
      int connectionTime, int latency, int bandwidth) {
    return this;
  }

  @Override
  public ServerSocketChannelConfig setConnectTimeoutMillis(int value) {
    super.setConnectTimeoutMillis(value);
    return this;
  }

  @Override
  @Deprecated
  public ServerSocketChannelConfig setMaxMessagesPerRead(int value) {
    super.setMaxMessagesPerRead(value);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setWriteSpinCount(int value) {
    super.setWriteSpinCount(value);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setAllocator(ByteBufAllocator value) {
    super.setAllocator(value);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
    super.setRecvByteBufAllocator(value);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setAutoRead(boolean value) {
    super.setAutoRead(value);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setMessageSizeEstimator(MessageSizeEstimator value) {
    super.setMessageSizeEstimator(value);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
    super.setWriteBufferWaterMark(value);
    return this;
  }

  @Override
  @Deprecated
  public ServerSocketChannelConfig setWriteBufferHighWaterMark(int value) {
    super.setWriteBufferHighWaterMark(value);
    return this;
  }

  @Override
  @Deprecated
  public ServerSocketChannelConfig setWriteBufferLowWaterMark(int value) {
    super.setWriteBufferLowWaterMark(value);
    return this;
  }
}
