package io.verbena.connectx.card;

import java.io.IOException;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/**
 * A card's port and its slot. What no source tells is empty.
 *
 * @param rawBer the share of wrong bits before FEC
 * @param effectiveBer the share after it
 * @param findings what is wrong, in words
 */
public record NicLink(
    Optional<String> state,
    Optional<String> linkLayer,
    Optional<Double> speedGbps,
    Optional<Integer> lanes,
    Optional<String> fec,
    Optional<Double> rawBer,
    Optional<Double> effectiveBer,
    Optional<BigInteger> correctedBits,
    Optional<BigInteger> uncorrectedErrors,
    Optional<BigInteger> symbolErrors,
    Optional<BigInteger> timesDown,
    Pcie pcie,
    List<String> findings) {
  /** What both IEEE 802.3 and InfiniBand ask of a link. */
  public static final double WORST_BER = 1e-12;

  /** The speed of a lane, in GT/s, and the number of lanes: as trained, and at best. */
  public record Pcie(
      Optional<Double> speedGts,
      Optional<Integer> width,
      Optional<Double> maxSpeedGts,
      Optional<Integer> maxWidth) {
    /** Less the line code, but with the packets' own overhead still to pay. */
    Optional<Double> gbps() {
      return speedGts.flatMap(
          gts -> width.map(lanes -> lanes * gts * (gts < 8 ? 0.8 : 128.0 / 130)));
    }
  }

  /** Whether the text has what ethtool or mstlink say of a link. */
  public static boolean recognises(String text) {
    return NicLinkParser.recognises(text);
  }

  /** Reads sysfs text, and any mix of the output of ethtool and mstlink. Either may be empty. */
  public static NicLink parse(String sysfs, String toolOutput) throws IOException {
    NicLinkParser.checkOfOneInterface(toolOutput);
    return new NicLinkParser(SysfsAttributes.only(sysfs), toolOutput).link();
  }
}
