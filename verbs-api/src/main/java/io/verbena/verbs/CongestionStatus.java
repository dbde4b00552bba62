package io.verbena.verbs;

import java.time.Duration;

/**
 * How a reliable queue pair is sending.
 *
 * @param algorithm the name of the {@link CongestionControl} in force, or "none"
 * @param reason why that one, in a sentence or two
 * @param selectiveRepeat false if a loss makes it go back N
 * @param roundTrip smoothed; zero until it is measured
 * @param bytesPerSecond the algorithm's rate, or {@link CongestionControl#UNLIMITED}
 * @param windowPackets how many may be in flight
 */
public record CongestionStatus(
    String algorithm,
    String reason,
    boolean selectiveRepeat,
    Duration roundTrip,
    long bytesPerSecond,
    int windowPackets) {}
