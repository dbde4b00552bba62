package io.verbena.interop.testbed;

/** A memory window of either peer. See {@link Qp#bind}. */
public record PeerWindow(int index) {}
