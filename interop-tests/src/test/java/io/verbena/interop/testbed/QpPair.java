package io.verbena.interop.testbed;

/** Two queue pairs that are connected to each other. */
public record QpPair(Qp requester, Qp responder) {}
