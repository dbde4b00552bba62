/**
 * Network namespaces, one with an rxe guest in it, and handles by which a test drives either end,
 * runs programs, adds loss and captures the wire.
 */
package io.verbena.interop.testbed;
