/**
 * rdma_cm: identifiers, their ports and their event channels, on the engine's connection manager.
 */
@NullMarked
package io.verbena.shim.ucm;

import org.jspecify.annotations.NullMarked;
