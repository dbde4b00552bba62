package io.verbena.connectx.card;

import io.verbena.connectx.card.NicLink.Pcie;
import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Takes each fact about a link from the best source that has it: mstlink, ethtool, then sysfs. */
final class NicLinkParser {
  private static final Pattern ENTRY = Pattern.compile("\"?([A-Za-z][^:\"]*?)\"? ?: \"?(.+?)\"?,?");
  private static final Pattern NUMBER = Pattern.compile("\\d{1,9}(?:\\.\\d+)?(?:[eE]-?\\d{1,3})?");
  private static final Pattern KEYS =
      Pattern.compile(
          "link detected|physical state|active fec encodings?|link width active \\(enabled\\)|raw physical ber");
  private static final Pattern HEADING = Pattern.compile("(?:Settings|FEC parameters) for (\\S+):");

  /** mstlink prints 15E-255 for a link without errors. */
  private static final double NO_ERRORS = 1e-200;

  private final SysfsAttributes sysfs;
  private final Map<String, String> reported = new HashMap<>();

  NicLinkParser(SysfsAttributes sysfs, String toolOutput) {
    this.sysfs = sysfs;
    for (MatchResult entry : PastedText.matching(toolOutput, ENTRY)) {
      if (!entry.group(2).matches("N/A|Unknown.*|Not reported")) {
        reported.putIfAbsent(entry.group(1).toLowerCase(Locale.ROOT), entry.group(2));
      }
    }
  }

  static boolean recognises(String text) {
    return PastedText.matching(text, ENTRY).stream()
        .anyMatch(entry -> KEYS.matcher(entry.group(1).toLowerCase(Locale.ROOT)).matches());
  }

  /** The facts of two interfaces would be mixed into those of one. */
  static void checkOfOneInterface(String toolOutput) throws IOException {
    List<String> names =
        PastedText.matching(toolOutput, HEADING).stream()
            .map(line -> line.group(1))
            .distinct()
            .toList();
    if (names.size() > 1) {
      throw new IOException(
          "It has ethtool's output for both %s and %s. Give that of one interface."
              .formatted(names.get(0), names.get(1)));
    }
    // mstlink does not name its port, and one port's facts may come from several runs.
    List<MatchResult> entries = PastedText.matching(toolOutput, ENTRY);
    for (String key : List.of("Physical state", "Width", "FEC", "Raw Physical BER")) {
      Stream<String> values =
          entries.stream().filter(entry -> entry.group(1).equals(key)).map(entry -> entry.group(2));
      if (values.distinct().count() > 1) {
        throw new IOException(
            "It has two values of '%s'. Give mstlink's output for one port.".formatted(key));
      }
    }
  }

  NicLink link() {
    Pcie pcie = pcie();
    Optional<String> state = state();
    // A port that is down still shows a rate in sysfs, which means nothing.
    Optional<Double> speed = speed().filter(_ -> !state.equals(Optional.of("down")));
    Optional<Double> effectiveBer = ber("effective physical ber");
    Optional<BigInteger> symbolErrors =
        count(reported("symbol errors").or(() -> sysfs.get("symbol_error")));
    return new NicLink(
        state,
        sysfs.get("link_layer"),
        speed,
        lanes().filter(_ -> speed.isPresent()),
        reported("fec", "active fec encoding", "active fec encodings"),
        ber("raw physical ber"),
        effectiveBer,
        count(reported("rx_corrected_bits_phy")),
        count(
            reported("effective physical errors", "rx_pcs_symbol_err_phy")
                .or(() -> sysfs.get("symbol_error"))),
        symbolErrors,
        count(
            reported("link down counter", "link_down_events_phy")
                .or(() -> sysfs.get("link_downed"))),
        pcie,
        findings(state, speed, effectiveBer, symbolErrors, pcie));
  }

  private Optional<String> state() {
    return sysfs
        .get("state")
        .map(numbered -> numbered.replaceFirst("^\\d+: ", ""))
        .or(() -> reported("physical state").flatMap(_ -> reported("state")))
        .or(() -> reported("link detected").map(yes -> yes.startsWith("yes") ? "up" : "down"))
        .or(() -> sysfs.get("operstate"))
        .map(state -> state.toLowerCase(Locale.ROOT).replace("active", "up"));
  }

