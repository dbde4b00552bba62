package io.verbena.cm;

/**
 * What one end says of itself in a REQ or a REP.
 *
 * @param startingPsn the PSN that this end expects first, and so the <em>other</em> starts with
 */
public record CmEndParameters(int commId, long guid, int startingPsn, CmUserParameters user) {}
