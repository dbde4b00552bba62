package io.verbena.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import java.util.List;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Netty's TLS echo in all its variants, which take too long for CI. interop-tests/netty-long runs
 * it.
 */
@ExtendWith(Leaks.class)
class SslEchoSuite extends SocketSslEchoTest {
  @Override
  protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
    return NettySuiteTest.BOTH_ENDS;
  }

  @Override
  protected List<ByteBufAllocator> newAllocators() {
    return NettySuiteTest.allocators();
  }
}
