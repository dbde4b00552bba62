/**
 * Verbena, as an unprivileged user, against Linux rxe in a guest and under the eye of tshark. The
 * tests say what must happen; the {@code testbed} package makes the machines.
 */
package io.verbena.interop;
