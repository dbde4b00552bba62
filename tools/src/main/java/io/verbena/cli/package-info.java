/**
 * The {@code verbena} command: it parses, calls and prints. Results go to standard output, and all
 * else to standard error.
 */
@NullMarked
package io.verbena.cli;

import org.jspecify.annotations.NullMarked;
