package io.verbena.sm.performance;

/** A port, by its node's GUID and its number. It names the same port in every sweep. */
public record CableEnd(long guid, int port) {}
