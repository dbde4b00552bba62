/**
 * Management datagrams on queue pairs 0 and 1: agents, transactions and RMPP, and the two agents
 * that every device has, for port counters and for Verbena's extensions. It runs in the engine.
 */
@NullMarked
package io.verbena.mad;

import org.jspecify.annotations.NullMarked;
