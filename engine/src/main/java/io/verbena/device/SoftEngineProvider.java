package io.verbena.device;

import io.verbena.congestion.Dcqcn;
import io.verbena.congestion.ExtensionOffer;
import io.verbena.congestion.Hpcc;
import io.verbena.congestion.Timely;
import io.verbena.queue.Cqe;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.EngineProvider;
import io.verbena.verbs.WorkCompletion;

/**
 * Makes the objects that the static methods of {@link WorkCompletion} and {@link CongestionControl}
 * return. The API finds this class by {@link java.util.ServiceLoader}; it makes no engine.
 */
public final class SoftEngineProvider implements EngineProvider {
  @Override
  public WorkCompletion newCompletion() {
    return new Cqe();
  }

  @Override
  public CongestionControl dcqcn() {
    return new Dcqcn();
  }

  @Override
  public CongestionControl timely() {
    return new Timely();
  }

  @Override
  public CongestionControl hpcc(long baseRoundTripNanos) {
    return new Hpcc(baseRoundTripNanos);
  }

  @Override
  public boolean isAlgorithmName(String name) {
    return ExtensionOffer.isName(name);
  }
}
