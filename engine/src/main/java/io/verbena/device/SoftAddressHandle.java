package io.verbena.device;

import io.verbena.link.Route;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;

/** An address handle: a path that has been checked, and the route that it gives. */
public record SoftAddressHandle(SoftProtectionDomain domain, AddressVector path, Route route)
    implements AddressHandle {
  /** Keeps the domain open until {@link #release}, for a front whose handles are destroyed. */
  public SoftAddressHandle retain() {
    domain.device().runLocked(() -> domain.references.add(1));
    return this;
  }

  public void release() {
    domain.device().runLocked(() -> domain.references.add(-1));
  }
}
