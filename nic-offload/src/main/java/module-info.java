/** The verbs API on real devices. None of it is public API. */
module io.verbena.nic {
  requires static transitive org.jspecify;
  requires io.netty.common;
  requires io.verbena.linux;
  requires io.verbena.loop;
  requires io.verbena.transport;

  exports io.verbena.nic.caps to
      io.verbena.shim;
  exports io.verbena.nic.prm to
      io.verbena.shim;

  provides io.verbena.spi.Backend with
      io.verbena.nic.backend.LibibverbsBackend;
}
