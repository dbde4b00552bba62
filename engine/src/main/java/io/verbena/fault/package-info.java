/**
 * What a faulty path does to packets. The simulator's network and {@code verbena fault} both decide
 * by these.
 */
@NullMarked
package io.verbena.fault;

import org.jspecify.annotations.NullMarked;
