package io.verbena.fabric;

import io.verbena.fabric.cable.LinkImpairment;
import io.verbena.verbs.Port;

/** A cable between two ports, each named as NODE:PORT. */
public record LinkReport(
    String port, String peer, Port.State state, boolean pulled, LinkImpairment faults) {}
