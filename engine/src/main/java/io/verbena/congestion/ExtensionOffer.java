package io.verbena.congestion;

import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.DeviceOptions;
import java.util.Comparator;
import java.util.List;

/** What a device offers its peers, and what follows from their offers. */
public final class ExtensionOffer {
  private final boolean selectiveRepeat;
  private final List<CongestionControl> usable;
  private final String note;
  private final CongestionChoice whileAsking;

  public ExtensionOffer(DeviceOptions options, boolean linkStamps) {
    List<CongestionControl> enabled = options.congestionControl();
    selectiveRepeat = options.selectiveRepeat();
    usable = enabled.stream().filter(one -> linkStamps || !needsStamps(one)).toList();
    note =
        !linkStamps && !enabled.isEmpty() && needsStamps(enabled.getFirst())
            ? " %s is preferred, but needs the telemetry of the soft fabric."
                .formatted(enabled.getFirst().name())
            : "";
    whileAsking = alone("The peer has not said what it has");
  }

  public static boolean isName(String text) {
    return text.matches("[a-z0-9-]{1,16}") && !text.equals(CongestionChoice.NONE);
  }

  private static boolean needsStamps(CongestionControl algorithm) {
    return algorithm.signal() == CongestionControl.Signal.TELEMETRY;
  }

  public boolean selectiveRepeat() {
    return selectiveRepeat;
  }

  /** The congestion controls on offer, the preferred one first. */
  public List<String> names() {
    return usable.stream().map(CongestionControl::name).toList();
  }

  public CongestionChoice whileAsking() {
    return whileAsking;
  }

  /** The choice with a peer that takes no part in it, for the reason that {@code clause} gives. */
  public CongestionChoice alone(String clause) {
    return usable.stream()
        .filter(one -> !needsStamps(one))
        .findFirst()
        .map(
            one ->
                new CongestionChoice(
                    one, clause + ", and this is the first that needs no Verbena." + note))
        .orElseGet(
            () ->
                new CongestionChoice(
                    null, clause + ", and nothing is enabled that needs no Verbena." + note));
  }

  /**
   * The choice with a Verbena, which makes the same one: the least sum of places in the two lists.
   * DCQCN loses a tie, since it is what an end prefers that was told nothing; then the alphabet
   * decides.
   */
  public CongestionChoice with(List<String> theirs) {
    List<String> ours = names();
    String lists = "this end has %s, and the peer has %s.".formatted(list(ours), list(theirs));
    Comparator<CongestionControl> best =
        Comparator.comparingInt(
                (CongestionControl one) -> ours.indexOf(one.name()) + theirs.indexOf(one.name()))
            .thenComparing(one -> one.name().equals(Dcqcn.NAME))
            .thenComparing(CongestionControl::name);
    return usable.stream()
        .filter(one -> theirs.contains(one.name()))
        .min(best)
        .map(one -> new CongestionChoice(one, "Both ends rank it best: " + lists + note))
        .orElseGet(
            () -> new CongestionChoice(null, "The ends have none in common: " + lists + note));
  }

  private static String list(List<String> names) {
    return names.isEmpty() ? CongestionChoice.NONE : String.join(" > ", names);
  }
}
