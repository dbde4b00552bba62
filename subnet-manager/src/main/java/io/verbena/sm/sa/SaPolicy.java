package io.verbena.sm.sa;

import io.verbena.sm.settings.Partition;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;

/** What the operator's settings mean for the SA. */
record SaPolicy(SmSettings settings, Partitions partitions) {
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
}
