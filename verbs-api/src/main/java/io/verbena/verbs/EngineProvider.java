package io.verbena.verbs;

/**
 * The service behind the static methods of {@link WorkCompletion} and {@link CongestionControl}.
 * Programs call those, and not this.
 */
public interface EngineProvider {
  WorkCompletion newCompletion();

  CongestionControl dcqcn();

  CongestionControl timely();

  /** With a base round trip of 0, HPCC takes the least that it measures. */
  CongestionControl hpcc(long baseRoundTripNanos);

  /** Whether a congestion control of this name can be offered to a peer. */
  boolean isAlgorithmName(String name);
}
