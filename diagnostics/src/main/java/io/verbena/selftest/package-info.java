/**
 * What the verbs API promises on every device, as checks in which a device talks to itself. The
 * project's tests and {@code verbena nic selftest} run the same ones.
 */
@NullMarked
package io.verbena.selftest;

import org.jspecify.annotations.NullMarked;
