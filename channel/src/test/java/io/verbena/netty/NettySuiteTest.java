package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractSocketReuseFdTest;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import io.netty.testsuite.transport.socket.SocketConnectionAttemptTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import io.netty.testsuite.transport.socket.WriteBeforeRegisteredTest;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Netty's own tests of a stream transport. docs/netty.md names those that do not apply. */
@Tag("slow")
@ExtendWith(Leaks.class)
class NettySuiteTest {
  static final List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> BOTH_ENDS =
      List.of(
          new BootstrapComboFactory<>() {
            @Override
            public ServerBootstrap newServerInstance() {
              return Ends.server();
            }

            @Override
            public Bootstrap newClientInstance() {
              return Ends.client();
            }
          });

  /** The suite logs each of its steps. */
  private static final Logger LOG = Logger.getLogger("");

  private static DatagramSocket silentHost;

  /**
   * The suite's own silent host is on the Internet. This one is ours, or in the guest's empty
   * subnet.
   */
  @BeforeAll
  static void makeSilentHost() throws IOException {
    LOG.setLevel(Level.WARNING);
    String address = Ends.CARD.isEmpty() ? "127.0.1.254" : "192.0.2.254";
    System.setProperty("io.netty.testsuite.badHost", address);
    if (Ends.CARD.isEmpty()) {
      silentHost = new DatagramSocket(DeviceOptions.ROCE_V2_PORT, InetAddress.ofLiteral(address));
    }
  }

  @AfterAll
  static void closeSilentHost() {
    if (silentHost != null) {
      silentHost.close();
    }
  }

  /** These buffers are the server's own, and on two devices are foreign to the client. */
  static List<ByteBufAllocator> allocators() {
    return List.of(RdmaByteBufAllocator.of(Ends.SERVER));
  }

  @Nested
  class CompositeGathering extends CompositeBufferGatheringWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class AutoRead extends SocketAutoReadTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class BufRelease extends SocketBufReleaseTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class CancelWrite extends SocketCancelWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class CloseForcibly extends SocketCloseForciblyTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class ConditionalWritability extends SocketConditionalWritabilityTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class Connect extends SocketConnectTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class DataReadInitialState extends SocketDataReadInitialStateTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class PlainEcho extends SocketEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class ExceptionHandling extends SocketExceptionHandlingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class FileRegions extends SocketFileRegionTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class FixedLengthEcho extends SocketFixedLengthEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class GatheringWrite extends SocketGatheringWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class HalfClosed extends SocketHalfClosedTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class MultipleConnect extends SocketMultipleConnectTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class ObjectEcho extends SocketObjectEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class ReadPending extends SocketReadPendingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class Rst extends SocketRstTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class SpdyEcho extends SocketSpdyEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class SslGreeting extends SocketSslGreetingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class SslSessionReuse extends SocketSslSessionReuseTest {
    /** The original also asks for OpenSSL, whose native library the tests do not have. */
    @ParameterizedTest
    @MethodSource("jdkOnly")
    @Override
    public void testSslSessionTrustManagerResumption(
        SslContextBuilder server, SslContextBuilder client, TestInfo info) throws Throwable {
      super.testSslSessionTrustManagerResumption(server, client, info);
    }

    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class StartTls extends SocketStartTlsTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class StringEcho extends SocketStringEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class ReuseFd extends AbstractSocketReuseFdTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }

    @Override
    protected SocketAddress newSocketAddress() {
      return new InetSocketAddress(Ends.ADDRESS, 0);
    }
  }

  @Nested
  class Addresses extends SocketAddressesTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return BOTH_ENDS;
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }

    @Override
    protected void assertAddress(SocketAddress address) {
      assertThat(((InetSocketAddress) address).getPort()).isPositive();
    }
  }

  @Nested
  class WriteBeforeRegistered extends WriteBeforeRegisteredTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return List.of(Ends::client);
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }
  }

  @Nested
  class NotYetConnected extends SocketChannelNotYetConnectedTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return List.of(Ends::client);
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }

    /** Not a test here, since its server is on TCP. {@link StreamTest} has its like. */
    @Override
    public void readMustBePendingUntilChannelIsActive(TestInfo info) {}
  }

  @Nested
  class ConnectionAttempt extends SocketConnectionAttemptTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return List.of(Ends::client);
    }

    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return allocators();
    }

    /** The original first tries the silent host by TCP. */
    @Test
    @Override
    public void testConnectCancellation(TestInfo info) throws Throwable {
      run(info, this::testConnectCancellation);
    }
  }
}
