package io.verbena.qp;

import io.verbena.memory.MemoryAccessor;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.ReceiveQueue;

/**
 * Where messages are delivered: a queue pair's own receive queue, or a shared one.
 *
 * @param accessor on whose behalf the receives' memory is written
 */
public record ReceiveTarget(
    ReceiveQueue receives, CompletionSink completions, MemoryAccessor accessor, boolean shared) {}
