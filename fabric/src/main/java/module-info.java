/** The soft InfiniBand fabric. None of it is public API. */
module io.verbena.fabric {
  requires static transitive org.jspecify;
  requires static io.verbena.sm;
  requires io.netty.common;
  requires io.verbena.linux;
  requires io.verbena.loop;

  exports io.verbena.fabric to
      io.verbena.linux;
  exports io.verbena.fabric.cable to
      io.verbena.linux,
      io.verbena.shim;
  exports io.verbena.fabric.control to
      io.verbena.linux;
  exports io.verbena.fabric.node to
      io.verbena.linux,
      io.verbena.shim;
  exports io.verbena.fabric.udp to
      io.verbena.shim,
      io.verbena.transport;
}
