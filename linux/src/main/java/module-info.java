/** The binding of native libraries. Exported to Verbena's own modules only. */
module io.verbena.linux {
  requires static transitive org.jspecify;

  exports io.verbena.linux to
      io.verbena.shim;
}
