/**
 * Work and completion queues: the interfaces that the engine reads and writes, and the rings that
 * serve them for a Java program.
 */
@NullMarked
package io.verbena.queue;

import org.jspecify.annotations.NullMarked;
