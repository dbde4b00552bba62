package io.verbena.cm;

import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Mtu;

/** What the connecting end decides for both. The path is as this end sees it. */
public record CmPathParameters(
    AddressVector path, int pkeyIndex, Mtu mtu, int ackTimeout, int retryCount) {}
