package io.verbena.nic.contract;

/** One promise of the API. */
record Check(String name, Body body) {
  /** Throws if the promise is broken. */
  interface Body {
    void run(Rig rig) throws Exception;
  }
}
