/**
 * A network namespace with one rxe guest in it, and handles by which a test drives either end, adds
 * loss and captures the wire.
 */
package io.verbena.interop.testbed;
