/** The protocols and the verbs objects. None of it is public API. */
module io.verbena.engine {
  requires static transitive org.jspecify;
  requires transitive io.verbena.packet;
  requires transitive io.verbena.verbs;

  exports io.verbena.cm to
      io.verbena.shim;
  exports io.verbena.congestion to
      io.verbena.fabric;
  exports io.verbena.connection to
      io.verbena.nic;
  exports io.verbena.device to
      io.verbena.fabric,
      io.verbena.loop,
      io.verbena.nic,
      io.verbena.shim,
      io.verbena.transport;
  exports io.verbena.engine to
      io.verbena.fabric,
      io.verbena.loop,
      io.verbena.shim,
      io.verbena.transport;
  exports io.verbena.fault to
      io.verbena.shim,
      io.verbena.transport;
  exports io.verbena.link to
      io.verbena.fabric,
      io.verbena.linux,
      io.verbena.loop,
      io.verbena.nic,
      io.verbena.shim,
      io.verbena.transport;
  exports io.verbena.mad to
      io.verbena.fabric,
      io.verbena.shim;
  exports io.verbena.memory to
      io.verbena.fabric,
      io.verbena.loop,
      io.verbena.nic,
      io.verbena.shim,
      io.verbena.transport;
  exports io.verbena.qp to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.queue to
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.resource to
      io.verbena.fabric,
      io.verbena.nic,
      io.verbena.shim;
  exports io.verbena.timer to
      io.verbena.fabric,
      io.verbena.loop,
      io.verbena.shim,
      io.verbena.transport;
  exports io.verbena.wait to
      io.verbena.fabric,
      io.verbena.loop,
      io.verbena.nic,
      io.verbena.transport;

  provides io.verbena.verbs.EngineProvider with
      io.verbena.device.SoftEngineProvider;
}
