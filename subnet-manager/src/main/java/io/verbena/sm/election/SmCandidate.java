package io.verbena.sm.election;

import io.verbena.sm.port.DirectedRoute;

/** A port that has IsSM, as discovery found it. Its LID is 0 if it has none. */
public record SmCandidate(long guid, int lid, DirectedRoute route) {}
