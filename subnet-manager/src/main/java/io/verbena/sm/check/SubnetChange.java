package io.verbena.sm.check;

/**
 * One thing that a takeover would change.
 *
 * @param what a table, or a field of PortInfo or SwitchInfo
 * @param where the port or the switch
 */
public record SubnetChange(String what, String where, String from, String to) {}
