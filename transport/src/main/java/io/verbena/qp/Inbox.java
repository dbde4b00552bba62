package io.verbena.qp;

import io.verbena.memory.Principal;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.ReceiveQueue;

/**
 * Where messages are delivered: a queue pair's own receive queue, or a shared one.
 *
 * @param principal on whose behalf the receives' memory is written
 */
public record Inbox(
    ReceiveQueue receives, CompletionSink completions, Principal principal, boolean shared) {}
