package io.verbena.sm.sa;

/**
 * The ports that a multicast LID's tree must reach, by GUID.
 *
 * @param sendOnly ports that send to the group, and must not be sent its packets
 */
@SuppressWarnings("ArrayRecordComponent")
public record MulticastTreeMembers(int mlid, long[] receivers, long[] sendOnly) {}
