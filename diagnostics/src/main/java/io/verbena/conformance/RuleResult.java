package io.verbena.conformance;

import java.time.Duration;

/**
 * The outcome of one rule.
 *
 * @param detail why it is not a pass; it may quote the far side
 * @param firstFrame the number in the capture of the rule's first packet
 * @param frames how many packets the rule has there
 */
public record RuleResult(
    ConformanceRule rule,
    RuleVerdict verdict,
    String detail,
    long firstFrame,
    long frames,
    Duration time) {}
