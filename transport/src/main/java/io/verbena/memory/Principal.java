package io.verbena.memory;

/**
 * On whose behalf memory is touched: a queue pair, or a shared receive queue. Type 2 windows open
 * only to the principal that bound them, so each has an instance of its own.
 */
public final class Principal {
  final Object domain;

  /** Makes a principal of a protection domain, which is compared by identity. */
  public Principal(Object domain) {
    this.domain = domain;
  }
}
