package io.verbena.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.socket.TrafficShapingHandlerTest;
import java.util.List;
import org.junit.jupiter.api.extension.ExtendWith;

/** Netty's tests of traffic shaping, which mostly wait. interop-tests/netty-long runs them. */
@ExtendWith(Leaks.class)
class TrafficShapingSuite extends TrafficShapingHandlerTest {
  @Override
  protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
    return NettySuiteTest.BOTH_ENDS;
  }

  @Override
  protected List<ByteBufAllocator> newAllocators() {
    return NettySuiteTest.allocators();
  }
}
