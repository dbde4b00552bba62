/**
 * Fuzz targets for the parsers and state machines, all in memory. {@code transport/fuzz} runs them
 * under Jazzer, and {@code CorpusTest} replays the inputs that are kept.
 */
package io.verbena.fuzz;
