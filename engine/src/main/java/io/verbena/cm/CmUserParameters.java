package io.verbena.cm;

/**
 * What a program says of its end of a connection.
 *
 * @param rnrRetry for the other end to use
 */
public record CmUserParameters(
    int queuePairNumber,
    boolean sharedReceives,
    int responderResources,
    int initiatorDepth,
    int rnrRetry,
    @SuppressWarnings("ArrayRecordComponent") byte[] privateData) {}
