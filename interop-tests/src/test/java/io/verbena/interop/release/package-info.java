/**
 * Tests of what a release promises: that each way to install works, and that today's build opens
 * the files, runs the programs and talks to the peers of every earlier release.
 */
package io.verbena.interop.release;
