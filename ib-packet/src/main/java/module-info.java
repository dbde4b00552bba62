/** Wire formats. Exported to Verbena's own modules only: none of it is public API. */
module io.verbena.packet {
  requires static transitive org.jspecify;

  exports io.verbena.packet.capture to
      io.verbena.fabric;
  exports io.verbena.packet.crc to
      io.verbena.engine,
      io.verbena.fabric,
      io.verbena.loop;
  exports io.verbena.packet.header to
      io.verbena.engine,
      io.verbena.fabric,
      io.verbena.loop,
      io.verbena.nic,
      io.verbena.transport;
  exports io.verbena.packet.mad to
      io.verbena.engine,
      io.verbena.shim,
      io.verbena.fabric,
      io.verbena.nic,
      io.verbena.sm,
      io.verbena.transport;
}