  private Optional<Double> speed() {
    Optional<String> mbps = sysfs.get("speed").filter(text -> !text.startsWith("-"));
    return reported("speed")
        .flatMap(this::gbps)
        .or(() -> sysfs.get("rate").flatMap(NicLinkParser::number))
        .or(() -> mbps.flatMap(NicLinkParser::number).map(value -> value / 1000));
  }

  /** Of 25000Mb/s, 100GbE, 200G_4X or IB-EDR. */
  private Optional<Double> gbps(String speed) {
    if (speed.startsWith("IB-")) {
      return laneGbps(speed.substring(3)).flatMap(lane -> lanes().map(count -> count * lane));
    }
    return number(speed).map(value -> speed.matches("[\\d.]+M.*") ? value / 1000 : value);
  }

  private static Optional<Double> laneGbps(String generation) {
    return switch (generation) {
      case "SDR" -> Optional.of(2.5);
      case "DDR" -> Optional.of(5.0);
      case "QDR", "FDR10" -> Optional.of(10.0);
      case "FDR" -> Optional.of(14.0);
      case "EDR" -> Optional.of(25.0);
      case "HDR" -> Optional.of(50.0);
      case "NDR" -> Optional.of(100.0);
      case "XDR" -> Optional.of(200.0);
      default -> Optional.empty();
    };
  }

  private Optional<Integer> lanes() {
    Optional<String> rate = sysfs.get("rate").filter(text -> text.contains("("));
    return whole(reported("width", "lanes").or(() -> rate.map(NicLinkParser::inBrackets)));
  }

  private Pcie pcie() {
    Optional<String> speed = reported("link speed active (enabled)");
    Optional<String> width = reported("link width active (enabled)");
    return new Pcie(
        sysfs.get("current_link_speed").or(() -> speed).flatMap(NicLinkParser::number),
        whole(sysfs.get("current_link_width").or(() -> width)),
        sysfs
            .get("max_link_speed")
            .or(() -> speed.map(NicLinkParser::inBrackets))
            .flatMap(NicLinkParser::number),
        whole(sysfs.get("max_link_width").or(() -> width.map(NicLinkParser::inBrackets))));
  }

  private List<String> findings(
      Optional<String> state,
      Optional<Double> speed,
      Optional<Double> effectiveBer,
      Optional<BigInteger> symbolErrors,
      Pcie pcie) {
    List<String> findings = new ArrayList<>();
    switch (state.orElse("up")) {
      case "up" -> {}
      case "init" -> findings.add("The cable is up, but no subnet manager has set up the port.");
      default -> findings.add("The link is not up.");
    }
    reported("recommendation")
        .filter(advice -> !advice.startsWith("No issue"))
        .ifPresent(advice -> findings.add("mstlink says: " + advice));
    if (effectiveBer.orElse(0.0) > NicLink.WORST_BER) {
      findings.add(
          "More than 1 bit in 10^12 is still wrong after FEC, so packets are lost. Clean or replace the cable.");
    }
    if (speed.isPresent()) {
      findTraining(findings);
    }
    symbolErrors
        .filter(errors -> errors.signum() > 0)
        .ifPresent(errors -> findings.add(symbolFinding(errors)));
    if (isBelow(pcie.width(), pcie.maxWidth())) {
      findings.add(
          "PCIe runs at x%d, and the card can do x%d. Reseat it, or use a wider slot."
              .formatted(pcie.width().get(), pcie.maxWidth().get()));
    }
    if (isBelow(pcie.speedGts(), pcie.maxSpeedGts())) {
      findings.add(
          "PCIe runs at %s GT/s, and the card can do %s. Look at the slot's generation."
              .formatted(pcie.speedGts().get(), pcie.maxSpeedGts().get()));
    }
    if (isBelow(pcie.gbps(), speed)) {
      findings.add(
          "PCIe carries at most %d Gbit/s, which is less than the port."
              .formatted(Math.round(pcie.gbps().get())));
    }
    return findings;
  }

