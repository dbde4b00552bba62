package io.verbena.fabric;

import io.verbena.fabric.cable.LinkImpairment;
import io.verbena.verbs.Port;
import java.util.List;
import java.util.stream.Stream;

/** A cable between two ports, each named as NODE:PORT. */
public record LinkReport(
    String port,
    String peer,
    Port.State state,
    boolean pulled,
    double loss,
    double corruption,
    long delayNanos,
    long bitsPerSecond) {
  LinkReport(String port, String peer, Port.State state, boolean pulled, LinkImpairment faults) {
    this(
        port,
        peer,
        state,
        pulled,
        faults.loss(),
        faults.corruption(),
        faults.delayNanos(),
        faults.bitsPerSecond());
  }

  List<String> encode() {
    return Stream.<Object>of(port, peer, state, pulled, loss, corruption, delayNanos, bitsPerSecond)
        .map(String::valueOf)
        .toList();
  }

  static LinkReport decode(List<String> words) {
    return new LinkReport(
        words.get(0),
        words.get(1),
        Port.State.valueOf(words.get(2)),
        Boolean.parseBoolean(words.get(3)),
        Double.parseDouble(words.get(4)),
        Double.parseDouble(words.get(5)),
        Long.parseLong(words.get(6)),
        Long.parseLong(words.get(7)));
  }
}
