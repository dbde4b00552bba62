package io.verbena.netty;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannelConfig;

/** The options of an {@link RdmaChannel}. */
final class RdmaChannelConfig extends SocketOptionsConfig implements SocketChannelConfig {
  private volatile boolean allocatorChosen;

  RdmaChannelConfig(AbstractRdmaChannel channel) {
    super(channel, new AdaptiveRecvByteBufAllocator());
    declare(ChannelOption.TCP_NODELAY, true);
    declare(ChannelOption.SO_LINGER, -1);
    declare(ChannelOption.SO_SNDBUF, StreamProtocol.WINDOW_BYTES);
    declare(ChannelOption.SO_RCVBUF, StreamProtocol.WINDOW_BYTES);
    declare(ChannelOption.SO_KEEPALIVE, true);
    declare(ChannelOption.IP_TOS, 0);
    declare(ChannelOption.SO_REUSEADDR, false);
    declare(ChannelOption.ALLOW_HALF_CLOSURE, false);
  }

  /** Takes an allocator, unless the user has chosen one. */
  void suggestAllocator(ByteBufAllocator allocator) {
    if (!allocatorChosen) {
      super.setAllocator(allocator);
    }
  }

  @Override
  public boolean isTcpNoDelay() {
    return valueOf(ChannelOption.TCP_NODELAY);
  }

  @Override
  public SocketChannelConfig setTcpNoDelay(boolean value) {
    setOption(ChannelOption.TCP_NODELAY, value);
    return this;
  }

  @Override
  public int getSoLinger() {
    return valueOf(ChannelOption.SO_LINGER);
  }

  @Override
  public SocketChannelConfig setSoLinger(int value) {
    setOption(ChannelOption.SO_LINGER, value);
    return this;
  }

  @Override
  public int getSendBufferSize() {
    return valueOf(ChannelOption.SO_SNDBUF);
  }

  @Override
  public SocketChannelConfig setSendBufferSize(int value) {
    setOption(ChannelOption.SO_SNDBUF, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return valueOf(ChannelOption.SO_RCVBUF);
  }

  @Override
  public SocketChannelConfig setReceiveBufferSize(int value) {
    setOption(ChannelOption.SO_RCVBUF, value);
    return this;
  }

  @Override
  public boolean isKeepAlive() {
    return valueOf(ChannelOption.SO_KEEPALIVE);
  }

  @Override
  public SocketChannelConfig setKeepAlive(boolean value) {
    setOption(ChannelOption.SO_KEEPALIVE, value);
    return this;
  }

  @Override
  public int getTrafficClass() {
    return valueOf(ChannelOption.IP_TOS);
  }

  @Override
  public SocketChannelConfig setTrafficClass(int value) {
    setOption(ChannelOption.IP_TOS, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return valueOf(ChannelOption.SO_REUSEADDR);
  }

  @Override
  public SocketChannelConfig setReuseAddress(boolean value) {
    setOption(ChannelOption.SO_REUSEADDR, value);
    return this;
  }

  @Override
  public boolean isAllowHalfClosure() {
    return valueOf(ChannelOption.ALLOW_HALF_CLOSURE);
  }

  @Override
  public SocketChannelConfig setAllowHalfClosure(boolean value) {
    setOption(ChannelOption.ALLOW_HALF_CLOSURE, value);
    return this;
  }

  @Override
  public SocketChannelConfig setPerformancePreferences(
      int connectionTime, int latency, int bandwidth) {
    return this;
  }

  @Override
  public SocketChannelConfig setConnectTimeoutMillis(int value) {
    super.setConnectTimeoutMillis(value);
    return this;
  }

  @Override
  @Deprecated
  public SocketChannelConfig setMaxMessagesPerRead(int value) {
    super.setMaxMessagesPerRead(value);
    return this;
  }

  @Override
  public SocketChannelConfig setWriteSpinCount(int value) {
    super.setWriteSpinCount(value);
    return this;
  }

  @Override
  public SocketChannelConfig setAllocator(ByteBufAllocator value) {
    super.setAllocator(value);
    allocatorChosen = true;
    return this;
  }

  @Override
  public SocketChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
    super.setRecvByteBufAllocator(value);
    return this;
  }

  @Override
  public SocketChannelConfig setAutoRead(boolean value) {
    super.setAutoRead(value);
    return this;
  }

  @Override
  public SocketChannelConfig setMessageSizeEstimator(MessageSizeEstimator value) {
    super.setMessageSizeEstimator(value);
    return this;
  }

  @Override
  public SocketChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
    super.setWriteBufferWaterMark(value);
    return this;
  }

  @Override
  public SocketChannelConfig setAutoClose(boolean value) {
    super.setAutoClose(value);
    return this;
  }
}