  /** Whether an InfiniBand link came up with fewer or slower lanes than it could have. */
  private void findTraining(List<String> findings) {
    Optional<String> generation = generation();
    if (generation.isEmpty()) {
      return;
    }
    // HDR100 and NDR200 ports have two lanes by design.
    int usualLanes = laneGbps(generation.get()).orElse(0.0) >= 50 ? 2 : 4;
    lanes()
        .filter(lanes -> lanes < usualLanes)
        .ifPresent(
            lanes ->
                findings.add(
                    "The link trained at %dx, so lanes are missing. Reseat or replace the cable."
                        .formatted(lanes)));
    Optional<String> port = fastest(reported("enabled link speed", "enabled link speed (ext.)"));
    Optional<String> cable =
        fastest(reported("supported cable speed", "supported cable speed (ext.)"));
    if (isBelow(
        generation.flatMap(NicLinkParser::laneGbps), port.flatMap(NicLinkParser::laneGbps))) {
      boolean cableLimits =
          cable
              .flatMap(NicLinkParser::laneGbps)
              .equals(generation.flatMap(NicLinkParser::laneGbps));
      findings.add(
          "The link trained at %s, and the port can do %s. %s"
              .formatted(
                  generation.get(),
                  port.orElseThrow(),
                  cableLimits
                      ? "The cable is made for no more."
                      : "Look at the cable, and at the speeds that the far end has enabled."));
    }
  }

  /** Such as EDR. Sysfs gives Ethernet ports one too, which means nothing. */
  private Optional<String> generation() {
    return reported("speed")
        .filter(speed -> speed.startsWith("IB-"))
        .or(
            () ->
                sysfs
                    .get("link_layer")
                    .filter("InfiniBand"::equals)
                    .flatMap(_ -> sysfs.get("rate")))
        .flatMap(text -> fastest(Optional.of(text)));
  }

  /** The fastest InfiniBand generation that a text names. */
  private static Optional<String> fastest(Optional<String> text) {
    return text.stream()
        .flatMap(names -> Stream.of(names.split("[^A-Z0-9]+")))
        .filter(name -> laneGbps(name).isPresent())
        .max(Comparator.comparing(name -> laneGbps(name).orElseThrow()));
  }

  private String symbolFinding(BigInteger errors) {
    return ber("symbol ber").orElse(0.0) > NicLink.WORST_BER
        ? "Symbol errors: %d, which is more than 1 bit in 10^12. Clean or replace the cable."
            .formatted(errors)
        : "Symbol errors since the counters were cleared: %d. If they rise, clean or replace the cable."
            .formatted(errors);
  }

  private static <T extends Comparable<T>> boolean isBelow(Optional<T> value, Optional<T> limit) {
    return value.isPresent() && limit.isPresent() && value.get().compareTo(limit.get()) < 0;
  }

  private Optional<String> reported(String... keys) {
    return Stream.of(keys).flatMap(key -> Stream.ofNullable(reported.get(key))).findFirst();
  }

  private Optional<Double> ber(String key) {
    return reported(key).flatMap(NicLinkParser::number).map(ber -> ber < NO_ERRORS ? 0 : ber);
  }

  private static String inBrackets(String text) {
    return text.substring(text.indexOf('(') + 1);
  }

  private static Optional<Double> number(String text) {
    return NUMBER
        .matcher(text)
        .results()
        .findFirst()
        .map(found -> Double.valueOf(found.group()))
        .filter(Double::isFinite);
  }

  /** A virtual function has 0 lanes, and 255 stands for unknown. */
  private static Optional<Integer> whole(Optional<String> text) {
    return text.flatMap(NicLinkParser::number)
        .map(Double::intValue)
        .filter(lanes -> lanes > 0 && lanes <= 32);
  }

  private static Optional<BigInteger> count(Optional<String> text) {
    return text.filter(digits -> digits.matches("\\d{1,20}")).map(BigInteger::new);
  }
}
