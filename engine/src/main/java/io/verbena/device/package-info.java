/**
 * The verbs objects, of which there is one set: the Java API hands them out, and the shim serves C
 * programs with them. Each front brings only the storage of its queues and memory. Start at {@link
 * io.verbena.device.SoftDevice}.
 */
@NullMarked
package io.verbena.device;

import org.jspecify.annotations.NullMarked;
