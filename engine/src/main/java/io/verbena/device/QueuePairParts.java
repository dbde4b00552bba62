package io.verbena.device;

import io.verbena.queue.ReceiveQueue;
import io.verbena.queue.SendQueue;
import io.verbena.verbs.QueuePairType;
import org.jspecify.annotations.Nullable;

/**
 * What a front makes a queue pair from.
 *
 * @param receives the queue pair's own receive queue, if it has one
 * @param shared the shared queue that it takes its receives from, if it has one
 */
public record QueuePairParts(
    QueuePairType type,
    SendQueue sends,
    SoftCompletionQueue sendCompletions,
    @Nullable ReceiveQueue receives,
    @Nullable SoftSharedReceiveQueue shared,
    SoftCompletionQueue receiveCompletions,
    boolean signalAll) {}
