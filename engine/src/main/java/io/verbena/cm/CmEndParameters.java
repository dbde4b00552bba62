package io.verbena.cm;

/**
 * What one end says of itself in a REQ or a REP.
 *
 * @param startingPsn the PSN that this end expects first, and so the <em>other</em> starts with
 * @param rnrRetry for the other end to use
 */
public record CmEndParameters(
    int commId,
    long guid,
    int queuePairNumber,
    int startingPsn,
    int responderResources,
    int initiatorDepth,
    int rnrRetry,
    boolean sharedReceives,
    @SuppressWarnings("ArrayRecordComponent") byte[] privateData) {
  CmEndParameters(int commId, long guid, int startingPsn, CmUserParameters own) {
    this(
        commId,
        guid,
        own.queuePairNumber(),
        startingPsn,
        own.responderResources(),
        own.initiatorDepth(),
        own.rnrRetry(),
        own.sharedReceives(),
        own.privateData());
  }

  CmUserParameters proposal() {
    return new CmUserParameters(
        queuePairNumber, sharedReceives, responderResources, initiatorDepth, rnrRetry, privateData);
  }
}
