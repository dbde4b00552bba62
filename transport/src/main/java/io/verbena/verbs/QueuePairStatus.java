package io.verbena.verbs;

/**
 * A queue pair at one moment. Bytes are payload, and include what was sent again.
 *
 * @param peerAddress an IP address or a LID; empty if it has no peer
 * @param roundTripNanos smoothed; 0 if none was measured
 * @param congestionControl what paces it, in a few words; empty if it cannot send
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
    String failure) {}
