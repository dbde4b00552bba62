/** The daemon of {@code verbena run}. Only the command uses it: none of it is public API. */
module io.verbena.shim {
  requires static transitive org.jspecify;
  requires io.netty.common;
  requires io.verbena.fabric;
  requires io.verbena.linux;
  requires io.verbena.loop;
  requires io.verbena.nic;
  requires io.verbena.transport;

  exports io.verbena.shim to
      io.verbena.linux;
}
