package io.verbena.sm.performance;

import java.util.Map;

/**
 * What all ports together have counted since each was first read.
 *
 * @param sweeps how many times the ports were gone through
 * @param ports how many of them answered the last time
 * @param xmitBytes the data that ports with 64-bit counters sent, once for each link that it
 *     crossed
 */
public record CounterTotals(
    long sweeps, int ports, long xmitBytes, long xmitPackets, Map<ErrorCounter, Long> errors) {}
