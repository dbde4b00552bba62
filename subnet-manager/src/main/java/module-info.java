/** The subnet manager, for the verbena command. None of it is public API. */
module io.verbena.sm {
  requires static transitive org.jspecify;
  requires io.verbena.linux;
  requires io.verbena.packet;
  requires java.xml;

  exports io.verbena.sm.election to
      io.verbena.fabric,
      io.verbena.linux;
  exports io.verbena.sm.manager to
      io.verbena.fabric;
  exports io.verbena.sm.performance to
      io.verbena.linux;
  exports io.verbena.sm.port to
      io.verbena.fabric;
  exports io.verbena.sm.sa to
      io.verbena.linux;
  exports io.verbena.sm.status to
      io.verbena.fabric,
      io.verbena.linux;
  exports io.verbena.sm.sweep to
      io.verbena.fabric;
  exports io.verbena.sm.text to
      io.verbena.fabric;
  exports io.verbena.sm.topology to
      io.verbena.fabric;
}
