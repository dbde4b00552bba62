package io.verbena.selftest;

/** One check of the self-test, which tries one promise of the API on a device. */
record SelftestCheck(String name, Body body) {
  /** Throws if the promise is broken. */
  interface Body {
    void run(SelftestFixture fixture) throws Exception;
  }

  /** A body that needs only the two ends of an RC connection. */
  interface RcBody {
    void run(SelftestQueuePair near, SelftestQueuePair far) throws Exception;
  }

  static SelftestCheck onRc(String name, RcBody body) {
    return new SelftestCheck(
        name,
        fixture -> {
          SelftestFixture.Pair pair = fixture.rc();
          body.run(pair.near(), pair.far());
        });
  }
}
