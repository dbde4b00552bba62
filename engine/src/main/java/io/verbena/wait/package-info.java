/**
 * How a program's threads wait for the engine. All blocking goes through here, so that the
 * simulator can run it on virtual time.
 */
@NullMarked
package io.verbena.wait;

import org.jspecify.annotations.NullMarked;
