package io.verbena.nic.caps;

import java.math.BigInteger;
import java.util.Optional;

/**
 * A field of a capability page, with its value.
 *
 * @param missingPrerequisite a capability that is clear, and without which this one does not count
 */
public record HcaCapability(
    String name, BigInteger value, String meaning, Optional<String> missingPrerequisite) {}
