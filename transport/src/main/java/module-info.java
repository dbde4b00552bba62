/** The verbs API, its software device, and a simulated network to test programs on. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Micrometer is one.
module io.verbena.transport {
  requires static transitive org.jspecify;
  requires transitive micrometer.core;
  requires io.netty.common;
  requires io.netty.transport;
  requires io.netty.transport.classes.epoll;
  requires io.netty.transport.classes.io_uring;
  requires io.netty.transport.unix.common;
  requires io.verbena.packet;
  requires jdk.net;

  exports io.verbena.metrics;
  exports io.verbena.sim;
  exports io.verbena.verbs;

  // The daemon puts its own queues and memory under the engine. None of this is public API.
  exports io.verbena.cable to
      io.verbena.shim;
  exports io.verbena.cm to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.device to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.engine to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.link to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.mad to
      io.verbena.shim;
  exports io.verbena.memory to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.node to
      io.verbena.shim;
  exports io.verbena.qp to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.queue to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.udp to
      io.verbena.shim;

  // The back end for hardware, which shares the device's checks and its convenient layer.
  exports io.verbena.connection to
      io.verbena.nic;
  exports io.verbena.spi to
      io.verbena.nic;
  exports io.verbena.wait to
      io.verbena.nic;

  uses io.verbena.spi.Backend;
}
