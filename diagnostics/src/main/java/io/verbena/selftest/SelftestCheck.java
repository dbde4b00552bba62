package io.verbena.selftest;

/** One promise of the API. */
record SelftestCheck(String name, Body body) {
  /** Throws if the promise is broken. */
  interface Body {
    void run(SelftestFixture fixture) throws Exception;
  }
}
