package io.verbena.sm.performance;

import io.verbena.sm.port.DirectedRoute;
import java.util.List;

/**
 * How to send an SMP over one link.
 *
 * @param exit the port to leave by
 * @param route the route to that port's node
 * @param keys the M_Keys that the far end may have, the likeliest first
 */
public record LinkProbe(CableEnd exit, DirectedRoute route, List<Long> keys) {}
