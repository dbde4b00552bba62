import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.verbena.netty.RdmaChannel;
import io.verbena.netty.RdmaServerChannel;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;

/**
 * A gRPC server and its client over RDMA. Its messages are plain text, so that it needs no
 * generated code; a generated service and stub take the same server and channel.
 */
public final class GrpcHello {
  private static final int PORT = 50051;

  private static final MethodDescriptor.Marshaller<String> TEXT =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(String text) {
          return new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
        }

        @Override
        public String parse(InputStream stream) {
          try {
            return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  private static final MethodDescriptor<String, String> GREET =
      MethodDescriptor.newBuilder(TEXT, TEXT)
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("Greeter/Greet")
          .build();

  private GrpcHello() {}

  public static void main(String[] arguments) throws InterruptedException {
    EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    int status = 0;
    try {
      if (arguments.length == 0) {
        Server server = serve(group);
        System.out.println(greet(group, "localhost", "world"));
        server.shutdown().awaitTermination();
      } else if (arguments.length == 1 && arguments[0].equals("serve")) {
        Server server = serve(group);
        System.out.println("Listening on port " + PORT);
        server.awaitTermination();
      } else if (arguments.length == 3 && arguments[0].equals("greet")) {
        System.out.println(greet(group, arguments[1], arguments[2]));
      } else {
        System.err.println("usage: GrpcHello [serve | greet HOST NAME]");
        status = 2;
      }
    } catch (IOException | StatusRuntimeException e) {
      System.err.println("GrpcHello: " + (e.getCause() == null ? e : e.getCause()).getMessage());
      status = 1;
    } finally {
      group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
    }
    System.exit(status);
  }

  private static Server serve(EventLoopGroup group) throws IOException {
    return NettyServerBuilder.forPort(PORT)
        .channelType(RdmaServerChannel.class)
        .bossEventLoopGroup(group)
        .workerEventLoopGroup(group)
        .addService(
            ServerServiceDefinition.builder("Greeter")
                .addMethod(
                    GREET,
                    ServerCalls.asyncUnaryCall(
                        (name, reply) -> {
                          reply.onNext("Hello, " + name + ", over RDMA");
                          reply.onCompleted();
                        }))
                .build())
        .build()
        .start();
  }

  private static String greet(EventLoopGroup group, String host, String name)
      throws InterruptedException {
    ManagedChannel channel =
        NettyChannelBuilder.forAddress(host, PORT)
            .channelType(RdmaChannel.class)
            .eventLoopGroup(group)
            .usePlaintext()
            .build();
    try {
      return ClientCalls.blockingUnaryCall(channel, GREET, CallOptions.DEFAULT, name);
    } finally {
      channel.shutdown().awaitTermination(5, TimeUnit.SECONDS);
    }
  }
}
