package io.verbena.sm.sa;

import io.verbena.sm.settings.Partition;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.QosPolicy;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;

/** What the operator's settings mean for the SA. */
public record SaPolicy(SmSettings settings, Partitions partitions, QosPolicy qos) {
  /** The code of 300 Gb/s. Those of 2x links and HDR came later. */
  private static final int LAST_ORIGINAL_RATE = 18;

  long saKey() {
    return settings.get(SmSetting.SA_KEY);
  }

  /** The exponent of a packet's lifetime: 4.096 microseconds times two to this power. */
  int packetLife() {
    return settings.get(SmSetting.SUBNET_TIMEOUT);
  }

  /** The SL of paths in a partition. */
  int sl(int pkey) {
    return usableSl(partitions.find(pkey).map(Partition::sl).orElse(0));
  }

  /** Without QoS nobody has programmed what an SL maps to, so only SL 0 is sure to work. */
  int usableSl(int configured) {
    return settings.get(SmSetting.QOS) ? configured : 0;
  }

  /** The rank of the fastest rate up to this one whose code old drivers are said to know. */
  int usableRate(int rank) {
    int most = settings.get(SmSetting.MAX_RATE_ENUM);
    if (settings.get(SmSetting.USE_ORIGINAL_EXTENDED_SA_RATES_ONLY)) {
      most = Math.min(most, LAST_ORIGINAL_RATE);
    }
    if (PathRate.code(rank) <= most) {
      return rank;
    }
    int usable = Math.min(rank, PathRate.rank(most));
    while (PathRate.code(usable) > most) {
      usable--;
    }
    return usable;
  }
}
