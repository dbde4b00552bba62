/** Netty's channels on the verbs API. */
module io.verbena.netty {
  requires static transitive org.jspecify;
  requires transitive io.netty.buffer;
  requires transitive io.netty.common;
  requires transitive io.netty.transport;
  requires transitive io.verbena.verbs;

  exports io.verbena.netty;
}
