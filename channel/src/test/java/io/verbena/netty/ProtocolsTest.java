package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stock TLS, HTTP/1.1, HTTP/2 and gRPC, unchanged. {@link LossTest} runs this at 1% loss. */
@Tag("slow")
@ExtendWith(Leaks.class)
@SuppressWarnings("FutureReturnValueIgnored")
class ProtocolsTest {
  private static final int[] SIZES = {0, 1, 2048, 70_000, 1_500_000, 5};

  private static final MethodDescriptor.Marshaller<byte[]> BYTES =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] value) {
          return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
          try {
            return stream.readAllBytes();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  private static final class HttpEcho extends SimpleChannelInboundHandler<FullHttpRequest> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
      var response =
          new DefaultFullHttpResponse(
              HttpVersion.HTTP_1_1, HttpResponseStatus.OK, request.content().retain());
      HttpUtil.setContentLength(response, request.content().readableBytes());
      context.writeAndFlush(response);
    }
  }

  private final BlockingQueue<byte[]> bodies = new LinkedBlockingQueue<>();

  private ChannelHandler bodyReader() {
    return new SimpleChannelInboundHandler<FullHttpResponse>() {
      @Override
      protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
        bodies.add(ByteBufUtil.getBytes(response.content()));
      }
    };
  }

  private void post(Channel channel, int size) throws InterruptedException {
    byte[] body = Ends.random(size, size);
    var request =
        new DefaultFullHttpRequest(
            HttpVersion.HTTP_1_1, HttpMethod.POST, "/", Unpooled.wrappedBuffer(body));
    request.headers().set("host", "test").setInt("content-length", size);
    channel.writeAndFlush(request);
    assertThat(Arrays.mismatch(bodies.take(), body)).isEqualTo(-1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void http11EchoesBodiesWithAndWithoutTls(boolean tls) throws Exception {
    X509Bundle identity =
        new CertificateBuilder()
            .subject("CN=test")
            .addSanDnsName("test")
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
    SslContext serverTls = SslContextBuilder.forServer(identity.toKeyManagerFactory()).build();
    SslContext clientTls =
        SslContextBuilder.forClient().trustManager(identity.getCertificate()).build();
    Channel listener =
        Ends.server()
            .childHandler(
                Ends.pipeline(
                    pipeline -> {
                      if (tls) {
                        pipeline.addLast(patient(serverTls.newHandler(pipeline.channel().alloc())));
                      }
                      pipeline.addLast(
                          new HttpServerCodec(), new HttpObjectAggregator(1 << 24), new HttpEcho());
                    }))
            .bind(Ends.ADDRESS, 0)
            .sync()
            .channel();
    Channel client =
        Ends.client()
            .handler(
                Ends.pipeline(
                    pipeline -> {
                      if (tls) {
                        pipeline.addLast(
                            patient(clientTls.newHandler(pipeline.channel().alloc(), "test", 443)));
                      }
                      pipeline.addLast(
                          new HttpClientCodec(), new HttpObjectAggregator(1 << 24), bodyReader());
                    }))
            .connect(listener.localAddress())
            .sync()
            .channel();

    for (int size : SIZES) {
      post(client, size);
    }
    client.close().sync();
    listener.close().sync();
  }

  /** An emulated guest needs more than the usual 10 s for its first handshake. */
  private static SslHandler patient(SslHandler handler) {
    handler.setHandshakeTimeoutMillis(0);
    return handler;
  }

  @Test
  void http2EchoesBodiesOnItsStreams() throws Exception {
    Channel listener =
        Ends.server()
            .childHandler(
                Ends.pipeline(
                    pipeline ->
                        pipeline.addLast(
                            Http2FrameCodecBuilder.forServer().build(),
                            new Http2MultiplexHandler(
                                Ends.pipeline(
                                    stream ->
                                        stream.addLast(
                                            new Http2StreamFrameToHttpObjectCodec(true),
                                            new HttpObjectAggregator(1 << 24),
                                            new HttpEcho()))))))
            .bind(Ends.ADDRESS, 0)
            .sync()
            .channel();
    Channel client =
        Ends.client()
            .handler(
                Ends.pipeline(
                    pipeline ->
                        pipeline.addLast(
                            Http2FrameCodecBuilder.forClient().build(),
                            new Http2MultiplexHandler(new Echo()))))
            .connect(listener.localAddress())
            .sync()
            .channel();

    for (int size : SIZES) {
      post(
          new Http2StreamChannelBootstrap(client)
              .handler(
                  Ends.pipeline(
                      stream ->
                          stream.addLast(
                              new Http2StreamFrameToHttpObjectCodec(false),
                              new HttpObjectAggregator(1 << 24),
                              bodyReader())))
              .open()
              .get(),
          size);
    }
    client.close().sync();
    listener.close().sync();
  }

  private static MethodDescriptor<byte[], byte[]> method(MethodDescriptor.MethodType type) {
    return MethodDescriptor.newBuilder(BYTES, BYTES)
        .setType(type)
        .setFullMethodName("Echo/" + type)
        .build();
  }

  private static StreamObserver<byte[]> observer(
      Consumer<byte[]> onMessage, Consumer<Status> onEnd) {
    return new StreamObserver<>() {
      @Override
      public void onNext(byte[] message) {
        onMessage.accept(message);
      }

      @Override
      public void onError(Throwable cause) {
        onEnd.accept(Status.fromThrowable(cause));
      }

      @Override
      public void onCompleted() {
        onEnd.accept(Status.OK);
      }
    };
  }

  @Test
  void grpcMakesUnaryAndStreamingCalls() throws Exception {
    var unary = method(MethodDescriptor.MethodType.UNARY);
    var streaming = method(MethodDescriptor.MethodType.BIDI_STREAMING);
    Server server =
        NettyServerBuilder.forAddress(new InetSocketAddress(Ends.ADDRESS, 0))
            .channelType(RdmaServerChannel.class)
            .bossEventLoopGroup(Ends.SERVER_LOOPS)
            .workerEventLoopGroup(Ends.SERVER_LOOPS)
            .withOption(RdmaChannelOption.DEVICE, Ends.SERVER)
            .addService(
                ServerServiceDefinition.builder("Echo")
                    .addMethod(
                        unary,
                        ServerCalls.asyncUnaryCall(
                            (request, replies) -> {
                              replies.onNext(request);
                              replies.onCompleted();
                            }))
                    .addMethod(
                        streaming,
                        ServerCalls.asyncBidiStreamingCall(
                            replies -> observer(replies::onNext, _ -> replies.onCompleted())))
                    .build())
            .build()
            .start();
    ManagedChannel channel =
        NettyChannelBuilder.forAddress(server.getListenSockets().getFirst())
            .channelType(RdmaChannel.class)
            .eventLoopGroup(Ends.CLIENT_LOOPS)
            .withOption(RdmaChannelOption.DEVICE, Ends.CLIENT)
            .usePlaintext()
            .build();

    CompletableFuture<Status> ended = new CompletableFuture<>();
    var requests =
        ClientCalls.asyncBidiStreamingCall(
            channel.newCall(streaming, CallOptions.DEFAULT),
            observer(bodies::add, ended::complete));
    for (int size : SIZES) {
      byte[] message = Ends.random(size, size);
      requests.onNext(message);
      assertThat(
              Arrays.mismatch(
                  ClientCalls.blockingUnaryCall(channel, unary, CallOptions.DEFAULT, message),
                  message))
          .isEqualTo(-1);
    }
    requests.onCompleted();

    assertThat(ended.get()).isEqualTo(Status.OK);
    for (int size : SIZES) {
      assertThat(Arrays.mismatch(bodies.remove(), Ends.random(size, size))).isEqualTo(-1);
    }
    assertThat(channel.shutdown().awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    assertThat(server.shutdown().awaitTermination(1, TimeUnit.MINUTES)).isTrue();
  }
}
