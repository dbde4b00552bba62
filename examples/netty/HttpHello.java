import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.verbena.netty.RdmaChannel;
import io.verbena.netty.RdmaServerChannel;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/** An HTTP server and its client over RDMA. Only the two channel classes differ from TCP's. */
public final class HttpHello {
  private static final int PORT = 8080;
  private static final int MOST_BYTES = 1 << 20;

  private HttpHello() {}

  public static void main(String[] arguments) throws InterruptedException {
    EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    int status = 0;
    try {
      if (arguments.length == 0) {
        serve(group);
        System.out.println(get(group, "localhost", "/world"));
      } else if (arguments.length == 1 && arguments[0].equals("serve")) {
        Channel server = serve(group);
        System.out.println("Listening on port " + PORT);
        server.closeFuture().sync();
      } else if (arguments.length == 3 && arguments[0].equals("get")) {
        System.out.println(get(group, arguments[1], arguments[2]));
      } else {
        System.err.println("usage: HttpHello [serve | get HOST PATH]");
        status = 2;
      }
    } catch (ExecutionException e) {
      System.err.println("HttpHello: " + e.getCause().getMessage());
      status = 1;
    } finally {
      group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
    }
    System.exit(status);
  }

  private static Channel serve(EventLoopGroup group)
      throws InterruptedException, ExecutionException {
    var bound =
        new ServerBootstrap()
            .group(group)
            .channel(RdmaServerChannel.class)
            .childHandler(
                new ChannelInitializer<SocketChannel>() {
                  @Override
                  protected void initChannel(SocketChannel channel) {
                    channel
                        .pipeline()
                        .addLast(
                            new HttpServerCodec(),
                            new HttpServerKeepAliveHandler(),
                            new HttpObjectAggregator(MOST_BYTES),
                            new Greeter());
                  }
                })
            .bind(PORT);
    bound.get();
    return bound.channel();
  }

  private static String get(EventLoopGroup group, String host, String path)
      throws InterruptedException, ExecutionException {
    CompletableFuture<String> body = new CompletableFuture<>();
    var connected =
        new Bootstrap()
            .group(group)
            .channel(RdmaChannel.class)
            .handler(
                new ChannelInitializer<SocketChannel>() {
                  @Override
                  protected void initChannel(SocketChannel channel) {
                    channel
                        .pipeline()
                        .addLast(
                            new HttpClientCodec(),
                            new HttpObjectAggregator(MOST_BYTES),
                            new BodyReader(body));
                  }
                })
            .connect(host, PORT);
    connected.get();
    var request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, path);
    request.headers().set(HttpHeaderNames.HOST, host);
    connected.channel().writeAndFlush(request).get();
    return body.get();
  }

  private static final class Greeter extends SimpleChannelInboundHandler<FullHttpRequest> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
      var text =
          Unpooled.copiedBuffer("Hello, " + request.uri() + ", over RDMA", StandardCharsets.UTF_8);
      var response =
          new DefaultFullHttpResponse(request.protocolVersion(), HttpResponseStatus.OK, text);
      response.headers().set(HttpHeaderNames.CONTENT_TYPE, "text/plain; charset=utf-8");
      HttpUtil.setContentLength(response, text.readableBytes());
      context.writeAndFlush(response, context.voidPromise());
    }
  }

  private static final class BodyReader extends SimpleChannelInboundHandler<FullHttpResponse> {
    private final CompletableFuture<String> body;

    BodyReader(CompletableFuture<String> body) {
      this.body = body;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
      body.complete(response.content().toString(StandardCharsets.UTF_8));
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      body.completeExceptionally(new IOException("The server closed without an answer."));
    }
  }
}
