/**
 * The verbs API. A program requires {@code io.verbena.transport}, which brings this and a device.
 */
module io.verbena.verbs {
  requires static transitive org.jspecify;

  exports io.verbena.verbs;
  exports io.verbena.spi to
      io.verbena.engine,
      io.verbena.loop,
      io.verbena.nic,
      io.verbena.transport;

  uses io.verbena.verbs.DeviceProvider;
  uses io.verbena.verbs.EngineProvider;
}
