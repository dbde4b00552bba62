package io.verbena.fabric.node;

import io.verbena.device.EngineDriver;
import io.verbena.fabric.cable.LinkPacket;
import io.verbena.fabric.cable.NodeScheduler;
import io.verbena.link.AdapterDirectory;
import io.verbena.link.IbFraming;
import io.verbena.link.OutboundBatch;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import java.util.ArrayDeque;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;

/**
 * The part of a fabric that one process runs.
 *
 * @param loop the lock and the clock that all its nodes share
 * @param ackDelay how long an ACK may now wait for a reply
 * @param mtu the largest that any link of the fabric carries
 * @param out this and the rest are scratch space, which the nodes use one at a time
 */
public record NodeContext(
    NodeScheduler scheduler,
    EngineDriver loop,
    LongSupplier ackDelay,
    AdapterDirectory directory,
    IoMode io,
    Mtu mtu,
    DeviceOptions options,
    RandomGenerator random,
    OutboundBatch out,
    IbFraming framing,
    ArrayDeque<LinkPacket> delivered) {}
