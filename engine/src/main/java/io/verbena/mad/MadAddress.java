package io.verbena.mad;

import io.verbena.link.Route;

/** Where a MAD goes, or how to answer one. */
public record MadAddress(Route route, int queuePair, int pkey) {}
