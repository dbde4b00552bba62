package io.verbena.nic.baseline;

import io.verbena.nic.cable.Cable;
import io.verbena.nic.caps.CapabilityDump;
import io.verbena.nic.card.Card;
import io.verbena.nic.card.Counters;
import io.verbena.nic.card.Link;
import io.verbena.nic.config.Configuration;
import java.util.Collection;
import java.util.Locale;
import java.util.stream.Collectors;

/** A kind of text that is read from a card. The names are part of the snapshot's format. */
public enum Topic {
  SYSFS("sysfs files"),
  LINK("output of ethtool or mstlink"),
  CAPS("capability pages"),
  CABLE("module dump"),
  CONFIG("output of mstconfig, or raw TLVs"),
  COUNTERS("output of ethtool -S");

  private final String description;

  Topic(String description) {
    this.description = description;
  }

  public static String names(Collection<Topic> topics) {
    return topics.stream().map(Topic::toString).collect(Collectors.joining(", "));
  }

  String description() {
    return description;
  }

  boolean isIn(String text) {
    return switch (this) {
      case SYSFS -> Card.recognises(text);
      case LINK -> Link.recognises(text);
      case CAPS -> CapabilityDump.recognises(text);
      case CABLE -> Cable.recognises(text) && !CapabilityDump.recognises(text);
      case CONFIG -> Configuration.recognises(text);
      case COUNTERS -> Counters.recognises(text);
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
