package io.verbena.connectx.baseline;

import io.verbena.connectx.cable.CableModule;
import io.verbena.connectx.caps.CapabilityDump;
import io.verbena.connectx.card.CardIdentity;
import io.verbena.connectx.card.NicCounterSample;
import io.verbena.connectx.card.NicLink;
import io.verbena.connectx.config.NvConfiguration;
import java.util.Collection;
import java.util.Locale;
import java.util.stream.Collectors;

/** A kind of text that is read from a card. The names are part of the snapshot's format. */
public enum ReadingKind {
  SYSFS("sysfs files"),
  LINK("output of ethtool or mstlink"),
  CAPS("capability pages"),
  CABLE("module dump"),
  CONFIG("output of mstconfig, or raw TLVs"),
  COUNTERS("output of ethtool -S");

  private final String description;

  ReadingKind(String description) {
    this.description = description;
  }

  public static String names(Collection<ReadingKind> kinds) {
    return kinds.stream().map(ReadingKind::toString).collect(Collectors.joining(", "));
  }

  String description() {
    return description;
  }

  boolean isIn(String text) {
    return switch (this) {
      case SYSFS -> CardIdentity.recognises(text);
      case LINK -> NicLink.recognises(text);
      case CAPS -> CapabilityDump.recognises(text);
      case CABLE -> CableModule.recognises(text) && !CapabilityDump.recognises(text);
      case CONFIG -> NvConfiguration.recognises(text);
      case COUNTERS -> NicCounterSample.recognises(text);
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
