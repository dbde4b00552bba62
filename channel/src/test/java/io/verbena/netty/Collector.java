package io.verbena.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps what a channel reads, and what else happens to it. */
final class Collector extends ChannelInboundHandlerAdapter {
  final List<Object> events = new CopyOnWriteArrayList<>();
  final List<Throwable> failures = new CopyOnWriteArrayList<>();
  final CompletableFuture<RdmaChannel> active = new CompletableFuture<>();
  final CompletableFuture<Void> inactive = new CompletableFuture<>();
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  byte[] bytes() {
    return bytes.toByteArray();
  }

  int size() {
    return bytes.size();
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    active.complete((RdmaChannel) context.channel());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    bytes.writeBytes(ByteBufUtil.getBytes((ByteBuf) message));
    ((ByteBuf) message).release();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    events.add(event);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    failures.add(cause);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    inactive.complete(null);
  }
}
