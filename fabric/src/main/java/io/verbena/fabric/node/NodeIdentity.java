package io.verbena.fabric.node;

/**
 * Who a switch is, or one port of an adapter.
 *
 * @param type NodeInfo's NodeType
 * @param ports the node's highest port number
 * @param portNumber 0 for a switch
 */
public record NodeIdentity(
    String name,
    String description,
    int type,
    long nodeGuid,
    int ports,
    int portNumber,
    long portGuid) {}
