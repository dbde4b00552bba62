/** Runs an engine on a thread and Netty's event loop. None of it is public API. */
module io.verbena.loop {
  requires static transitive org.jspecify;
  requires transitive io.netty.transport;
  requires transitive io.verbena.engine;
  requires io.netty.common;
  requires io.netty.transport.classes.epoll;
  requires io.netty.transport.classes.io_uring;
  requires io.netty.transport.unix.common;
  requires io.verbena.linux;

  exports io.verbena.loop to
      io.verbena.fabric,
      io.verbena.nic,
      io.verbena.shim,
      io.verbena.transport;
  exports io.verbena.socket to
      io.verbena.fabric,
      io.verbena.transport;
}
