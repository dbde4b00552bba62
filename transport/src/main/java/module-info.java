/** The verbs API, its software device, and a simulated network to test programs on. */
module io.verbena.transport {
  requires static transitive org.jspecify;
  requires io.netty.common;
  requires io.netty.transport;
  requires io.netty.transport.classes.epoll;
  requires io.netty.transport.classes.io_uring;
  requires io.netty.transport.unix.common;
  requires io.verbena.packet;
  requires jdk.net;

  exports io.verbena.sim;
  exports io.verbena.verbs;
}
