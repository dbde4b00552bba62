package io.verbena.device;

import io.verbena.link.Route;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;

/** An address handle: a path that has been checked, and the route that it gives. */
public record SoftAddressHandle(SoftProtectionDomain domain, AddressVector path, Route route)
    implements AddressHandle {
  /** Whether the queue pairs of a domain may use it. */
  public boolean serves(SoftProtectionDomain other) {
    return domain.protection().equals(other.protection());
  }

  /** Keeps the domain open until {@link #release}, for a front whose handles are destroyed. */
  public SoftAddressHandle retain() {
    domain.device().runLocked(() -> domain.references.add(1));
    return this;
  }

  public void release() {
    domain.device().runLocked(() -> domain.references.add(-1));
  }
}
