/** The software device, and a simulated network to test programs on. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Micrometer is one.
module io.verbena.transport {
  requires static transitive org.jspecify;
  requires transitive io.verbena.verbs;
  requires transitive micrometer.core;
  requires io.netty.common;
  requires io.verbena.fabric;
  requires io.verbena.linux;
  requires io.verbena.loop;
  requires jdk.net;

  exports io.verbena.host to
      io.verbena.shim;
  exports io.verbena.metrics;
  exports io.verbena.reuseport to
      io.verbena.shim;
  exports io.verbena.sim;
  exports io.verbena.udp to
      io.verbena.shim;

  uses io.verbena.spi.Backend;

  provides io.verbena.verbs.DeviceProvider with
      io.verbena.transport.DeviceSelector;
}
