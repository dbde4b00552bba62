/** What {@code verbena run} promises a program, held by small C programs of our own. */
package io.verbena.interop.preload;
