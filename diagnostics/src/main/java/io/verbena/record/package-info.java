/**
 * The flight recorder. Taps encode entries into a backlog in memory, a thread moves that into
 * Chronicle queues on disk, and {@link io.verbena.record.RecordingReader} reads those from any
 * process.
 */
@NullMarked
package io.verbena.record;

import org.jspecify.annotations.NullMarked;
