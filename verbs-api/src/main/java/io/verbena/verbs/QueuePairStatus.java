package io.verbena.verbs;

/**
 * A queue pair at one moment. Bytes are payload, and include what was sent again.
 *
 * @param peerAddress an IP address or a LID; empty if it has no peer
 * @param roundTripNanos smoothed; 0 if none was measured
 * @param congestionControl the algorithm in force, or "none"; empty unless it is reliable and
 *     connected
 * @param congestionReason why that one; empty likewise
 * @param failure why it is in ERROR or SQE, or else empty
 */
public record QueuePairStatus(
    int number,
    QueuePairType type,
    QueuePairState state,
    String peerAddress,
    int peerNumber,
    long bytesSent,
    long bytesReceived,
    long packetsSent,
    long packetsReceived,
    long retransmittedPackets,
    long roundTripNanos,
    String congestionControl,
    String congestionReason,
    boolean selectiveRepeat,
    String failure) {}
