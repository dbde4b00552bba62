/**
 * The kernel's structures for verbs, rxe's rings and rdma_cm. A test holds them against its
 * headers.
 */
@NullMarked
package io.verbena.shim.abi;

import org.jspecify.annotations.NullMarked;
