/** The subnet manager, for the verbena command. None of it is public API. */
module io.verbena.sm {
  requires static transitive org.jspecify;
  requires io.verbena.packet;
  requires java.xml;
}
