/** The binding of native libraries, and control sockets. Exported to Verbena's own modules only. */
module io.verbena.linux {
  requires static transitive org.jspecify;

  exports io.verbena.control to
      io.verbena.fabric,
      io.verbena.shim,
      io.verbena.sm;
  exports io.verbena.linux to
      io.verbena.fabric,
      io.verbena.loop,
      io.verbena.nic,
      io.verbena.shim,
      io.verbena.sm,
      io.verbena.transport;
}
